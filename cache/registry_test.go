package cache_test

import (
	"fmt"
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func TestNew_RefusesAnOverlappingPrefix(t *testing.T) {
	db := newDB(t, keyspace.Options{})
	first := newCache(t, db, loadKeyAsValue, cache.Options[string]{Prefix: "user:"})
	for _, prefix := range []string{"user:", "", "user", "user:age:"} {
		_, err := cache.New(db, newConstantLoader(1), cache.Options[int]{Prefix: prefix})
		assert.ErrorIs(t, err, object.ErrArgument)
		assert.ErrorContains(t, err, fmt.Sprintf("Prefix %q for int", prefix))
		assert.ErrorContains(t, err, `Prefix "user:" of another cache of this DB, for string`)
	}
	for _, options := range []cache.Options[string]{{Prefix: "user:name:"}, {Prefix: "user:", Codec: cache.JSON[string]{}}} {
		_, err := cache.New(db, loadKeyAsValue, options)
		assert.ErrorIs(t, err, object.ErrArgument)
	}
	newCache(t, db, loadKeyAsValue, cache.Options[string]{Prefix: "user:"})
	newCache(t, db, newConstantLoader(1), cache.Options[int]{Prefix: "users:"})
	newCache(t, newDB(t, keyspace.Options{}), newConstantLoader(1), cache.Options[int]{Prefix: "user:"})
	runtime.KeepAlive(first)
}

func TestNew_ReusesThePrefixOfAnUnreachableCache(t *testing.T) {
	db := newDB(t, keyspace.Options{})
	newCache(t, db, loadKeyAsValue, cache.Options[string]{})
	assert.Equal(t, 1, mustGet(t, newCache(t, db, newConstantLoader(1), cache.Options[int]{}), "k"))
}

func TestNew_DoesNotKeepADBAlive(t *testing.T) {
	var c *cache.Cache[string]
	db := newDB(t, keyspace.Options{OnRemove: func(key string, _ keyspace.Reason) { _ = c.Delete(key) }})
	c = newCache(t, db, loadKeyAsValue, cache.Options[string]{})
	pointer := weak.Make(db)
	runtime.GC()
	assert.Nil(t, pointer.Value())
}
