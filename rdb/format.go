package rdb

import (
	"fmt"
	"strconv"
)

// A Version is the number at the start of a file. A server reads its own version
// and lower ones.
type Version int

// The versions that can be written. Also readable are 1 to 8, 15, 16 and Valkey 9.2's 81.
const (
	Version9  Version = 9  // Redis 5 and 6
	Version10 Version = 10 // Redis 7.0
	Version11 Version = 11 // Redis 7.2, and every Valkey
	Version12 Version = 12 // Redis 7.4: adds the deadlines of fields
	Version13 Version = 13 // Redis 8.6: adds the idempotence of streams
	Version14 Version = 14 // Redis 8.8: adds arrays, and released entries
	Version17 Version = 17 // Redis 8.12: adds the deadlines of set members

	// VersionValkey9 is Version11 with the deadlines of fields. No Redis reads it.
	VersionValkey9 Version = 80
	// VersionMinium is Version17 with the deadlines of sorted-set members. No server has
	// those, so none reads it.
	VersionMinium Version = 1000
)

const (
	version15       Version = 15 // Redis 8.10: the first that may have the kinds after kindArray
	versionValkey92 Version = 81 // adds path hashes
)

// isValkey reports whether the version is Valkey's, which gives some kinds and opcodes
// another meaning.
func (v Version) isValkey() bool { return v == VersionValkey9 || v == versionValkey92 }

func (v Version) isRedis810OrLater() bool { return v >= version15 && !v.isValkey() }

func (v Version) isReadable() bool {
	return 1 <= v && v <= Version17 || v.isValkey() || v == VersionMinium
}

func (v Version) newUnreadableError() error {
	return fmt.Errorf("%w: this release reads 1 to %d, %d, %d and %d, not %d", ErrVersion, Version17, VersionValkey9, versionValkey92, VersionMinium, v)
}

// checkWritable also takes zero, which leaves the choice to the writer.
func (v Version) checkWritable() error {
	if v == 0 || Version9 <= v && v <= Version14 || v == Version17 || v == VersionValkey9 || v == VersionMinium {
		return nil
	}
	return fmt.Errorf("rdb: %w: this release writes %d to %d, %d, %d and %d, not %d",
		ErrVersion, Version9, Version14, Version17, VersionValkey9, VersionMinium, v)
}

const (
	redisMagic  = "REDIS"
	valkeyMagic = "VALKEY"
	headerSize  = len("REDIS0011")

	firstChecksummed Version = 5
)

func (v Version) formatHeader() string {
	if v == VersionValkey9 {
		return fmt.Sprintf("%s%03d", valkeyMagic, int(v))
	}
	return fmt.Sprintf("%s%04d", redisMagic, int(v))
}

// parseHeader returns false unless header is a name and a number.
func parseHeader(header []byte) (Version, bool) {
	for _, magic := range [...]string{redisMagic, valkeyMagic} {
		if len(header) == headerSize && string(header[:len(magic)]) == magic {
			n, err := strconv.ParseUint(string(header[len(magic):]), 10, 16)
			return Version(n), err == nil
		}
	}
	return 0, false
}

// A record starts with an opcode, or else with the kind of a key's value.
const (
	opBlessed       = 0xf1
	opHashTemplate  = 0xf2
	opValkeyCommand = 0xf2
	opKeyMetadata   = 0xf3
	opSlotInfo      = 0xf4
	opFunction      = 0xf5
	opPreGAFunction = 0xf6
	opModuleAux     = 0xf7
	opIdle          = 0xf8
	opFrequency     = 0xf9
	opAux           = 0xfa
	opSizeHint      = 0xfb
	opDeadline      = 0xfc
	opDeadlineSecs  = 0xfd
	opDatabase      = 0xfe
	opEnd           = 0xff

	// Only Redis Enterprise writes these hints. Each is followed by one length.
	opEnterpriseRAMLRU = 107
	opEnterpriseSlot   = 121
)

// A kind is a type in one of its layouts.
type kind byte

const (
	kindString          kind = 0
	kindList            kind = 1
	kindSet             kind = 2
	kindZSetText        kind = 3
	kindHash            kind = 4
	kindZSet            kind = 5
	kindPreGAModule     kind = 6
	kindModule          kind = 7
	kindHashZipmap      kind = 9
	kindListZiplist     kind = 10
	kindSetIntset       kind = 11
	kindZSetZiplist     kind = 12
	kindHashZiplist     kind = 13
	kindListZiplists    kind = 14
	kindStream          kind = 15
	kindHashListpack    kind = 16
	kindZSetListpack    kind = 17
	kindListListpacks   kind = 18
	kindStreamCounters  kind = 19 // each kind of stream adds to the one before
	kindSetListpack     kind = 20
	kindStreamActive    kind = 21
	kindPreGATimedHash  kind = 22
	kindValkeyTimedHash kind = 22
	kindPreGATimedPack  kind = 23
	kindValkeyPathHash  kind = 23
	kindTimedHash       kind = 24
	kindTimedPack       kind = 25
	kindStreamTokens    kind = 26
	kindStreamReleased  kind = 27
	kindArray           kind = 28

	kindHashNamesPack    kind = 29 // the field names, then the values; a payload has these
	kindHashTemplatePack kind = 30 // the ID of a template, then the values; a file has these
	kindHashNames        kind = 31
	kindHashTemplate     kind = 32
	kindRoaringBitmap    kind = 33
	kindTimedSetPack     kind = 34
	kindTimedSet         kind = 35
	kindGCRA             kind = 36 // a rate limiter, which only some builds have

	// kindTimedZSet is only in VersionMinium. It is a kindZSet, and then a kindTimedSet of the
	// members that have a deadline.
	kindTimedZSet kind = 200
)

// hasKind reports whether data of this version may have the kind. Like a server, it accepts
// the older kinds in versions before those that introduced them.
func (v Version) hasKind(k kind) bool {
	if k > kindArray {
		return k <= kindTimedSet && v.isRedis810OrLater() || k == kindTimedZSet && v == VersionMinium
	}
	return k != 8
}

// The first byte of a length, or of a string that is not stored as it is.
const (
	length14 = 0x40 // 01llllll llllllll; below it the byte is the length
	length32 = 0x80
	length64 = 0x81

	textInt8  = 0xc0
	textInt16 = 0xc1
	textInt32 = 0xc2
	textLZF   = 0xc3
)

// What a node of kindListListpacks holds.
const (
	nodePlain  = 1
	nodePacked = 2
)

const rawIDSize = 16
