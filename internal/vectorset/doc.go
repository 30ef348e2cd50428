// Package vectorset holds named vectors, and finds the nearest ones by cosine through a
// hierarchical navigable small world graph (HNSW; Malkov and Yashunin, 2016).
//
// Elements are nodes, numbered from 0 without gaps, and each part of a node is a row in a
// table of its own:
//
//	codes     the quantized unit vector, padded for the distance kernels
//	ranges    its largest magnitude
//	norms     its original length
//	elements  its name and attribute
//	layer 0   │ node │ row in layer 1 │ count │ 2M links │
//	layer 1   │ node │ row in layer 2 │ count │ M links │      for one node in eight, and so on
//
// A link is a 32-bit node number, and every link is mutual, as Redis's file format requires.
// That also lets a deletion find all references to a node: it reconnects the node's
// neighbors, and renumbers the last node to fill the gap. There are no tombstones.
//
// A node that has no free link gives up its longest one, unless that may be the only path
// to a cluster or to an outlier. The same operations always build the same graph.
//
// Reads never write to a Set, so any number may run concurrently.
package vectorset
