//go:build purego

package testenv

const isPureGo = true
