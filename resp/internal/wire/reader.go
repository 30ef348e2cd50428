// Package wire reads commands and writes replies in RESP, Redis's protocol.
//
// A command is an array of counted strings, or one line of text (an inline command):
//
//	*2\r\n $3\r\nGET\r\n $1\r\nk\r\n
//	GET k\r\n
package wire

import (
	"bytes"
	"errors"
	"math"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
)

// The limits on a command, in bytes. They are Redis's defaults.
const (
	MaxArgument = 512 << 20
	MaxCommand  = 1 << 30
	MaxLine     = 64 << 10
)

// The limits on a command while [Reader.Unauthenticated] is set.
const maxUnauthenticatedArguments, maxUnauthenticatedArgument = 10, 16 << 10

// ErrHTTP reports a peer that speaks HTTP: a web page could use such a request
// to smuggle commands to a local port. It gets no reply.
var ErrHTTP = errors.New("peer speaks HTTP")

// A ProtocolError reports input that is not RESP, with Redis's text.
type ProtocolError string

func (e ProtocolError) Error() string { return "Protocol error: " + string(e) }

// A Reader parses a stream of bytes into commands. It is given the bytes and
// never waits for them, so it needs no goroutine. It copies only the input that
// must outlive a call, and allocates nothing for a declared length.
//
// The zero value is ready to use. After an error it is of no further use.
type Reader struct {
	// Unauthenticated lowers the limits to what it takes to authenticate.
	Unauthenticated bool

	input       []byte // not yet parsed
	borrowed    bool   // whether input is stored in the caller's memory, and not at the end of held
	ownedInput  []byte
	scratch     Scratch // for held
	expectedLen int     // the length that input needs to finish an argument, by its declared length

	args          []string // of the command so far
	copiedArgs    int      // how many of them are stored in neither input's memory nor held
	remainingArgs int      // its arguments still to come
	size          int      // its bytes so far
}

// Feed adds p to the input. The Reader may borrow p until [Reader.Next] runs out
// of commands or [Reader.CopyBorrowed] is called.
func (r *Reader) Feed(p []byte) {
	if len(r.input) == 0 {
		r.input, r.borrowed = p, true
		return
	}
	r.CopyBorrowed()
	switch need := len(r.input) + len(p); {
	case need > cap(r.ownedInput):
		// A long argument grows by doubling, where append would copy it five times
		// over, and stops a little past its end.
		r.ownedInput = append(make([]byte, 0, max(need, min(2*need, r.expectedLen+MaxLine))), r.input...)
	case len(r.input) < len(r.ownedInput):
		r.ownedInput = append(r.ownedInput[:0], r.input...)
	}
	r.ownedInput = append(r.ownedInput, p...)
	r.input = r.ownedInput
}

// CopyBorrowed copies what the Reader has borrowed and still needs.
func (r *Reader) CopyBorrowed() {
	if r.remainingArgs == 0 {
		r.resetCommand()
	}
	var copier unsafeconv.Copier
	for ; r.copiedArgs < len(r.args); r.copiedArgs++ {
		r.args[r.copiedArgs] = copier.String(unsafeconv.Bytes(r.args[r.copiedArgs]))
	}
	if r.ownedInput != nil && (r.borrowed || len(r.input) == 0) {
		r.scratch.Put(r.ownedInput)
		r.ownedInput = nil
	}
	switch {
	case len(r.input) == 0:
		r.input = nil
	case r.borrowed:
		r.ownedInput = append(r.scratch.Get(), r.input...)
		r.input = r.ownedInput
	}
	r.borrowed = false
}

// Buffered reports whether there is input that [Reader.Next] has not yet read.
func (r *Reader) Buffered() bool { return len(r.input) > 0 }

func (r *Reader) resetCommand() {
	const maxReusedArgs = 1024
	clear(r.args)
	r.args, r.copiedArgs, r.size, r.expectedLen = r.args[:0], 0, 0, 0
	if cap(r.args) > maxReusedArgs {
		r.args = nil
	}
}

// Next returns the next command, or nil if more input is needed. The command
// and its strings are borrowed until the next call on the Reader.
func (r *Reader) Next() ([]string, error) {
	for {
		var progress bool
		var err error
		if r.remainingArgs > 0 {
			progress, err = r.readArguments()
		} else {
			progress, err = r.startCommand()
		}
		switch {
		case err != nil:
			return nil, err
		case !progress:
			r.CopyBorrowed()
			return nil, nil
		case r.remainingArgs == 0 && len(r.args) > 0:
			return r.args, nil
		}
	}
}

func (r *Reader) startCommand() (progress bool, err error) {
	r.resetCommand()
	if len(r.input) == 0 {
		return false, nil
	}
	if r.input[0] != '*' {
		return r.readInline()
	}
	count, width := parseHeader(r.input)
	switch {
	case width == 0:
		return false, r.checkLineLength("too big mbulk count string")
	case count == malformedNumber || count > math.MaxInt32:
		return false, ProtocolError("invalid multibulk length")
	case count > maxUnauthenticatedArguments && r.Unauthenticated:
		return false, ProtocolError("unauthenticated multibulk length")
	}
	r.input, r.remainingArgs = r.input[width:], int(max(count, 0))
	return true, nil
}

func (r *Reader) readArguments() (progress bool, err error) {
	for ; r.remainingArgs > 0; r.remainingArgs-- {
		if len(r.input) == 0 {
			return false, nil
		}
		if r.input[0] != '$' {
			return false, ProtocolError("expected '$', got '" + string(r.input[:1]) + "'")
		}
		length, start := parseHeader(r.input)
		if start == 0 {
			return false, r.checkLineLength("too big bulk count string")
		}
		switch {
		case uint64(length) <= maxUnauthenticatedArgument:
		case length < 0 || length > MaxArgument:
			return false, ProtocolError("invalid bulk length")
		case r.Unauthenticated:
			return false, ProtocolError("unauthenticated bulk length")
		}
		end := start + int(length)
		switch {
		case r.size+end+2 > MaxCommand:
			return false, ProtocolError("too big request")
		case len(r.input) < end+2:
			r.expectedLen = end + 2
			return false, nil
		case r.input[end] != '\r' || r.input[end+1] != '\n':
			return false, ProtocolError("bulk string is longer than its length")
		}
		r.args = append(r.args, unsafeconv.String(r.input[start:end]))
		r.input, r.size = r.input[end+2:], r.size+end+2
	}
	return true, nil
}

// checkLineLength returns an error if the unfinished line is already too long.
func (r *Reader) checkLineLength(tooLong ProtocolError) error {
	if len(r.input) > MaxLine {
		return tooLong
	}
	return nil
}

// malformedNumber is the sentinel for the number in a header that has none.
const malformedNumber = math.MinInt64

// parseHeader reads a line such as "$12\r\n". Its width is zero if it is unfinished.
func parseHeader(input []byte) (n int64, width int) {
	if len(input) >= 4 && input[1]-'0' < 10 && input[2] == '\r' && input[3] == '\n' {
		return int64(input[1] - '0'), 4
	}
	if len(input) >= 5 && input[1]-'1' < 9 && input[2]-'0' < 10 && input[3] == '\r' && input[4] == '\n' {
		return int64(10*(input[1]-'0') + input[2] - '0'), 5
	}
	end := bytes.IndexByte(input[:min(len(input), MaxLine)], '\n')
	if end < 0 {
		return 0, 0
	}
	if input[end-1] == '\r' {
		if n, ok := number.ParseInt(input[1 : end-1]); ok {
			return n, end + 1
		}
	}
	return malformedNumber, end + 1
}
