// Package differential runs the same commands on minium and on a live Redis
// 8.8.0, and fails on any reply that differs. It holds only tests.
//
//	MINIUM_REDIS=/path/to/redis-server go test -v -commands 1000000 -seed 7
//
// A run is a series of scenarios, each from an empty keyspace, with minium's layouts
// on, off or at the edges of their thresholds:
//
//  1. A generator draws a few hundred steps from the grammar in COMMAND DOCS,
//     and mutates some. Every command that both servers have is included.
//  2. The steps become a script, with probes around those that choose at random,
//     and with reads of the whole keyspace at the end.
//  3. Redis runs the script as one pipeline, with a TIME before each command.
//     Then minium runs it with its clock set to those times, so that time to
//     live, idle time and generated IDs can be compared exactly.
//  4. Each server's replies are made canonical: what Redis leaves unspecified is
//     sorted, or checked for validity.
//  5. What still differs must match a knownDifference, one for each row of
//     docs/differences.md. Otherwise the scenario is shrunk, and printed as a
//     transcript for resp/testdata.
package differential
