package compat_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// importUses keeps snippetPrelude valid whichever packages the snippets use.
const importUses = `var _ = []any{rand.Text, errors.Is, expvar.Get, fmt.Sprint, io.EOF, log.Print, math.Inf, net.Pipe, os.Open,
	debug.Stack, time.Now, redis.Nil, rueidis.Nil, cache.Stats{}, object.Front, rdb.Load, resp.NewServer}
`

// namedSnippets are the snippets that have tests of their own, each with a text that
// only it contains.
var namedSnippets = map[string]string{
	"runTransactionSnippet": `tx.List("todo")`,
	"runLockSnippet":        "runExclusively(",
	"runWorkerSnippet":      "handleJob(",
}

// instrumentSnippet makes a snippet use its variables, and fails the test unless each
// assignment to err is followed by its check. Line numbers stay the same.
func instrumentSnippet(t *testing.T, code string) (instrumented string, endsWithReturn bool) {
	const header = "package p; func _() {"
	file, err := parser.ParseFile(token.NewFileSet(), "", header+code+"}", 0)
	require.NoError(t, err)
	statements := file.Decls[0].(*ast.FuncDecl).Body.List
	isChecked := false
	for _, statement := range slices.Backward(statements) {
		var suffix string
		if assignment, ok := statement.(*ast.AssignStmt); ok {
			for _, target := range assignment.Lhs {
				if name, ok := target.(*ast.Ident); ok && name.Name != "_" {
					require.True(t, isChecked || name.Name != "err", "this snippet does not check err:\n%s", code)
					suffix += "; _ = " + name.Name
				}
			}
		}
		end := int(statement.End()-file.FileStart) - len(header)
		code = code[:end] + suffix + code[end:]
		condition, isIf := statement.(*ast.IfStmt)
		isChecked = isIf && condition.Init == nil
	}
	_, endsWithReturn = statements[len(statements)-1].(*ast.ReturnStmt)
	return code, endsWithReturn
}

// generatePage returns declarations that register a page's snippets in pages, and the
// page's whole programs. Each snippet sees the names of the ones before it.
func generatePage(t *testing.T, path, page string) (declarations string, programs []string) {
	var statements, closers string
	for _, match := range goSnippet.FindAllStringSubmatchIndex(page, -1) {
		code := page[match[2]:match[3]]
		location := fmt.Sprintf("\n//line %s:%d\n", path, strings.Count(page[:match[2]], "\n")+1)
		if strings.HasPrefix(code, "package ") {
			programs = append(programs, code)
			continue
		}
		if strings.HasPrefix(code, "func ") {
			declarations += location + code
			continue
		}
		instrumented, endsWithReturn := instrumentSnippet(t, code)
		body := location + instrumented
		if endsWithReturn {
			statements += "if err := func() error {" + body + "}(); err != nil && !errors.Is(err, context.Canceled) { return err }\n"
		} else {
			statements, closers = statements+"{"+body, closers+"}\n"
			body += "return nil\n"
		}
		for name, text := range namedSnippets {
			if strings.Contains(code, text) {
				declarations += "func " + name + "() error {" + body + "}\n"
			}
		}
	}
	if statements != "" {
		declarations += fmt.Sprintf("func init() { pages[%q] = func() error {\n%s%sreturn errEndOfPage\n} }\n", filepath.Base(path), statements, closers)
	}
	return declarations, programs
}

func runGo(t *testing.T, arguments ...string) string {
	output, err := exec.CommandContext(t.Context(), "go", arguments...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

// The snippets become a package, which testdata/snippets tests.
func TestSnippets_Run(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds programs")
	}
	paths, err := filepath.Glob("../docs/*.md")
	require.NoError(t, err)
	directory, source := t.TempDir(), snippetPrelude+importUses
	writeFile := func(name, text string) string {
		path := filepath.Join(directory, name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	for _, path := range append(paths, "../README.md") {
		page, err := os.ReadFile(path)
		require.NoError(t, err)
		declarations, programs := generatePage(t, path, string(page))
		source += declarations
		for _, program := range programs {
			require.Contains(t, program, "// "+runGo(t, "run", writeFile("main.go", program)), "a comment must give the output")
		}
	}
	tests, err := os.ReadFile("testdata/snippets/snippets_test.go")
	require.NoError(t, err)
	output := runGo(t, "test", "-vet=off", "-timeout=1m", "-v", writeFile("generated_test.go", source), writeFile("snippets_test.go", string(tests)))
	require.Contains(t, output, "--- PASS: TestPages_RunWithoutError/types.md")
}
