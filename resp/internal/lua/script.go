package lua

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"strings"

	lunar "github.com/mmcdole/lunar"

	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/resp/internal/lua/syntax"
)

const scriptChunkName = "@user_script"

// A Script is compiled source. It is immutable, and any number of runs may share it.
type Script struct {
	// Digest is the result of [Digest] for the source.
	Digest string
	// HasShebang says that the source starts with #!lua, and so declares its flags.
	HasShebang bool
	// NoWrites is the flag no-writes.
	NoWrites bool

	prototype        *lunar.Prototype
	mayModifyGlobals bool
}

// Digest returns the SHA-1 of text in lower-case hexadecimal.
func Digest(text string) string {
	sum := sha1.Sum(unsafeconv.Bytes(text))
	return hex.EncodeToString(sum[:])
}

// Compile returns a script and the analysis of its source. The text of an error is a reply.
func (e *Engine) Compile(source string) (*Script, syntax.Analysis, error) {
	script := &Script{Digest: Digest(source)}
	body, err := script.parseShebang(source)
	if err != nil {
		return nil, syntax.Analysis{}, err
	}
	var analysis syntax.Analysis
	if script.prototype, analysis, err = e.compileChunk(scriptChunkName, body, syntax.ScriptChunk); err != nil {
		return nil, analysis, fmt.Errorf("ERR Error compiling script (new function): %w", err)
	}
	script.mayModifyGlobals = analysis.MayModifyGlobals
	return script, analysis, nil
}

// parseShebang returns the source from the line break that ends the shebang.
func (s *Script) parseShebang(source string) (body string, err error) {
	s.HasShebang = strings.HasPrefix(source, "#!")
	if !s.HasShebang {
		return source, nil
	}
	line, _, found := strings.Cut(source, "\n")
	if !found {
		return "", replyError("ERR Invalid script shebang")
	}
	fields := strings.Fields(line)
	if fields[0] != "#!lua" {
		return "", replyError("ERR Unexpected engine in script shebang: " + fields[0])
	}
	for _, option := range fields[1:] {
		flags, isFlags := strings.CutPrefix(option, "flags=")
		if !isFlags {
			return "", replyError("ERR Unknown lua shebang option: " + option)
		}
		if flags == "" {
			continue
		}
		for flag := range strings.SplitSeq(flags, ",") {
			switch flag {
			case "no-writes":
				s.NoWrites = true
			case "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys":
			default:
				return "", replyError("ERR Unexpected flag in script shebang: " + flag)
			}
		}
	}
	return source[len(line):], nil
}

// compileChunk compiles source with checkpoints. It never accepts bytecode.
func (e *Engine) compileChunk(name, source string, kind syntax.ChunkKind) (*lunar.Prototype, syntax.Analysis, error) {
	var analysis syntax.Analysis
	if len(source) > e.limits.MaxSourceBytes {
		return nil, analysis, fmt.Errorf("the source has %d bytes, more than ScriptLimits.MaxSourceBytes=%d", len(source), e.limits.MaxSourceBytes)
	}
	source = strings.Clone(source) // which may be borrowed
	prototype, err := lunar.Compile(name, source)
	if err != nil {
		return nil, analysis, err
	}
	if analysis, err = syntax.Analyze(source, kind); err != nil {
		return nil, analysis, fmt.Errorf("%s:%w", strings.TrimPrefix(name, "@"), err)
	}
	if analysis.Instrumented != source {
		prototype, err = lunar.Compile(name, analysis.Instrumented)
	}
	return prototype, analysis, err
}
