package keyspace_test

import (
	"fmt"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func ExampleArray() {
	db, _ := keyspace.New(keyspace.Options{})
	readings := db.Array("readings")
	_, _ = readings.Set(1_700_000_000, "20.5", "21", "offline")
	_, _ = readings.Set(1_800_000_000, "19.25")
	fmt.Println(readings.Len())
	fmt.Println(readings.Sum(0, object.MaxIndex))
	fmt.Println(readings.Search(0, object.MaxIndex, object.ArraySearch{Patterns: []object.Pattern{object.Glob("off*")}}))
	// Output:
	// 4 <nil>
	// 60.75 true <nil>
	// [{1700000002 offline}] <nil>
}

func ExampleArray_Ring() {
	db, _ := keyspace.New(keyspace.Options{})
	_, _ = db.Array("log").Ring(3, "a", "b", "c", "d")
	fmt.Println(db.Array("log").Last(10))
	// Output: [{b true} {c true} {d true}] <nil>
}

func ExampleBitmap() {
	db, _ := keyspace.New(keyspace.Options{})
	for day, users := range map[string][]int64{"monday": {7, 42, 1000}, "tuesday": {42, 1000, 5000}} {
		for _, user := range users {
			_, _ = db.Bitmap(day).Set(user, true)
		}
	}
	both := db.Bitmap("both")
	_, _ = both.Store(object.BitAnd, "monday", "tuesday")
	fmt.Println(both.Count(object.BitRange{}))
	fmt.Println(both.Index(true, object.BitRange{}))
	// Output:
	// 2 <nil>
	// 42 true <nil>
}

func ExampleBitmap_Apply() {
	db, _ := keyspace.New(keyspace.Options{})
	counter := object.Unsigned(4, 100).OnOverflow(object.Saturate)
	fmt.Println(db.Bitmap("counters").Apply(counter.IncrBy(9), counter.IncrBy(9)))
	// Output: [{9 true} {15 true}] <nil>
}

func ExampleHyperLogLog() {
	db, _ := keyspace.New(keyspace.Options{})
	_, _ = db.HyperLogLog("monday").Add("ann", "bob", "ann")
	_, _ = db.HyperLogLog("tuesday").Add("bob", "cy")
	fmt.Println(db.HyperLogLog("monday").Count())
	fmt.Println(db.HyperLogLog("monday").Count("tuesday"))
	// Output:
	// 2 <nil>
	// 3 <nil>
}

func ExampleBloom() {
	db, _ := keyspace.New(keyspace.Options{})
	seen := db.Bloom("seen")
	_ = seen.Reserve(object.BloomOptions{ErrorRate: 0.001, Capacity: 10_000})
	_, _ = seen.Add("/index.html")
	fmt.Println(seen.HasEach("/index.html", "/about.html"))
	// Output: [true false] <nil>
}

func ExampleGeo() {
	db, _ := keyspace.New(keyspace.Options{})
	towns := db.Geo("towns")
	_, _ = towns.Add("Suva", object.Point{Longitude: 178.44, Latitude: -18.14})
	_, _ = towns.Add("Nuku'alofa", object.Point{Longitude: -175.2, Latitude: -21.14})
	_, _ = towns.Add("Auckland", object.Point{Longitude: 174.76, Latitude: -36.85})
	found, _ := towns.Search(object.AroundMember("Suva").Within(1000 * object.Kilometer).Nearest())
	for _, near := range found {
		fmt.Printf("%s %.0f km\n", near.Member, near.Distance.In(object.Kilometer))
	}
	// Output:
	// Suva 0 km
	// Nuku'alofa 745 km
}
