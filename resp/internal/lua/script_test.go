package lua

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	lunar "github.com/mmcdole/lunar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/resp/internal/wire"
)

// Isolation depends on package syntax reading source as the interpreter does. The
// read-only views tell whether a script really writes to a global.
func TestCompile_AgreesWithTheInterpreter(t *testing.T) {
	fragments := []string{
		"x=1 ", "math.x=1 ", "local x ", "local m=math ", "m.x=1 ", "local s=", "do ", "end ", "return ", "{", "}", ",", ";", "1", "e", "0x", ".", "-", "..",
		"--", "--[[", "--[=[", "[[", "[=[", "]]", "]=]", "'", `"`, `\`, "\n", "\r", "\x00", "\f", " ", "local function f(x) ", "f() ",
	}
	engine := NewEngine(Limits{Timeout: time.Minute, MaxMemoryBytes: 1 << 20, MaxSourceBytes: 1 << 10}, "8.8.0")
	random, writerCount := rand.New(rand.NewPCG(1, 2)), 0
	for range 30_000 {
		var text strings.Builder
		for range 1 + random.IntN(7) {
			text.WriteString(fragments[random.IntN(len(fragments))])
		}
		source := text.String()
		if _, err := lunar.Compile(scriptChunkName, source); err != nil {
			continue
		}
		script, analysis, err := engine.Compile(source)
		require.NoError(t, err, "%q", source)
		script.mayModifyGlobals = true
		if err := engine.Run(script, nil, nil, nil, new(wire.Writer)); strings.Contains(fmt.Sprint(err), "readonly table") {
			writerCount++
			require.True(t, analysis.MayModifyGlobals, "%q", source)
		}
	}
	assert.Greater(t, writerCount, 100)
}
