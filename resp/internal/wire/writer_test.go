package wire

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWriter_EncodesRESP2AndRESP3(t *testing.T) {
	for _, c := range []struct {
		write        func(*Writer)
		resp2, resp3 string // "|" ends a line
	}{
		{func(w *Writer) { w.Status("OK") }, "+OK|", "+OK|"},
		{func(w *Writer) { w.Error("ERR 'a\r\n+OK'") }, "-ERR 'a  +OK'|", "-ERR 'a  +OK'|"},
		{func(w *Writer) { w.Int(9); w.Int(10); w.Int(99); w.Int(100); w.Int(-1) }, ":9|:10|:99|:100|:-1|", ":9|:10|:99|:100|:-1|"},
		{func(w *Writer) { w.String("a\r\n") }, "$3|a||", "$3|a||"},
		{func(w *Writer) { w.Text("hi") }, "$2|hi|", "=6|txt:hi|"},
		{func(w *Writer) { w.Score(1.5); w.Score(math.Inf(-1)) }, "$3|1.5|$4|-inf|", ",1.5|,-inf|"},
		{func(w *Writer) { w.Bool(true); w.Bool(false) }, ":1|:0|", "#t|#f|"},
		{func(w *Writer) { w.Null(); w.NullArray() }, "$-1|*-1|", "_|_|"},
		{func(w *Writer) { w.Array(2); w.Set(2); w.Map(2) }, "*2|*2|*4|", "*2|~2|%2|"},
		{func(w *Writer) { w.Pairs(3); w.Pair() }, "*6|", "*3|*2|"},
	} {
		for resp3, expected := range map[bool]string{false: c.resp2, true: c.resp3} {
			w := Writer{RESP3: resp3}
			c.write(&w)
			assert.Equal(t, expected, strings.ReplaceAll(drainToString(&w.Buffer), "\r\n", "|"))
		}
	}
}
