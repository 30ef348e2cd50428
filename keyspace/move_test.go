package keyspace_test

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func TestMoveN_LosesNothingInAFullKeyspace(t *testing.T) {
	db := openSmallDB(t, keyspace.EvictNone)
	for i := range 500 {
		require.NoError(t, getError(db.ZSet("scores").Add(formatJob(i), float64(i))))
	}
	jobCount, longKey := fillJobList(t, db), strings.Repeat("k", smallLimit/10)

	require.ErrorIs(t, getError(db.List("todo").MoveN(object.Front, longKey, object.Back, 100, object.MoveOptions{})), keyspace.ErrFull)
	require.ErrorIs(t, getError(db.ZSet("scores").MoveN(object.Front, longKey, 100)), keyspace.ErrFull)
	require.ErrorIs(t, getError(db.ZSet("scores").MoveMembers(longKey, object.Always, formatJob(7))), keyspace.ErrFull)
	assert.Equal(t, []int{jobCount, 500}, []int{requireCount(t, db.List("todo").Len), requireCount(t, db.ZSet("scores").Len)})

	for db.Exists("todo", "scores") > 0 {
		require.NoError(t, getError(db.List("todo").MoveN(object.Front, "doing", object.Back, 100, object.MoveOptions{})))
		jobCount -= requireCount(t, db.List("doing").Len)
		db.Delete("doing")
		require.NoError(t, getError(db.ZSet("scores").MoveN(object.Front, "taken", 100)))
	}
	assert.Equal(t, []int{0, 500}, []int{jobCount, requireCount(t, db.ZSet("taken").Len)})
}

func TestMoveN_CannotExpandACompressedListWithoutBound(t *testing.T) {
	db, destinations := openSmallDB(t, keyspace.EvictNone), generateKeys(200)
	for _, key := range destinations {
		pushValues(t, db, key, "first")
	}
	fillJobList(t, db)
	for _, key := range destinations {
		if _, err := db.List("todo").MoveN(object.Front, key, object.Back, 70, object.MoveOptions{}); err != nil {
			require.ErrorIs(t, err, keyspace.ErrFull)
		}
	}
	assert.Less(t, db.Stats().Bytes, int64(smallLimitCeiling+32<<10))
}

func TestImport_ChangesNothingIfRefused(t *testing.T) {
	db := openSmallDB(t, keyspace.EvictNone)
	fieldset, err := object.NewFieldset("f")
	require.NoError(t, err)
	require.NoError(t, db.Hash("h").Import(fieldset, "old"))
	require.ErrorIs(t, db.Hash("h").Import(fieldset, strings.Repeat("v", smallLimit)), keyspace.ErrFull)
	values, err := db.Hash("h").Values()
	require.NoError(t, err)
	assert.Equal(t, []string{"old"}, values)
}

func TestImport_SharesNamesAndKeepsTheOrder(t *testing.T) {
	db := openDB(t, keyspace.Options{Seed: 1})
	fieldset, err := object.NewFieldset("surname", "age", "email")
	require.NoError(t, err)
	const keyCount = 3000
	for i := range keyCount { // the same names in the same order, imported and not
		require.NoError(t, db.Hash("imported"+strconv.Itoa(i)).Import(fieldset, "s", "7", "e"))
		require.NoError(t, getError(db.Hash("plain"+strconv.Itoa(i)).SetEach("age", "7", "email", "e", "surname", "s")))
	}
	for prefix, expected := range map[string]string{"imported": "id age email surname", "plain": "age email surname id"} {
		key := prefix + strconv.Itoa(keyCount-1)
		usage, _ := db.Key(key).Memory()
		assert.Equal(t, object.LayoutTemplate, usage.Layout, key)
		require.NoError(t, getError(db.Hash(key).Set("id", "1")))
		fields, err := db.Hash(key).Fields()
		require.NoError(t, err)
		assert.Equal(t, expected, strings.Join(fields, " "))
	}
	require.NoError(t, db.Validate())
}

func TestWaitMoveN_WaitsForTheExactCount(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		var moved, popped []string
		go func() {
			moved, _ = db.List("todo").WaitMoveN(t.Context(), object.Front, "doing", object.Back, 3, object.MoveOptions{Exactly: true})
		}()
		synctest.Wait()
		go func() {
			popped, _ = db.List("todo").WaitMoveN(t.Context(), object.Front, "other", object.Back, 3, object.MoveOptions{})
		}()
		synctest.Wait()
		pushValues(t, db, "todo", "a")
		pushValues(t, db, "todo", "b", "c")
		pushValues(t, db, "todo", "d", "e")
		synctest.Wait()
		assert.Equal(t, [][]string{{"a"}, {"b", "c", "d"}}, [][]string{popped, moved})
	})
}

func TestWaitMoveN_ServesTheWaitersOfTheDestination(t *testing.T) {
	runInBubble(t, keyspace.Options{}, func(t *testing.T, db *keyspace.DB) {
		var moved []object.Scored
		var popped object.Scored
		go func() { moved, _ = db.ZSet("due").WaitMoveN(t.Context(), object.Back, "running", 2) }()
		go func() { popped, _ = db.ZSet("running").WaitPop(t.Context(), object.Front) }()
		synctest.Wait()
		a, b, c := object.Scored{Member: "a", Score: 1}, object.Scored{Member: "b", Score: 2}, object.Scored{Member: "c", Score: 3}
		_, _, err := db.ZSet("due").AddEach(object.Always, a, b, c)
		require.NoError(t, err)
		synctest.Wait()
		assert.Equal(t, []object.Scored{c, b, b}, append(moved, popped))
	})
}

func TestSubscribe_ReportsMovesImportsAndPins(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	pushValues(t, db, "l", "a", "b")
	require.NoError(t, getError(db.ZSet("z").Add("a", 1)))
	fieldset, err := object.NewFieldset("f")
	require.NoError(t, err)
	subscription := db.NewSubscription(keyspace.EventFilter{})
	defer subscription.Close()

	require.NoError(t, getError(db.List("l").MoveN(object.Front, "m", object.Back, 3, object.MoveOptions{Exactly: true})))
	require.NoError(t, getError(db.List("l").MoveN(object.Front, "m", object.Back, 3, object.MoveOptions{})))
	require.NoError(t, getError(db.List("m").MoveN(object.Back, "m", object.Front, 2, object.MoveOptions{})))
	require.NoError(t, getError(db.ZSet("z").MoveMembers("y", object.IfPresent, "a")))
	require.NoError(t, getError(db.ZSet("z").MoveN(object.Front, "y", 1)))
	require.NoError(t, db.Hash("h").Import(fieldset, "v"))
	require.True(t, db.Key("h").Pin())
	require.True(t, db.Key("h").Pin())
	require.True(t, db.Key("h").Unpin())

	var events []string
	for event, ok, _ := subscription.TryNext(); ok; event, ok, _ = subscription.TryNext() {
		events = append(events, event.Key+" "+string(event.Op))
	}
	assert.Equal(t, "l lpop, l del, m rpush, m lpush, m rpop, z zrem, z del, y zadd, h hset, h bless, h unbless", strings.Join(events, ", "))
}
