package dict

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/minium/minium/internal/heaptest"
)

func BenchmarkDict(b *testing.B) {
	for _, n := range []int{1000, 1_000_000} {
		members := heaptest.Members(n)
		d, m := new(Dict), map[string]string{}
		for _, member := range members {
			d.Set(member, "1")
			m[strings.Clone(member)] = "1"
		}
		probes := make([]string, 1<<20)
		for i := range probes {
			probes[i] = strings.Clone(members[rand.IntN(n)])
		}
		run := func(name string, keysPerCall int, call func(first int) (found bool)) {
			b.Run(name+"/"+strconv.Itoa(n), func(b *testing.B) {
				for i := 0; i < b.N; i += keysPerCall {
					if !call(i & (len(probes) - 1)) {
						b.Fatal("missing")
					}
				}
			})
		}
		run("Get", 1, func(i int) bool { _, ok := d.Get(probes[i]); return ok })
		run("MapGet", 1, func(i int) bool { _, ok := m[probes[i]]; return ok })
		run("GetEach", 64, func(i int) (ok bool) {
			d.GetEach(probes[i:i+64], func(int, []byte) { ok = true })
			return ok
		})
		run("Set", n, func(int) bool {
			var d Dict
			for _, member := range members {
				d.Set(member, "1")
			}
			return d.Len() == n
		})
	}
}
