// Package lua runs Redis's Lua 5.1 scripts. It is the only package that imports the
// interpreter, and it knows no command: a [Host] runs those, and replies in RESP.
//
// An [Engine] keeps a pool of machines, each an interpreter with the sandbox and the
// libraries installed. A machine serves one run at a time. Everything that outlives a
// run is read-only to scripts (sandbox.lua) or provably never written by the script
// (package syntax), so the next run finds nothing of it.
// A machine that passed a limit, ran long or grew large is dropped.
package lua
