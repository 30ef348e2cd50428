// Package peers times minium beside other libraries, as package bench does
// beside plain Go. It is a module of its own, so that they never enter a user's build.
//
//	go -C bench/peers test -bench .
package peers
