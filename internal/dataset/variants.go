package dataset

import (
	"fmt"
	"strconv"
	"strings"
)

// Variants returns data that suits the layouts, with other names, widths and
// distributions than [ContentSite].
func Variants() []Row {
	return []Row{
		newWritesRow("sensor-hashes", "100k hashes of 4 short names, with decimal values", 100_000, func(g *generator, i int) Write {
			return Write{Command: HSET, Key: fmt.Sprintf("sensor/%x", i), Args: []string{
				"t", formatDecimal(g.NormFloat64()*8 + 15), "rh", formatDecimal(g.Float64() * 100), "v", formatDecimal(3 + g.Float64()), "seq", g.formatSkewed(1 << 30),
			}}
		}),
		newWritesRow("order-hashes", "50k hashes of 200 schemas, of 5 to 40 fields", 50_000, newOrderWrite),
		newWritesRow("session-keys", "200k keys `app:eu:session:<uuid>` holding a UUID", 200_000, func(g *generator, _ int) Write {
			return Write{Command: SET, Key: "app:eu:session:" + g.UUID(), Args: []string{g.UUID()}}
		}),
		newCollectionRow("dense-set", "A set of 500k consecutive integers", SADD, 500_000, func(_ *generator, i int) []string {
			return []string{strconv.Itoa(i)}
		}),
		newCollectionRow("int32-set", "A set of 500k random signed 32-bit integers", SADD, 500_000, func(g *generator, _ int) []string {
			return []string{strconv.Itoa(int(int32(g.Uint32())))}
		}),
		newCollectionRow("int64-set", "A set of 500k random signed 64-bit integers", SADD, 500_000, func(g *generator, _ int) []string {
			return []string{strconv.FormatInt(int64(g.Uint64()), 10)}
		}),
		newCollectionRow("snowflake-set", "A set of 500k time-ordered 64-bit IDs", SADD, 500_000, func(g *generator, _ int) []string {
			return []string{strconv.FormatInt(g.advanceClock().UnixMilli()<<22|g.Int64N(1<<22), 10)}
		}),
		newCollectionRow("code-set", "A set of 500k codes of 12 bytes", SADD, 500_000, func(g *generator, _ int) []string {
			return []string{fmt.Sprintf("SKU-%08X", g.Uint32())}
		}),
		newCollectionRow("uuid-hash", "A hash of 300k UUIDs to counters", HSET, 300_000, func(g *generator, _ int) []string {
			return []string{g.UUID(), g.formatSkewed(100_000)}
		}),
		newCollectionRow("schedule", "A sorted set of 300k UUIDs, scored by Unix milliseconds", ZADD, 300_000, func(g *generator, _ int) []string {
			return []string{strconv.FormatInt(g.now.UnixMilli()+g.Int64N(30*24*60*60*1000), 10), g.UUID()}
		}),
		newCollectionRow("json-list", "A list of 100k JSON objects", RPUSH, 100_000, func(g *generator, _ int) []string {
			return []string{g.Article()}
		}),
		newWritesRow("metric-stream", "A stream of 300k entries (a host, two decimals)", 300_000, func(g *generator, _ int) Write {
			return g.newStreamWrite("metric-stream", []string{
				"host", fmt.Sprintf("web-%02d.internal", g.IntN(40)), "cpu", formatDecimal(g.Float64() * 100), "load", formatDecimal(g.ExpFloat64()),
			})
		}),
	}
}

func formatDecimal(x float64) string { return strconv.FormatFloat(x, 'f', 2, 64) }

func newOrderWrite(g *generator, index int) Write {
	schema := g.Skewed(200)
	var args []string
	for i := range 5 + schema*7%36 {
		value := g.formatSkewed(1_000_000)
		if i%3 == 0 {
			value = g.pickWord(titleWords)
		}
		args = append(args, fmt.Sprintf("%s%s%d", titleWords[(schema+i)%len(titleWords)], lastNames[schema%len(lastNames)], i), value)
	}
	return Write{Command: HSET, Key: "Order#" + strconv.Itoa(index), Args: args}
}

// Unsuited returns data that defeats a layout, to measure what trying it costs.
func Unsuited() []Row {
	return []Row{
		newCollectionRow("random-set", "A set of 300k members of 40 random bytes", SADD, 300_000, func(g *generator, _ int) []string {
			return []string{g.Bytes(40)}
		}),
		newCollectionRow("random-list", "A list of 200k elements of 100 random bytes", RPUSH, 200_000, func(g *generator, _ int) []string {
			return []string{g.Bytes(100)}
		}),
		newWritesRow("random-stream", "A stream of 200k entries of 100 random bytes", 200_000, func(g *generator, _ int) Write {
			return g.newStreamWrite("random-stream", []string{"data", g.Bytes(100)})
		}),
		newCollectionRow("random-scores", "A sorted set of 300k random members, with fractional scores", ZADD, 300_000, func(g *generator, _ int) []string {
			return []string{strconv.FormatFloat(g.NormFloat64(), 'g', -1, 64), g.Bytes(8 + g.IntN(16))}
		}),
		newWritesRow("unique-names", "100k hashes of 10 fields whose names never repeat", 100_000, func(g *generator, i int) Write {
			var args []string
			for range 10 {
				args = append(args, "f"+strconv.FormatUint(g.Uint64()>>16, 36), g.formatSkewed(1_000_000))
			}
			return Write{Command: HSET, Key: "cart:" + strconv.Itoa(i), Args: args}
		}),
		newWritesRow("upper-case-keys", "200k keys that end in an upper-case UUID", 200_000, func(g *generator, _ int) Write {
			return Write{Command: SET, Key: "device:" + strings.ToUpper(g.UUID()), Args: []string{"0" + g.ID()}}
		}),
		newCollectionRow("mixed-set", "A set of 500k members of 4 to 60 bytes", SADD, 500_000, func(g *generator, _ int) []string {
			return []string{g.Bytes(4 + g.Skewed(57))}
		}),
		newCollectionRow("mixed-hash", "A hash of 300k fields of 4 to 24 bytes, with values of 0 to 60", HSET, 300_000, func(g *generator, _ int) []string {
			return []string{g.Bytes(4 + g.IntN(21)), g.Bytes(g.Skewed(61))}
		}),
		newCollectionRow("one-text-member", "A set of a million integers, and one text member added halfway", SADD, 1_000_000, func(g *generator, i int) []string {
			id := strconv.Itoa(int(g.Int32()))
			if i == g.scaleCount(1_000_000)/2 {
				return []string{"anonymous", id}
			}
			return []string{id}
		}),
	}
}

// ShortMembers returns a set, a hash and a sorted set of a million 8-byte members.
func ShortMembers() []Row {
	formatMember := func(index int) string { return fmt.Sprintf("m%07d", int64(index)*7_368_787%10_000_000) } // a permutation
	return []Row{
		newCollectionRow("short-set", "A set of a million 8-byte members", SADD, 1_000_000, func(_ *generator, i int) []string {
			return []string{formatMember(i)}
		}),
		newCollectionRow("short-hash", "A hash of a million 8-byte fields, with 1-byte values", HSET, 1_000_000, func(_ *generator, i int) []string {
			return []string{formatMember(i), "1"}
		}),
		newCollectionRow("short-zset", "A sorted set of a million 8-byte members, with integer scores", ZADD, 1_000_000, func(g *generator, i int) []string {
			return []string{strconv.Itoa(g.IntN(1_000_000)), formatMember(i)}
		}),
	}
}
