package cacheformat

import (
	"encoding/binary"
	"iter"
	"strings"

	"github.com/minium/minium/internal/unsafeconv"
)

// A Header has what refresh and invalidation need to know about an entry. After
// [HeaderPrefix] comes a byte with a flag for each field that is not zero, and then those:
//
//	1  WrittenAt    8 big-endian bytes
//	2  Generation   8 big-endian bytes
//	4  Tags         a uvarint length, and the list
type Header struct {
	WrittenAt  int64  // in Unix milliseconds
	Generation uint64 // of the last invalidation that preceded the write
	Tags       TagList
	HasTags    bool // the tags are known, although there may be none
}

const (
	flagWrittenAt = 1 << iota
	flagGeneration
	flagTags
	flagLimit
)

// Append appends the header with its prefix, or nothing for the zero Header.
func (h *Header) Append(dst []byte) []byte {
	if *h == (Header{}) {
		return dst
	}
	dst = append(append(dst, HeaderPrefix...), 0)
	flagsIndex := len(dst) - 1
	if h.WrittenAt != 0 {
		dst[flagsIndex] |= flagWrittenAt
		dst = binary.BigEndian.AppendUint64(dst, uint64(h.WrittenAt))
	}
	if h.Generation != 0 {
		dst[flagsIndex] |= flagGeneration
		dst = binary.BigEndian.AppendUint64(dst, h.Generation)
	}
	if h.HasTags {
		dst[flagsIndex] |= flagTags
		dst = appendString(dst, string(h.Tags))
	}
	return dst
}

// CutHeader returns the header of entry, and what follows it. If there is none, or it is
// malformed, it returns the zero Header and all of entry.
func CutHeader(entry string) (h Header, rest string) {
	rest, ok := strings.CutPrefix(entry, HeaderPrefix)
	if !ok || rest == "" || rest[0] >= flagLimit {
		return Header{}, entry
	}
	flags, rest := rest[0], rest[1:]
	if flags&flagWrittenAt != 0 {
		var writtenAt uint64
		writtenAt, rest, ok = cutUint64(rest)
		h.WrittenAt = int64(writtenAt)
	}
	if ok && flags&flagGeneration != 0 {
		h.Generation, rest, ok = cutUint64(rest)
	}
	if ok && flags&flagTags != 0 {
		var tags string
		tags, rest, ok = cutString(rest)
		h.Tags, h.HasTags = TagList(tags), true
	}
	if !ok {
		return Header{}, entry
	}
	return h, rest
}

// A TagList has each tag as a uvarint length and its bytes.
type TagList string

// NewTagList encodes tags.
func NewTagList(tags []string) TagList {
	var list []byte
	for _, tag := range tags {
		list = appendString(list, tag)
	}
	return TagList(unsafeconv.String(list))
}

// All yields the tags.
func (list TagList) All() iter.Seq[string] {
	return func(yield func(string) bool) {
		for tag, rest, ok := cutString(string(list)); ok && yield(tag); {
			tag, rest, ok = cutString(rest)
		}
	}
}

// Contains reports whether the list has tag.
func (list TagList) Contains(tag string) bool {
	for other := range list.All() {
		if other == tag {
			return true
		}
	}
	return false
}

func appendString(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func cutString(data string) (text, rest string, ok bool) {
	length, size := binary.Uvarint(unsafeconv.Bytes(data[:min(len(data), binary.MaxVarintLen64)]))
	if size <= 0 || length > uint64(len(data)-size) {
		return "", "", false
	}
	return data[size:][:length], data[size:][length:], true
}

func cutUint64(data string) (_ uint64, rest string, ok bool) {
	if len(data) < 8 {
		return 0, "", false
	}
	return binary.BigEndian.Uint64(unsafeconv.Bytes(data[:8])), data[8:], true
}
