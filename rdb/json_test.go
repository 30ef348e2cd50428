package rdb_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/rdb"
)

func TestLoad_ReadsJSONFixture(t *testing.T) {
	const path = "testdata/json.rdb"
	db := newEmptyDB()
	for key, text := range map[string]string{
		"object": `{"z":[1,2.0,18446744073709551615,1e30],"a":{"é":"\n"},"b":true}`, "null": "null", "integer": "7",
		"large": "[" + strings.Repeat(`{"id":1,"ok":false},`, 1000) + "0]",
	} {
		require.NoError(t, db.JSON(key).SetRaw("$", text))
	}
	if _, err := os.Stat(path); err != nil && *addFixtures {
		require.NoError(t, os.WriteFile(path, saveToBytes(t, db, 0), 0o644))
	}
	loaded := mustLoad(t, must(os.ReadFile(path)), rdb.LoadOptions{})
	require.Equal(t, dumpContents(t, db), dumpContents(t, loaded))
	require.NoError(t, loaded.Validate())
}
