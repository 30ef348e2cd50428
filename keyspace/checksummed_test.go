package keyspace_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A checksummed value is a run of blocks, cut to the value's size. Each block
// identifies the whole value, so that a substring can be verified too.
//
//	CRC-32 of the key (4) | version (4) | size (2) | offset (2) | checksum (4)
const checksummedBlockBytes = 16

// makeChecksummed ignores version if size is less than one block.
func makeChecksummed(key string, version uint32, size int) string {
	if size < checksummedBlockBytes {
		version = 0
	}
	identity := uint64(crc32.ChecksumIEEE([]byte(key))) | uint64(version)<<32
	value := make([]byte, size+checksummedBlockBytes)
	for offset := 0; offset < size; offset += checksummedBlockBytes {
		position := uint64(size) | uint64(offset)<<16
		checksum := (identity ^ position*0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9 >> 32
		binary.LittleEndian.PutUint64(value[offset:], identity)
		binary.LittleEndian.PutUint64(value[offset+8:], position|checksum<<32)
	}
	return string(value[:size])
}

// parseChecksummedBlock returns zeros if text is shorter than one block.
func parseChecksummedBlock(text string) (version uint32, size int) {
	if len(text) < checksummedBlockBytes {
		return 0, 0
	}
	block := []byte(text[:checksummedBlockBytes])
	return binary.LittleEndian.Uint32(block[4:]), int(binary.LittleEndian.Uint16(block[8:]))
}

// verifyChecksummed returns an error unless value is one whole value of key.
func verifyChecksummed(key, value string) error {
	if version, _ := parseChecksummedBlock(value); value != makeChecksummed(key, version, len(value)) {
		return fmt.Errorf("key %q: value of %d bytes is torn or belongs to another key: %.48x", key, len(value), value)
	}
	return nil
}

// verifyChecksummedRange verifies a read of length bytes from offset, the start of a block.
func verifyChecksummedRange(key, text string, offset, length int) error {
	version, size := parseChecksummedBlock(text)
	if len(text) < checksummedBlockBytes { // only the key's CRC is known
		if strings.HasPrefix(makeChecksummed(key, 0, 4), text[:min(len(text), 4)]) {
			return nil
		}
	} else if offset < size && text == makeChecksummed(key, version, size)[offset:min(offset+length, size)] {
		return nil
	}
	return fmt.Errorf("key %q: %d bytes from offset %d are torn or belong to another key: %.48x", key, len(text), offset, text)
}

func TestVerifyChecksummed_RejectsInvalidValues(t *testing.T) {
	first, second := makeChecksummed("k", 1, 100), makeChecksummed("k", 2, 100)
	assert.NoError(t, verifyChecksummed("k", first))
	assert.NoError(t, verifyChecksummedRange("k", first[32:], 32, 256))
	for name, value := range map[string]string{
		"torn":      first[:64] + second[64:],
		"truncated": first[:96],
		"zeroed":    string(make([]byte, 100)),
		"other key": makeChecksummed("other", 1, 100),
	} {
		assert.Error(t, verifyChecksummed("k", value), name)
		assert.Error(t, verifyChecksummedRange("k", value[32:], 32, 256), name)
	}
}
