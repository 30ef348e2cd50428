package main

import (
	"math"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

const (
	allTimeKey = "points:all"
	day        = 24 * time.Hour
	week       = 7 * day
)

// dailyKey returns the key of the board of one UTC day.
func dailyKey(t time.Time) string { return "points:" + t.UTC().Format(time.DateOnly) }

// boards keep players' points in sorted sets: one for all time, and one for each day.
type boards struct{ db *keyspace.DB }

// A row is a player's line on a board. Players who tie share a rank, as in 1, 2, 2, 4.
type row struct {
	rank int
	object.Scored
}

// addPoints adds points to both boards in one transaction. A day's board expires after a week.
func (b boards) addPoints(player string, points float64) error {
	now := b.db.Now()
	today := dailyKey(now)
	return b.db.Atomic([]string{allTimeKey, today}, func(tx *keyspace.Tx) error {
		for _, board := range []string{allTimeKey, today} {
			if _, err := tx.ZSet(board).IncrBy(player, points); err != nil {
				return err
			}
		}
		tx.Key(today).ExpireAt(now.Truncate(day).Add(week))
		return nil
	})
}

// ensureWeeklyBoard returns the key of a board of the last seven days. It is
// recomputed at most once a minute.
func (b boards) ensureWeeklyBoard() (string, error) {
	const board = "points:week"
	var days []string
	for ago := time.Duration(0); ago < week; ago += day {
		days = append(days, dailyKey(b.db.Now().Add(-ago)))
	}
	return board, b.db.Atomic(append(days, board), func(tx *keyspace.Tx) error {
		if tx.Key(board).Exists() {
			return nil
		}
		_, err := tx.ZSet(board).StoreUnion(object.Combine{}, days...)
		tx.Key(board).Expire(time.Minute)
		return err
	})
}

// listTop returns the first n rows of a board.
func (b boards) listTop(board string, n int) (rows []row, err error) {
	err = b.db.Atomic([]string{board}, func(tx *keyspace.Tx) error {
		rows, err = listPage(tx.ZSet(board), 0, n)
		return err
	})
	return rows, err
}

// listAround returns a player's row with up to n on each side, or none for an unknown player.
func (b boards) listAround(board, player string, n int) (rows []row, err error) {
	err = b.db.Atomic([]string{board}, func(tx *keyspace.Tx) error {
		standing, ok, err := tx.ZSet(board).Standing(player)
		if ok {
			above := min(n, standing.ReverseRank)
			rows, err = listPage(tx.ZSet(board), standing.ReverseRank-above, above+1+n)
		}
		return err
	})
	return rows, err
}

// listPage returns count rows, from offset on.
func listPage(board keyspace.ZSet, offset, count int) ([]row, error) {
	entries, err := board.Range(object.Range{}.Reverse().Limit(offset, count))
	if err != nil {
		return nil, err
	}
	rows := make([]row, len(entries))
	for i, entry := range entries {
		ahead, err := board.Count(object.ByScore(entry.Score, math.Inf(1)).ExcludeMin())
		if err != nil {
			return nil, err
		}
		rows[i] = row{ahead + 1, entry}
	}
	return rows, nil
}
