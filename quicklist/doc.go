// Package quicklist is a list of strings kept in listpacks of a few kibibytes.
//
// A short list is packed: it is one listpack and nothing else. When it outgrows its [Limit]
// it becomes a sequence of such packs, called nodes, and it is packed again when one node
// is left at half of the limit. These are Redis's listpack and quicklist encodings.
//
//	firsts    -2          0             4             8
//	nodes   [ . . a b ] [ c d e f ]   [ g h i j ]   [ k . . . ]
//
// Redis links its nodes and walks the links to reach an index. Here the nodes
// are stored in an array, beside a running index for each one's first element,
// so an index is a binary search and a walk of at most half a node. The running
// indexes have no fixed origin: a push or a pop changes one of them at most.
//
// # Costs
//
// Pushes and pops take amortized constant time, since the end nodes keep free capacity
// on the outer side. An edit in the middle moves part of one node and renumbers up to
// half of the nodes. Neighbours merge when together they fill no more than three
// quarters of a node. An element too big for a node gets a node of its own.
//
// # Compression
//
// Nodes away from the ends are compressed if that saves a quarter of their memory; see
// [List.SetCompressDepth]. That costs one encode for each node that pushes fill, and one
// decode for each that pops reach. A read of a compressed node decodes it into pooled
// scratch memory, where the next read usually finds it; [List.At] decodes only half, and a
// search skips most nodes of large elements. A scattered [List.Set] decodes and encodes half
// of its node. Any other edit decompresses its node, and the eight nodes edited last stay
// uncompressed.
//
// # Ownership
//
// Values are copied in, and must not be views of the list that they go into.
// Results are copies too, unless the method's name says View: a [listpack.Elem] is
// valid until the next edit. The body of a loop over a list must not edit it. Reads
// never write, so any number may run at once; an edit needs exclusive access.
package quicklist
