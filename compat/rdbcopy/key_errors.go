package main

import (
	"fmt"
	"strings"

	"github.com/minium/minium/rdb"
)

const maxListedErrors = 20

// keyListError counts the errors of keys, and lists the first of them.
type keyListError struct {
	count  int
	listed []error
}

func (e *keyListError) add(entry rdb.Entry, err error) {
	if e.count++; e.count <= maxListedErrors {
		e.listed = append(e.listed, fmt.Errorf("%v: %w", identifyEntry(entry), err))
	}
}

// Error starts each of its lines with a newline.
func (e *keyListError) Error() string {
	var text strings.Builder
	for _, err := range e.listed {
		fmt.Fprintf(&text, "\n  %v", err)
	}
	if e.count > len(e.listed) {
		fmt.Fprintf(&text, "\n  and %d more", e.count-len(e.listed))
	}
	return text.String()
}

func (e *keyListError) Unwrap() []error { return e.listed }
