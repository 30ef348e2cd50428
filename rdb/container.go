package rdb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Valkey 9.2 can compress a whole file, which is then one frame of LZ4 or Zstandard:
//
//	"VCS" | 01      | 01 or 02 | 00       | 01   | frame
//	magic | version | codec    | reserved | kind |
const (
	containerMagic      = "VCS"
	containerHeaderSize = len(containerMagic) + 4
	containerVersion    = 1

	codecLZ4  = 1
	codecZstd = 2

	containsSnapshot = 1
)

// maxZstdWindow is the window that every Zstandard decoder is expected to support. The
// decoder allocates it whole.
const maxZstdWindow = 8 << 20

// openContainer makes the input, which is at a container's header, continue with the
// decompressed bytes from offset zero.
func (in *input) openContainer() {
	header := in.readFixed(containerHeaderSize)[len(containerMagic):]
	version, codec, reserved, contents := header[0], header[1], header[2], header[3]
	switch {
	case version != containerVersion || reserved != 0:
		in.fail(fmt.Errorf("%w: a compressed file has version %d and flags %#02x; this release reads version %d with no flags",
			ErrVersion, version, reserved, containerVersion))
	case codec != codecLZ4 && codec != codecZstd:
		in.fail(fmt.Errorf("%w: a compressed file has codec %d; this release reads %d (LZ4) and %d (Zstandard)", ErrVersion, codec, codecLZ4, codecZstd))
	case contents != containsSnapshot:
		in.fail(fmt.Errorf("%w: it is a compressed stream of kind %d, and a snapshot has kind %d", ErrNotRDB, contents, containsSnapshot))
	}
	if !in.ok() {
		return
	}
	f := &frame{input: input{src: in.src, buf: in.buf, pos: in.pos, base: in.base, beforeRead: func() error { return in.beforeRead() }}}
	var content io.Reader
	if codec == codecLZ4 {
		content = f.openLZ4()
	} else {
		content = f.openZstd()
	}
	in.sum.Reset()
	in.src, in.buf, in.pos, in.base = &decompressor{content, f, in}, nil, 0, 0
	in.container = &f.input
	in.fail(f.getError())
}

// A frame passes exactly one frame to a library. Otherwise a library would parse what
// follows as further frames, of any variant that it knows.
type frame struct {
	input
	// measureBlock returns the size of the next block, which for the last includes the
	// frame's checksum.
	measureBlock func() (size int64, isLast bool)
	unreadBytes  int64 // of the header or the current block
	isLastBlock  bool
}

func (f *frame) getError() error {
	if f.ok() {
		return nil
	}
	return f.firstError.Err
}

// peek is [input.readFixed], and leaves the bytes unread.
func (f *frame) peek(size int) []byte {
	b := f.readFixed(size)
	if f.ok() {
		f.pos -= size
	}
	return b
}

func (f *frame) Read(dst []byte) (int, error) {
	if f.unreadBytes == 0 && !f.isLastBlock {
		f.unreadBytes, f.isLastBlock = f.measureBlock()
	}
	if f.unreadBytes == 0 {
		f.skipPadding()
		if f.ok() {
			return 0, io.EOF
		}
	}
	n := copy(dst, f.readBytes(int(min(int64(len(dst)), f.unreadBytes, firstBufferSize))))
	f.unreadBytes -= int64(n)
	return n, f.getError()
}

func (f *frame) openLZ4() io.Reader {
	const (
		magic         = 0x184d2204
		minHeaderSize = 7
		wordSize      = 4
		isStored      = 1 << 31 // in a block's size

		hasContentChecksum, hasContentSize, hasBlockChecksums = 1 << 2, 1 << 3, 1 << 4
	)
	header := f.peek(minHeaderSize)
	if actual := binary.LittleEndian.Uint32(header); actual != magic {
		f.fail(newCorruptError("an LZ4 frame starts with %#08x, not %#08x", actual, magic))
	}
	flags := header[wordSize]
	getSizeIf := func(flag byte, size int64) int64 {
		if flags&flag == 0 {
			return 0
		}
		return size
	}
	f.unreadBytes = minHeaderSize + getSizeIf(hasContentSize, 2*wordSize)
	f.measureBlock = func() (int64, bool) {
		word := binary.LittleEndian.Uint32(f.peek(wordSize))
		if word == 0 {
			return wordSize + getSizeIf(hasContentChecksum, wordSize), true
		}
		return wordSize + int64(word&^isStored) + getSizeIf(hasBlockChecksums, wordSize), false
	}
	return lz4.NewReader(f)
}

func (f *frame) openZstd() io.Reader {
	const (
		blockHeaderSize, frameChecksumSize = 3, 4
		runLengthBlock                     = 1 // which has one byte, whatever its size
	)
	var header zstd.Header
	f.canRead(zstd.HeaderMaxSize)
	err := header.Decode(f.buf[f.pos:])
	if header.SingleSegment {
		header.WindowSize = header.FrameContentSize
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		f.fail(errTruncated)
	case err != nil:
		f.fail(newCorruptError("the header of a Zstandard frame: %w", err))
	case header.Skippable:
		f.fail(newCorruptError("a Zstandard frame is skippable, and so has no content"))
	case header.WindowSize > maxZstdWindow:
		f.fail(fmt.Errorf("%w: a Zstandard window of %d bytes is past the limit of %d; decompress the file from byte %d on first",
			ErrUnsupported, header.WindowSize, maxZstdWindow, containerHeaderSize))
	}
	f.unreadBytes = int64(header.HeaderSize)
	f.measureBlock = func() (int64, bool) {
		b := f.peek(blockHeaderSize)
		word := int64(b[0]) | int64(b[1])<<8 | int64(b[2])<<16
		size, blockType, isLast := word>>3, word>>1&3, word&1 != 0
		if blockType == runLengthBlock {
			size = 1
		}
		if isLast && header.HasCheckSum {
			size += frameChecksumSize
		}
		return blockHeaderSize + size, isLast
	}
	// With a concurrency of one it starts no goroutine, and needs no Close.
	decoder, err := zstd.NewReader(f, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	f.fail(err)
	return decoder
}

// A decompressor reads a frame's content for an input, and translates the library's errors.
type decompressor struct {
	content io.Reader
	frame   *frame
	input   *input
}

func (d *decompressor) Read(dst []byte) (int, error) {
	n, err := d.content.Read(dst)
	switch {
	case !d.input.addExpansion(int64(n)):
		return 0, d.input.firstError.Err
	case !d.frame.ok():
		return 0, d.frame.getError()
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	case errors.Is(err, zstd.ErrCRCMismatch), errors.Is(err, lz4.ErrInvalidBlockChecksum), errors.Is(err, lz4.ErrInvalidFrameChecksum):
		return 0, fmt.Errorf("%w: %w", ErrChecksum, err)
	}
	return 0, newCorruptError("the compressed frame: %w", err)
}
