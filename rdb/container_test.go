package rdb_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/rdb"
)

const lz4Container, zstdContainer = "VCS\x01\x01\x00\x01", "VCS\x01\x02\x00\x01"

func compressLZ4(content []byte, options ...lz4.Option) []byte {
	file := bytes.NewBufferString(lz4Container)
	w := lz4.NewWriter(file)
	mustSucceed(w.Apply(append(options, lz4.BlockSizeOption(lz4.Block64Kb))...))
	must(w.Write(content))
	mustSucceed(w.Close())
	return file.Bytes()
}

func compressZstd(content []byte, options ...zstd.EOption) []byte {
	file := bytes.NewBufferString(zstdContainer)
	w := must(zstd.NewWriter(file, append(options, zstd.WithWindowSize(128<<10), zstd.WithEncoderConcurrency(1))...))
	must(w.Write(content))
	mustSucceed(w.Close())
	return file.Bytes()
}

// saveAsValkey returns the content of a compressed file, whose checksum is zero.
func saveAsValkey(tb testing.TB, db *keyspace.DB) []byte {
	content := saveToBytes(tb, db, rdb.VersionValkey9)
	copy(content, valkey92)
	clear(content[len(content)-8:])
	return content
}

func TestLoad_ReadsCompressedFiles(t *testing.T) {
	db := newStringsDB(3000)
	must(db.Bitmap("zeros").Set(4<<20, true))
	content, expected := saveAsValkey(t, db), dumpContents(t, db)
	for name, file := range map[string][]byte{
		"LZ4":                    compressLZ4(content),
		"LZ4 with all fields":    compressLZ4(content, lz4.BlockChecksumOption(true), lz4.SizeOption(uint64(len(content)))),
		"LZ4 without a checksum": compressLZ4(content, lz4.ChecksumOption(false)),
		"Zstandard":              compressZstd(content),
		"Zstandard, no checksum": compressZstd(content, zstd.WithEncoderCRC(false)),
		"LZ4 and a newline":      append(compressLZ4(content), '\n'),
		"Zstandard and padding":  append(compressZstd(content), make([]byte, 5000)...),
	} {
		var progress rdb.Progress
		source := iotest.HalfReader(bytes.NewReader(file))
		loaded, report, err := rdb.Load(t.Context(), source, rdb.LoadOptions{Progress: func(p rdb.Progress) { progress = p }})
		require.NoError(t, err, name)
		require.True(t, expected == dumpContents(t, loaded), name)
		assert.Equal(t, []int64{81, int64(len(file)), int64(len(file))}, []int64{int64(report.Version), report.Bytes, progress.Bytes}, name)
	}
}

func TestLoad_DetectsCorruptCompressedFiles(t *testing.T) {
	db := newStringsDB(10)
	content, expected := saveAsValkey(t, db), dumpContents(t, db)
	for _, file := range [][]byte{compressLZ4(content), compressZstd(content)} {
		for i := len("VCS"); i < len(file); i++ {
			_, _, err := loadFromBytes(t, file[:i], rdb.LoadOptions{})
			require.ErrorIs(t, err, io.ErrUnexpectedEOF, i)

			damaged := bytes.Clone(file)
			damaged[i] ^= 1 << (i % 8)
			if loaded, _, err := loadFromBytes(t, damaged, rdb.LoadOptions{}); err == nil {
				require.Equal(t, expected, dumpContents(t, loaded), "a frame has unused bits, but byte %d matters", i)
			}
		}
		damaged := bytes.Clone(file)
		damaged[len(file)-1]++
		_, _, err := loadFromBytes(t, damaged, rdb.LoadOptions{})
		require.ErrorIs(t, err, rdb.ErrChecksum)
		_, _, err = loadFromBytes(t, slices.Concat(file, file[len(lz4Container):]), rdb.LoadOptions{})
		require.ErrorContains(t, err, "more bytes follow")

		broken := errors.New("input/output error")
		_, _, err = rdb.Load(t.Context(), io.MultiReader(bytes.NewReader(file[:40]), iotest.ErrReader(broken)), rdb.LoadOptions{})
		require.ErrorIs(t, err, broken)
		require.NotErrorIs(t, err, rdb.ErrCorrupt)
	}
}

func TestLoad_RefusesOtherContainers(t *testing.T) {
	for file, expected := range map[string]error{
		"VCS\x02\x01\x00\x01": rdb.ErrVersion,
		"VCS\x01\x03\x00\x01": rdb.ErrVersion,
		"VCS\x01\x01\x01\x01": rdb.ErrVersion,
		"VCS\x01\x01\x00\x02": rdb.ErrNotRDB,
		string(compressLZ4(compressLZ4(buildFile(valkey92)))):        rdb.ErrNotRDB,
		lz4Container + strings.Repeat("\x02\x21\x4c\x18", 100):       rdb.ErrCorrupt,     // legacy frames
		zstdContainer + "\x50\x2a\x4d\x18" + encodeUint64(0):         rdb.ErrCorrupt,     // a skippable frame
		zstdContainer + "\x28\xb5\x2f\xfd\x00\x98" + encodeUint64(0): rdb.ErrUnsupported, // a window of 512 MiB
		zstdContainer + "\x28\xb5\x2f\xfd\xe0" + encodeUint64(1<<40): rdb.ErrUnsupported, // one segment of 1 TiB
	} {
		assert.Less(t, testenv.MeasureAllocatedBytes(func() {
			_, _, err := loadFromBytes(t, []byte(file), rdb.LoadOptions{})
			require.ErrorIs(t, err, expected, "%.30q", file)
		}), int64(3<<20))
	}
}

func TestLoad_StopsInAFrameOfEmptyBlocks(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	file := append([]byte(zstdContainer+"\x28\xb5\x2f\xfd\x00\x00"), make([]byte, 1<<20)...)
	_, _, err := rdb.Load(ctx, bytes.NewReader(file), rdb.LoadOptions{Progress: func(p rdb.Progress) {
		if p.Bytes > 100 {
			cancel()
		}
	}})
	require.ErrorIs(t, err, context.Canceled)
}

func FuzzLoadCompressed(f *testing.F) {
	for _, content := range [][]byte{buildFile(valkey92), saveAsValkey(f, newSampleDB(rdb.Version12))} {
		f.Add(compressLZ4(content, lz4.ChecksumOption(false)))
		f.Add(compressLZ4(content, lz4.BlockChecksumOption(true)))
		f.Add(compressZstd(content, zstd.WithEncoderCRC(false)))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if db, _, err := loadFromBytes(t, file, rdb.LoadOptions{MaxExpansion: 1 << 20}); err == nil {
			require.NoError(t, db.Validate())
		} else {
			require.ErrorAs(t, err, new(*rdb.Error))
		}
	})
}
