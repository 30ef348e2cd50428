package wire

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
)

// readAll feeds input in pieces, through a buffer that it overwrites after each.
func readAll(input string, piece int) (commands [][]string, err error) {
	var r Reader
	for buf := range slices.Chunk([]byte(input), piece) {
		r.Feed(buf)
		for {
			command, err := r.Next()
			if err != nil {
				return commands, err
			}
			if command == nil {
				break
			}
			var kept []string
			for _, arg := range command {
				kept = append(kept, strings.Clone(arg))
			}
			commands = append(commands, kept)
		}
		clear(buf)
	}
	return commands, nil
}

func encode(commands [][]string) string {
	var w Writer
	for _, command := range commands {
		w.Array(len(command))
		for _, arg := range command {
			w.String(arg)
		}
	}
	return drainToString(&w.Buffer)
}

var validInput = map[string][][]string{
	"*2\r\n$3\r\nGET\r\n$0\r\n\r\n*1\r\n$12\r\n\r\n\x00456789ab!\r\n": {{"GET", ""}, {"\r\n\x00456789ab!"}},

	"*0\r\n*-1\r\n\r\n  \nPING\n":               {{"PING"}},
	"SET p HTTP/2\nSET p HTTP/1.1\n":            {{"SET", "p", "HTTP/2"}, {"SET", "p", "HTTP/1.1"}},
	"SET /p HTTP/2\nSET /p 'HTTP/1.1'\n":        {{"SET", "/p", "HTTP/2"}, {"SET", "/p", "HTTP/1.1"}},
	" SET  k\tv \r\n*1\r\n$1\r\nx\r\n*1\r\n$1":  {{"SET", "k", "v"}, {"x"}},
	`a"b c" "\x41\n\"\xzz" 'it\'s\n' ""` + "\n": {{"ab c", "A\n\"xzz", `it's\n`, ""}},
}

var malformedInput = map[string]error{
	"*x\r\n":                     ProtocolError("invalid multibulk length"),
	"*\n":                        ProtocolError("invalid multibulk length"),
	"*01\r\n":                    ProtocolError("invalid multibulk length"),
	"*2147483648\r\n":            ProtocolError("invalid multibulk length"),
	"*1\r\n:1\r\n":               ProtocolError("expected '$', got ':'"),
	"*1\r\n$-1\r\n":              ProtocolError("invalid bulk length"),
	"*1\r\n$536870913\r\n":       ProtocolError("invalid bulk length"),
	"*1\r\n$1\r\nab\r\n":         ProtocolError("bulk string is longer than its length"),
	"GET \"k\n":                  ProtocolError("unbalanced quotes in request"),
	"GET 'k'x\n":                 ProtocolError("unbalanced quotes in request"),
	"GET /it's HTTP/1.1\r\n":     ErrHTTP,
	"DEL /key HTTP/1.0\r\n":      ErrHTTP,
	"PRI * HTTP/2.0\r\n":         ErrHTTP,
	"GET http://a/ HTTP/1.1\r\n": ErrHTTP,
	"POST /\r\n":                 ErrHTTP,
	"host: localhost:6379\r\n":   ErrHTTP,
}

func TestReader_AcceptsInputInAnyFragments(t *testing.T) {
	for piece := 1; piece < 64; piece++ {
		for input, expected := range validInput {
			got, err := readAll(input, piece)
			require.NoError(t, err)
			require.Equal(t, expected, got)
		}
		for input, expected := range malformedInput {
			got, err := readAll("PING\r\n"+input, piece)
			require.Equal(t, expected, err, "%q", input)
			require.Equal(t, [][]string{{"PING"}}, got)
		}
	}
}

func TestReader_RejectsLongLines(t *testing.T) {
	for start, expected := range map[string]ProtocolError{
		"a": "too big inline request", "*": "too big mbulk count string", "*1\r\n$": "too big bulk count string",
	} {
		for _, piece := range []int{1000, 1 << 20} {
			_, err := readAll(start+strings.Repeat("1", MaxLine)+"\r\n", piece)
			assert.Equal(t, expected, err)
		}
	}
}

func TestReader_RejectsALongCommandByItsDeclaredLength(t *testing.T) {
	r := Reader{remainingArgs: 1, size: MaxCommand - 100}
	r.Feed([]byte("$100\r\n"))
	_, err := r.Next()
	assert.Equal(t, ProtocolError("too big request"), err)
}

func TestReader_AllocatesInProportionToTheBytesReceived(t *testing.T) {
	const pieces, pieceSize = 100, 10_000
	piece := make([]byte, pieceSize)
	_, held := heaptest.Measure(func() *Reader {
		r := new(Reader)
		r.Feed(fmt.Appendf(nil, "*2000000000\r\n$%d\r\n", MaxArgument))
		for range pieces {
			command, err := r.Next()
			require.True(t, command == nil && err == nil)
			r.Feed(piece)
		}
		return r
	})
	assert.Less(t, held, int64(3*pieces*pieceSize))
}

func TestReader_ReleasesALongCommand(t *testing.T) {
	_, held := heaptest.Measure(func() *Reader {
		r := new(Reader)
		r.Feed([]byte(encode([][]string{slices.Repeat([]string{"argument"}, 100_000)})))
		command, _ := r.Next()
		require.Len(t, command, 100_000)
		command, _ = r.Next()
		require.Nil(t, command)
		return r
	})
	assert.Less(t, held, int64(32<<10))
}

func TestReader_ReusesOneBufferForLongArguments(t *testing.T) {
	var commands [][]string
	for i := range 40 {
		long := strings.Repeat(string(rune('A'+i)), 100_000+i)
		commands = append(commands, []string{"SET", long[:i], long}, []string{"MSET", long[:i*999], "v", "k", long[:i*50]})
	}
	input := encode(commands)
	for _, piece := range []int{999, ChunkSize, 250_000} {
		got, err := readAll(input, piece)
		require.NoError(t, err)
		require.True(t, slices.EqualFunc(commands, got, slices.Equal), "in pieces of %d", piece)
	}

	testenv.SkipIfBuildAllocates(t)
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var r Reader
	var before, after runtime.MemStats
	set := []byte(encode(commands[:1]))
	runtime.ReadMemStats(&before)
	for range 40 {
		for piece := range slices.Chunk(set, ChunkSize) {
			r.Feed(piece)
			for command, _ := r.Next(); command != nil; {
				command, _ = r.Next()
			}
		}
	}
	runtime.ReadMemStats(&after)
	copies := (after.TotalAlloc - before.TotalAlloc) / uint64(len(set))
	assert.Less(t, copies, uint64(4))
}

func FuzzReader(f *testing.F) {
	for input := range validInput {
		f.Add(input, uint8(3))
	}
	for input := range malformedInput {
		f.Add(input, uint8(0))
	}
	f.Fuzz(func(t *testing.T, input string, piece uint8) {
		whole, wholeErr := readAll(input, len(input)+1)
		pieces, piecesErr := readAll(input, int(piece)+1)
		require.Equal(t, whole, pieces)
		require.Equal(t, wholeErr, piecesErr)

		again, err := readAll(encode(whole), int(piece)+1)
		require.NoError(t, err)
		require.Equal(t, whole, again)
	})
}
