package main

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

func newBoards(t *testing.T) boards {
	db, err := keyspace.New(keyspace.Options{})
	require.NoError(t, err)
	return boards{db}
}

func formatRows(rows []row, err error) string {
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, r := range rows {
		parts = append(parts, fmt.Sprint(r.rank, ".", r.Member, "=", r.Score))
	}
	return strings.Join(parts, " ")
}

func TestListTop_TiedPlayersShareARank(t *testing.T) {
	b := newBoards(t)
	for player, points := range map[string]float64{"ann": 9, "bob": 5, "cy": 5, "di": 2, "ed": 1} {
		require.NoError(t, b.addPoints(player, points))
	}
	assert.Equal(t, "1.ann=9 2.cy=5 2.bob=5 4.di=2", formatRows(b.listTop(allTimeKey, 4)))
	assert.Empty(t, formatRows(b.listTop(allTimeKey, 0)))
	assert.Equal(t, "2.bob=5 4.di=2 5.ed=1", formatRows(b.listAround(allTimeKey, "di", 1)))
	assert.Equal(t, "1.ann=9 2.cy=5", formatRows(b.listAround(allTimeKey, "ann", 1)))
	assert.Empty(t, formatRows(b.listAround(allTimeKey, "stranger", 1)))
}

func TestEnsureWeeklyBoard_ExcludesOldPoints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBoards(t)
		weekly := func() string {
			board, err := b.ensureWeeklyBoard()
			require.NoError(t, err)
			return formatRows(b.listTop(board, 10))
		}
		first := dailyKey(time.Now())
		require.NoError(t, b.addPoints("ann", 10))
		time.Sleep(6 * day)
		require.NoError(t, b.addPoints("ann", 1))
		require.NoError(t, b.addPoints("bob", 5))
		assert.Equal(t, "1.ann=11 2.bob=5", weekly())
		time.Sleep(day)
		assert.Equal(t, "1.bob=5 2.ann=1", weekly())
		assert.Equal(t, "1.ann=11 2.bob=5", formatRows(b.listTop(allTimeKey, 10)))
		assert.False(t, b.db.Key(first).Exists())
	})
}

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out))
	assert.Regexp(t, `(?s)^All time\n +1\. .*\d\. player00042 .*\n50000 players take [23]\d bytes each`, out.String())
}
