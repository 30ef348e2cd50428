// Package access lets a public package offer operations to its sibling packages and
// to no other program.
//
// The public package declares them as methods of an unexported, empty type, and
// returns that from one function, Internal, which takes a [Token]. They stay out of its
// documentation, and unlike calls through a function variable or an interface, they
// inline and move no argument to the heap.
package access

// A Token is a value that only this module can name.
type Token struct{ _ struct{} }
