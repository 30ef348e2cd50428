package dataset

import "time"

// ContentSite returns the data of a content site. No two rows share a key.
func ContentSite() []Row {
	return []Row{
		newKeysRow("hashes", "150k hashes with the same 10 fields", 150_000, func(g *generator, id string) Write {
			return Write{Command: HSET, Key: "user:" + id, Args: g.Profile()}
		}),
		newWritesRow("tokens", "400k keys `token:<uuid>` holding an ID, with a TTL", 400_000, func(g *generator, _ int) Write {
			return Write{SET, "token:" + g.UUID(), []string{g.ID()}, 24 * time.Hour}
		}),
		newKeysRow("json", "120k JSON strings of 170 bytes, with a TTL", 120_000, func(g *generator, id string) Write {
			return Write{SET, "article:" + id, []string{g.Article()}, time.Hour}
		}),
		{"id-sets", "20k sets of IDs, of 300,000 / rank members", generateFollowers},
		newCollectionRow("uuid-set", "A set of 500k UUIDs", SADD, 500_000, func(g *generator, _ int) []string {
			return []string{g.UUID()}
		}),
		{"ranking", "A sorted set of 600k IDs with small integer scores", func(g *generator) {
			nextID := g.DistinctIDs()
			g.emitCollection(ZADD, "ranking", g.scaleCount(600_000), func(int) []string { return []string{g.formatSkewed(10_000), nextID()} })
		}},
		newKeysRow("id-lists", "150k lists of 1 to 50 IDs", 150_000, func(g *generator, id string) Write {
			ids := make([]string, 1+g.IntN(50))
			for i := range ids {
				ids[i] = g.ID()
			}
			return Write{Command: RPUSH, Key: "feed:" + id, Args: ids}
		}),
		newCollectionRow("log", "A list of 300k log lines", RPUSH, 300_000, func(g *generator, _ int) []string {
			return []string{g.LogLine()}
		}),
		newWritesRow("events", "A stream of 600k entries (an event name, two IDs, a path)", 600_000, func(g *generator, _ int) Write {
			return g.newStreamWrite("events", g.Event())
		}),
	}
}

// newKeysRow returns a row of the scaled count of writes, each with an ID of its own for its key.
func newKeysRow(name, description string, count int, newWrite func(g *generator, id string) Write) Row {
	return Row{name, description, func(g *generator) {
		nextID := g.DistinctIDs()
		g.emitEach(count, func(int) Write { return newWrite(g, nextID()) })
	}}
}

// generateFollowers scales the largest set with the number of sets, so that the smallest has 15 members.
func generateFollowers(g *generator) {
	nextKeyID := g.DistinctIDs()
	for rank := 1; rank <= g.scaleCount(20_000) && !g.stopped; rank++ {
		nextID := g.DistinctIDs()
		g.emitCollection(SADD, "followers:"+nextKeyID(), g.scaleCount(300_000)/rank, func(int) []string { return []string{nextID()} })
	}
}
