package minium_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/dict"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/intset"
	"github.com/minium/minium/listpack"
	"github.com/minium/minium/object"
	"github.com/minium/minium/quicklist"
	"github.com/minium/minium/skiplist"
	"github.com/minium/minium/sortedset"
	"github.com/minium/minium/stream"
)

func TestPackagesPage_StatesBytesPerElement(t *testing.T) {
	testenv.SkipUnderRace(t)
	if strconv.IntSize < 64 {
		t.Skip("the figures are for 64-bit platforms")
	}
	var (
		pack    listpack.Pack
		ints    intset.Set
		table   dict.Dict
		ordered skiplist.List
		queue   quicklist.List
		ranking sortedset.Set
		events  stream.Stream
		set     object.Set
	)
	random := rand.New(rand.NewPCG(1, 2))
	for i, member := range heaptest.Members(100_000) {
		id := 1_000_000 + random.IntN(9_000_000)
		if i < 128 {
			pack.Append(member)
		}
		if i < 512 {
			ints.Add(int64(id))
		}
		table.Set(member, strconv.Itoa(id))
		ordered.Insert(member, float64(id))
		queue.PushBack(member)
		ranking.Add(member, float64(id))
		_, streamErr := events.Add(time.UnixMilli(int64(i)), "member", member, "id", strconv.Itoa(id))
		_, setErr := set.Add(member)
		require.NoError(t, errors.Join(streamErr, setErr))
	}

	page, err := os.ReadFile("docs/packages.md")
	require.NoError(t, err)
	for name, container := range map[string]interface {
		Len() int
		HeapBytes() int
	}{
		"listpack": &pack, "intset": &ints, "dict": &table, "skiplist": &ordered,
		"quicklist": &queue, "sortedset": &ranking, "stream": &events, "object": &set,
	} {
		row := regexp.MustCompile(`(?m)^\|.*\(#` + name + `\).*\| ([0-9.]+) \|$`).FindSubmatch(page)
		require.NotNil(t, row, "no row for %s", name)
		stated, err := strconv.ParseFloat(string(row[1]), 64)
		require.NoError(t, err)
		measured := float64(container.HeapBytes()) / float64(container.Len())
		t.Logf("%s: %.1f bytes for each element", name, measured)
		assert.InEpsilon(t, measured, stated, 0.1, name)
	}
}
