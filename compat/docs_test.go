package compat_test

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	// Only snippets use these, and go.sum must have their dependencies.
	_ "github.com/minium/minium/cache"
	_ "github.com/minium/minium/metrics"
)

// snippetPrelude declares the imports and variables that the manual's snippets use.
const snippetPrelude = `package snippets

import (
	"context"
	"crypto/rand"
	"errors"
	"expvar"
	"fmt"
	"io"
	"log"
	"math"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/metrics"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/resp"
	"github.com/minium/minium/stream"
)

var (
	ctx context.Context
	db  *keyspace.DB
	err error

	runExclusively func(context.Context) error
	handleJob      func(context.Context, stream.Message) error
)
`

var goSnippet = regexp.MustCompile("(?ms)^```go\n(.*?)^```")

// extractPrograms returns a page's whole programs, and one more of its other snippets.
// Each of those sees the names of the ones before it.
func extractPrograms(path, page string) (programs []string) {
	var declarations, statements, closers string
	for _, match := range goSnippet.FindAllStringSubmatchIndex(page, -1) {
		code := page[match[2]:match[3]]
		located := fmt.Sprintf("//line %s:%d\n%s", path, strings.Count(page[:match[2]], "\n")+1, code)
		switch {
		case strings.HasPrefix(code, "package "):
			programs = append(programs, located)
		case strings.HasPrefix(code, "func "):
			declarations += located
		default:
			statements, closers = statements+"{\n"+located, closers+"}\n"
		}
	}
	return append(programs, snippetPrelude+declarations+"func _() error {\n"+statements+closers+"return nil\n}\n")
}

func TestSnippets_Compile(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds packages")
	}
	pages, err := filepath.Glob("../docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)

	files := token.NewFileSet()
	imports := importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) {
		archive, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}", path).Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(archive)))
	})
	for _, path := range append(pages, "../README.md") {
		page, err := os.ReadFile(path)
		require.NoError(t, err)
		for _, program := range extractPrograms(path, string(page)) {
			file, err := parser.ParseFile(files, "", program, 0)
			require.NoError(t, err)
			isProgram := file.Name.Name != "snippets"
			config := types.Config{Importer: imports, Error: func(err error) {
				// A snippet may show a result without using it.
				if isProgram || !strings.Contains(err.Error(), "and not used") {
					t.Error(err)
				}
			}}
			_, _ = config.Check("snippets", files, []*ast.File{file}, nil) // each error is reported above
		}
	}
}
