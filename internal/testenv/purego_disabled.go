//go:build !purego

package testenv

const isPureGo = false
