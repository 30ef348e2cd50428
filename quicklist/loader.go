package quicklist

import (
	"fmt"
	"sync"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/compress"
	"github.com/minium/minium/internal/errs"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/listpack"
)

const (
	maxBatchBytes = 512 << 10
	// minParallelBytes is enough work to amortize waking a thread.
	minParallelBytes = 96 << 10
)

// A loader adds untrusted listpacks at the back of a list. Compressing them takes most of the
// time, so while that succeeds it does so in batches, half of each on another goroutine.
// The result does not depend on timing.
//
// Until Finish, the only other edit allowed is [List.PushBack].
type loader struct {
	list       *List
	isBatching bool
	batchStart int             // the first node whose compression is deferred
	freed      []listpack.Pack // empty, of nodes that were compressed
}

// AddPack checks a listpack and adds a copy, which is one node if it is within the limit.
func (b *loader) AddPack(data []byte) error {
	l := b.list
	pack, err := packOps.DecodeView(data)
	switch {
	case err != nil || pack.Len() == 0:
		return err
	case !l.limit.fits(pack.Size(), pack.Len()):
		return l.pushEach(&pack)
	case l.nodeList == nil && l.Len() == 0:
		l.pack = pack.Clone()
		return nil
	}
	c := l.unpack()
	if nodeCount := len(c.nodes.items()); nodeCount > 0 {
		c.edit(nodeCount-1, (*listpack.Pack).Clip)
	}
	b.compressCold(c)
	k := c.extend(back, b.copyPack(&pack))
	c.rebalance(k, k+1)
	l.repack()
	return nil
}

// Finish compresses the nodes that are still deferred.
func (b *loader) Finish() {
	if c := b.list.nodeList; c != nil && b.isBatching {
		b.compressBatch(c, len(c.nodes.items())-c.depth()-1)
	}
}

// compressCold is [nodeList.compressCold] for a node that is about to be added.
func (b *loader) compressCold(c *nodeList) {
	coldEnd := len(c.nodes.items()) - c.depth()
	if b.isBatching {
		// A batch stays a small part of the list, whose heap may be checked against a limit.
		if (coldEnd-b.batchStart)*c.limit.bytes() >= min(maxBatchBytes, c.total.heapBytes()/3) {
			b.compressBatch(c, coldEnd)
		}
	} else if freed := c.compressCold(back, c.depth()); freed.HeapBytes() > 0 {
		b.freed, b.isBatching, b.batchStart = append(b.freed[:0], freed), true, coldEnd
	}
}

// compressBatch compresses the nodes from batchStart up to end.
func (b *loader) compressBatch(c *nodeList, end int) {
	if end <= b.batchStart {
		return
	}
	nodes := c.nodes.items()[b.batchStart:end]
	results, half := make([]*compressedPack, len(nodes)), 0
	var worker sync.WaitGroup
	if len(nodes)*c.limit.bytes() >= minParallelBytes {
		half = len(nodes) / 2
	}
	ownNodes, workerNodes := nodes[half:], nodes[:half]
	if half > 0 {
		worker.Go(func() { compressEach(results, workerNodes) })
	}
	compressEach(results[half:], ownNodes)
	worker.Wait()

	b.freed = b.freed[:0]
	for i, compressed := range results {
		if compressed != nil {
			freed := nodes[i].pack
			freed.Reset()
			b.freed = append(b.freed, freed)
			c.edited.Remove(b.batchStart + i)
			c.setCompressed(b.batchStart+i, compressed)
		}
	}
	b.isBatching, b.batchStart = len(b.freed) > len(nodes)/2, end
}

// compressEach stores the compressed form of each node that needs and has one.
func compressEach(results []*compressedPack, nodes []node) {
	for i := range nodes {
		if nodes[i].compressed == nil {
			results[i] = compressPack(&nodes[i].pack, compress.SaveQuarter)
		}
	}
}

// copyPack reuses a freed listpack if that has the capacity which a copy would allocate.
func (b *loader) copyPack(pack *listpack.Pack) listpack.Pack {
	last := len(b.freed) - 1
	if last < 0 {
		return pack.Clone()
	}
	freed := b.freed[last]
	b.freed = b.freed[:last]
	if freed.HeapBytes() != alloc.Size(pack.Size()) {
		return pack.Clone()
	}
	freed.AppendRange(pack, pack.First(), pack.End())
	return freed
}

func (l *List) pushEach(pack *listpack.Pack) error {
	for elem := range pack.All() {
		if elem.Len() > MaxElementLen {
			return fmt.Errorf("an element of %d bytes is %w", elem.Len(), errs.ErrTooLarge)
		}
	}
	var buf [listpack.MaxIntLen]byte
	for elem := range pack.All() {
		l.PushBack(unsafeconv.String(elem.View(&buf)))
	}
	return nil
}
