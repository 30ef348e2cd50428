package lua

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInterpreter_IsLinkedOnlyByResp(t *testing.T) {
	goTool, err := exec.LookPath("go")
	if err != nil {
		t.Skip("needs the go command")
	}
	const module = "github.com/minium/minium/"
	listing, err := exec.CommandContext(t.Context(), goTool, "list", "-f", "{{.ImportPath}} {{.Deps}}", module+"...").Output()
	require.NoError(t, err)
	var importers []string
	for line := range strings.Lines(string(listing)) {
		path, dependencies, _ := strings.Cut(line, " ")
		if strings.Contains(dependencies, "mmcdole/lunar") && !strings.HasPrefix(path, module+"examples/") && !strings.HasPrefix(path, module+"bench/") {
			importers = append(importers, strings.TrimPrefix(path, module))
		}
	}
	assert.Equal(t, []string{"resp", "resp/internal/lua"}, importers)
}
