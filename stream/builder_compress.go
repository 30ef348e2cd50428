package stream

import (
	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/compress"
)

// compressBatchBytes is enough work to amortize waking a thread. At most two batches
// are uncompressed at a time.
const compressBatchBytes = 128 << 10

// A batchCompressor compresses the blocks of a stream that is being built. That costs as
// much as converting them, so one batch is encoded on another goroutine while the next is
// converted. The result does not depend on timing.
type batchCompressor struct {
	queued, running []compressJob
	queuedBytes     int
	done            chan struct{} // nil unless a batch is running
	freeBuffers     [][]byte      // of blocks that were compressed
}

type compressJob struct {
	block      *block
	compressed []byte // nil if the block stays uncompressed
}

// appendBlock makes a copy of b the tail of s, and queues the block that this moves past the depth.
func (c *batchCompressor) appendBlock(s *Stream, b block) {
	b.data = append(c.takeBuffer(len(b.data)), b.data...)
	s.sealTail()
	cold := s.findColdBlock()
	s.setTail(&b)
	if cold == nil {
		return
	}
	c.queued = append(c.queued, compressJob{block: cold})
	c.queuedBytes += len(cold.data)
	if c.queuedBytes >= compressBatchBytes {
		c.startBatch(s)
	}
}

// takeBuffer returns an empty buffer of at least size bytes.
func (c *batchCompressor) takeBuffer(size int) []byte {
	last := len(c.freeBuffers) - 1
	if last < 0 {
		return alloc.Bytes(size)
	}
	freed := c.freeBuffers[last]
	c.freeBuffers[last], c.freeBuffers = nil, c.freeBuffers[:last]
	return reuseBuffer(freed, size)
}

// startBatch waits for the previous batch only after it has started the queued one, so
// that the caller's core is not idle meanwhile.
func (c *batchCompressor) startBatch(s *Stream) {
	jobs, done := c.queued, make(chan struct{})
	go func() {
		defer close(done)
		encodeJobs(jobs)
	}()
	c.waitForBatch(s)
	c.queued, c.running, c.queuedBytes, c.done = c.running, jobs, 0, done
}

func (c *batchCompressor) waitForBatch(s *Stream) {
	if c.done != nil {
		<-c.done
		c.running, c.done = c.applyJobs(s, c.running), nil
	}
}

// finish compresses all queued blocks.
func (c *batchCompressor) finish(s *Stream) {
	encodeJobs(c.queued)
	c.waitForBatch(s)
	c.queued, c.queuedBytes = c.applyJobs(s, c.queued), 0
}

// encodeJobs only reads the blocks, so the builder may read them meanwhile.
func encodeJobs(jobs []compressJob) {
	var backoff compress.Backoff
	for i := range jobs {
		job := &jobs[i]
		backoff.Try(func() bool {
			job.compressed = job.block.encode(compress.SaveQuarter)
			return job.compressed != nil
		})
	}
}

// applyJobs stores the results in their blocks, and returns jobs emptied.
func (c *batchCompressor) applyJobs(s *Stream, jobs []compressJob) []compressJob {
	for _, job := range jobs {
		if job.compressed == nil {
			s.clipBlock(job.block)
			continue
		}
		c.freeBuffers = append(c.freeBuffers, job.block.data)
		s.setCompressed(job.block, job.compressed)
	}
	clear(jobs)
	return jobs[:0]
}
