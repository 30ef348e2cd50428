package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/rdb"
)

func runReport(t *testing.T, args ...string) (stdout, terminal string, err error) {
	var out, bar strings.Builder
	err = run(t.Context(), args, &out, io.Discard, progressBar{&bar})
	return out.String(), bar.String(), err
}

func TestRun_ReportsAndRewrites(t *testing.T) {
	db, err := keyspace.New(keyspace.Options{})
	require.NoError(t, err)
	require.NoError(t, db.SetEach("a", "1", "b", "2", "\x1b[2J"+strings.Repeat("k", 100), strings.Repeat("v", 5000)))
	_, err = db.Set("s").Add("x", "y", "z")
	require.NoError(t, err)
	input, output := filepath.Join(t.TempDir(), "in.rdb"), filepath.Join(t.TempDir(), "out.rdb")
	_, err = rdb.SaveFile(t.Context(), input, db, rdb.SaveOptions{Version: rdb.Version14})
	require.NoError(t, err)

	stdout, terminal, err := runReport(t, "-top", "1", input, "-o", output)
	require.NoError(t, err)
	sizeOf := func(path string) string {
		info, err := os.Stat(path)
		require.NoError(t, err)
		return fmt.Sprintf("%.1f KiB", float64(info.Size())/1024)
	}
	assert.Regexp(t, `^RDB version 14, `+sizeOf(input)+`, saved .* UTC
Memory in minium: .* KiB for 4 keys

TYPE +ENCODING +KEYS +ELEMENTS +MEMORY
string +int +2 +2 +\d+ B
string +raw +1 +1 +.* KiB
set +listpack +1 +3 +\d+ B

MEMORY +TYPE +LENGTH +BIGGEST KEYS
.* KiB +string +5000 +"\\x1b\[2Jk{76}"\.\.\.

Wrote .*: RDB version 11, 4 keys, `+sizeOf(output)+`.
$`, stdout)
	assert.Regexp(t, `Reading +\[#{40}\] 100%.*Writing +\[#{40}\] 100%`, terminal)
	_, loaded, err := rdb.LoadFile(t.Context(), output, rdb.LoadOptions{})
	require.NoError(t, err)
	assert.Equal(t, rdb.Version11, loaded.Version)
}

func TestRun_ErrorsNameTheFlag(t *testing.T) {
	path := filepath.Join(t.TempDir(), "two.rdb")
	require.NoError(t, os.WriteFile(path, []byte("REDIS0003\x00\x01a\x01v\xfe\x02\x00\x01b\x01v\xff"), 0o600))
	_, _, err := runReport(t, path)
	require.ErrorContains(t, err, "-db NUMBER")
	stdout, _, err := runReport(t, "-db", "2", path)
	require.NoError(t, err)
	assert.Contains(t, stdout, "Left out: 1 other-database key\n")

	for _, args := range [][]string{{}, {path, path}, {"-db", "-1", path}, {"-version", "11", path}} {
		_, _, err = runReport(t, args...)
		require.ErrorIs(t, err, errUsage, args)
	}
}
