package keyspace_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func TestSetAll_EndsWhileTheLoopAddsHigherIntegers(t *testing.T) {
	const memberCount = 1000
	var standalone object.Set
	stored := openDB(t, keyspace.Options{}).Set("ids")
	for name, set := range map[string]struct {
		add func(members ...string) (int, error)
		all func(yield func(string) bool)
	}{
		"object": {standalone.Add, standalone.All()},
		"keyspace": {stored.Add, func(yield func(string) bool) {
			stored.All()(func(member string, err error) bool { return err == nil && yield(member) })
		}},
	} {
		for id := range memberCount {
			require.NoError(t, getError(set.add(strconv.Itoa(id))))
		}
		visited := map[string]bool{}
		for member := range set.all {
			visited[member] = true
			require.NoError(t, getError(set.add(strconv.Itoa(memberCount+len(visited)))))
			require.Less(t, len(visited), 3*memberCount, name)
		}
		for id := range memberCount {
			require.True(t, visited[strconv.Itoa(id)], "%s: member %d", name, id)
		}
	}
}
