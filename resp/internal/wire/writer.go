package wire

import (
	"strconv"
	"strings"

	"github.com/minium/minium/internal/number"
)

// A Writer builds replies in memory. A reply is described once, in RESP3's
// types, and the Writer falls back on RESP2's unless RESP3 is set.
type Writer struct {
	Buffer
	RESP3 bool
}

// Status writes a simple string, such as OK. It must have no line break.
func (w *Writer) Status(text string) { w.writeLine('+', text) }

// Error writes an error, whose text starts with a code such as ERR. It blanks out
// line breaks, so that text quoted from a client cannot be parsed as a further reply.
func (w *Writer) Error(text string) { w.writeLine('-', oneLine.Replace(text)) }

var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

// Int writes an integer.
func (w *Writer) Int(n int64) { w.writeHeader(':', n) }

// BigNumber writes the digits of an integer of any size, which is a bulk string in RESP2.
func (w *Writer) BigNumber(digits string) {
	if w.RESP3 {
		w.writeLine('(', digits)
	} else {
		w.String(digits)
	}
}

// Bool writes a boolean, which is 1 or 0 in RESP2.
func (w *Writer) Bool(b bool) {
	switch {
	case w.RESP3 && b:
		w.writeLine('#', "t")
	case w.RESP3:
		w.writeLine('#', "f")
	case b:
		w.Int(1)
	default:
		w.Int(0)
	}
}

// String writes a bulk string, which may hold any bytes.
func (w *Writer) String(text string) {
	w.writeHeader('$', int64(len(text)))
	w.endLine(text)
}

// Text writes a report that is meant to be shown as it is.
func (w *Writer) Text(text string) { w.Verbatim("txt", text) }

// Verbatim is [Writer.Text] in a format whose name is cut or padded to three bytes.
func (w *Writer) Verbatim(format, text string) {
	if w.RESP3 {
		prefix := (format + "   ")[:3] + ":"
		w.writeHeader('=', int64(len(prefix)+len(text)))
		w.write(prefix)
		w.endLine(text)
	} else {
		w.String(text)
	}
}

// Score writes a floating-point number in the layout of a score.
func (w *Writer) Score(score float64) {
	if w.RESP3 {
		w.reserve(len(",\r\n") + number.MaxScoreLen)
		w.last = append(number.AppendScore(append(w.last, ','), score), '\r', '\n')
		return
	}
	var buf [number.MaxScoreLen]byte
	w.String(string(number.AppendScore(buf[:0], score)))
}

// Decimal writes a floating-point number that is already text.
func (w *Writer) Decimal(text string) {
	if w.RESP3 {
		w.writeLine(',', text)
	} else {
		w.String(text)
	}
}

// Null writes the absence of a single value.
func (w *Writer) Null() { w.writeNull("$-1\r\n") }

// NullArray writes the absence of an array.
func (w *Writer) NullArray() { w.writeNull("*-1\r\n") }

func (w *Writer) writeNull(resp2 string) {
	if w.RESP3 {
		w.write("_\r\n")
	} else {
		w.write(resp2)
	}
}

// Array starts an array of the next n values.
func (w *Writer) Array(n int) { w.writeHeader('*', int64(n)) }

// Set starts a set of the next n values.
func (w *Writer) Set(n int) {
	if w.RESP3 {
		w.writeHeader('~', int64(n))
	} else {
		w.Array(n)
	}
}

// Push starts an out-of-band message of the next n values, which is an array in RESP2.
func (w *Writer) Push(n int) {
	if w.RESP3 {
		w.writeHeader('>', int64(n))
	} else {
		w.Array(n)
	}
}

// Map starts a map of the next n pairs of values.
func (w *Writer) Map(n int) {
	if w.RESP3 {
		w.writeHeader('%', int64(n))
	} else {
		w.Array(2 * n)
	}
}

// Pairs starts an array of n pairs, each begun by [Writer.Pair]. RESP3 nests
// the pairs, and RESP2 flattens them.
func (w *Writer) Pairs(n int) {
	if w.RESP3 {
		w.Array(n)
	} else {
		w.Array(2 * n)
	}
}

// Pair starts one of [Writer.Pairs].
func (w *Writer) Pair() {
	if w.RESP3 {
		w.Array(2)
	}
}

func (w *Writer) writeLine(kind byte, text string) {
	w.reserve(1)
	w.last = append(w.last, kind)
	w.endLine(text)
}

func (w *Writer) endLine(text string) {
	if len(text)+2 <= cap(w.last)-len(w.last) {
		w.last = append(w.last, text...)
		w.last = append(w.last, '\r', '\n')
		return
	}
	w.write(text)
	w.write("\r\n")
}

func (w *Writer) writeHeader(kind byte, n int64) {
	w.reserve(len(":-9223372036854775808\r\n"))
	switch {
	case uint64(n) < 10:
		w.last = append(w.last, kind, '0'+byte(n), '\r', '\n')
	case uint64(n) < 100:
		w.last = append(w.last, kind, '0'+byte(n)/10, '0'+byte(n)%10, '\r', '\n')
	default:
		w.last = append(strconv.AppendInt(append(w.last, kind), n, 10), '\r', '\n')
	}
}
