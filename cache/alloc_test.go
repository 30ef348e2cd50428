//go:build !race && !purego

package cache_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
)

func TestCache_AllocatesOnlyInTheCodec(t *testing.T) {
	db, key, ctx := newDB(t, keyspace.Options{}), strings.Repeat("k", 60), t.Context()
	for _, sliding := range []bool{false, true} {
		texts := newCache(t, db, loadKeyAsValue, cache.Options[string]{Prefix: "text:", Sliding: sliding, Jitter: 0.1})
		points := newCache(t, db, newConstantLoader(point{1, 2}), cache.Options[point]{Prefix: "point:", Sliding: sliding, Codec: pointCodec{}})
		assert.EqualValues(t, 1, testenv.CountAllocs(100, func() { _, _, _ = texts.Get(ctx, key) }))
		assert.Zero(t, testenv.CountAllocs(100, func() { _, _, _ = points.Get(ctx, key) }))
		assert.Zero(t, testenv.CountAllocs(100, func() { _ = texts.Set(key, "value") }))
	}
}

func TestGet_DoesNotCopyALargeString(t *testing.T) {
	db, value, ctx := newDB(t, keyspace.Options{}), strings.Repeat("v", 9000), t.Context()
	for _, sliding := range []bool{false, true} {
		pages := newCache(t, db, newConstantLoader(value), cache.Options[string]{Sliding: sliding})
		assert.Zero(t, testenv.CountAllocs(100, func() { _, _, _ = pages.Get(ctx, "key") }))
	}
}

func TestGet_AllocatesOneCopyForAnIntegerKeyWithRefreshAndTags(t *testing.T) {
	c, ctx := newKeyed(t, newDB(t, keyspace.Options{}), cache.KeyedOptions[int64, string]{
		Prefix: "p:", RefreshAfter: time.Hour, TTL: 2 * time.Hour,
		Tags: func(int64, string) []string { return []string{"tag"} },
		Load: func(context.Context, int64) (string, bool, error) { return "value", true, nil },
	}), t.Context()
	assert.EqualValues(t, 1, testenv.CountAllocs(100, func() { _, _, _ = c.Get(ctx, 123_456_789) }))
}
