// Leaderboard ranks 50,000 players in sorted sets. It prints the best of all
// time, one player's neighbours this week, and the memory that a player takes.
package main

import (
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"github.com/minium/minium/keyspace"
)

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

const playerCount = 50_000

func playerName(player int) string { return fmt.Sprintf("player%05d", player) }

func run(out io.Writer) error {
	// Every board is data and none is a cache, so even those with a TTL must not be evicted.
	db, err := keyspace.New(keyspace.Options{MaxBytes: 64 << 20, Evict: keyspace.EvictNone})
	if err != nil {
		return err
	}
	b := boards{db}
	random := rand.New(rand.NewPCG(1, 2))
	for player := range playerCount {
		if err := b.addPoints(playerName(player), math.Round(10_000*random.ExpFloat64())); err != nil {
			return err
		}
	}

	best, err := b.listTop(allTimeKey, 3)
	if err != nil {
		return err
	}
	printRows(out, "All time", best)

	weekly, err := b.ensureWeeklyBoard()
	if err != nil {
		return err
	}
	near, err := b.listAround(weekly, playerName(42), 2)
	if err != nil {
		return err
	}
	printRows(out, "This week, around "+playerName(42), near)

	usage, _ := db.Key(allTimeKey).Memory()
	_, err = fmt.Fprintf(out, "%d players take %.0f bytes each on a board\n", usage.Elements, usage.PerElement())
	return err
}

func printRows(out io.Writer, title string, rows []row) {
	fmt.Fprintln(out, title)
	for _, r := range rows {
		fmt.Fprintf(out, "%7d. %s %7.0f\n", r.rank, r.Member, r.Score)
	}
}
