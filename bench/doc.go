// Package bench times minium beside plain Go: a map, with google/btree where
// order is needed. Peers that users need not download are in the module
// bench/peers.
//
//	go test -bench . ./bench
//
// Each row reports minium's time for one operation (ns/op), the peer's (peer-ns/op)
// and the peer's divided by minium's (speedup). The peer does the same job: it takes
// a lock when minium does, and copies what it stores. With -short, a large collection
// has 20,000 elements and not a million.
package bench
