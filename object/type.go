package object

import (
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/stream"
)

// A Type is a kind of value. Its name is the reply to TYPE.
type Type uint8

// The types. TypeNone is that of a missing key.
const (
	TypeNone Type = iota
	TypeString
	TypeHash
	TypeList
	TypeSet
	TypeZSet
	TypeStream
	TypeArray
	TypeVectorSet
	TypeTimeSeries
	TypeJSON

	// TypeCount is one more than the highest Type.
	TypeCount = iota
)

// A typeInfo has all that a container needs to know about a type.
type typeInfo struct {
	name   string
	create func(*Factory) Value
	// binaryTag identifies the type in the binary format, and never changes.
	binaryTag byte
	// maxInlineSize is the size of the largest inline value, or zero if the type is never
	// inline. Otherwise zero bytes in emptyFormat are an empty value.
	maxInlineSize int
	emptyFormat   inline.Format
	// existsWhenEmpty says that a value of length zero is still a key.
	existsWhenEmpty bool
}

// types is the one table of types. Tests in the packages above iterate over it, so a
// new row fails until the keyspace, the snapshots and the server all support it.
var types = [TypeCount]typeInfo{
	TypeNone: {name: "none"},
	TypeString: {
		name: "string", binaryTag: 's', create: func(f *Factory) Value { return &String{factory: f} },
		maxInlineSize: inline.MaxStringSize, emptyFormat: inline.FormatString, existsWhenEmpty: true,
	},
	TypeHash: {
		name: "hash", binaryTag: 'h', create: func(f *Factory) Value { return &Hash{factory: f} },
		maxInlineSize: inline.MaxCollectionSize, emptyFormat: inline.FormatHash,
	},
	TypeList: {
		name: "list", binaryTag: 'l', create: func(f *Factory) Value { return f.newList() },
		maxInlineSize: inline.MaxCollectionSize, emptyFormat: inline.FormatList,
	},
	TypeSet: {
		name: "set", binaryTag: 'e', create: func(f *Factory) Value { return &Set{factory: f} },
		maxInlineSize: inline.MaxCollectionSize, emptyFormat: inline.FormatIntset,
	},
	TypeZSet: {
		name: "zset", binaryTag: 'z', create: func(f *Factory) Value { return &ZSet{factory: f} },
		maxInlineSize: inline.MaxCollectionSize, emptyFormat: inline.FormatZSet,
	},
	TypeStream: {
		name: "stream", binaryTag: 'x', create: func(f *Factory) Value { return f.adoptStream(new(stream.Stream)) },
		existsWhenEmpty: true,
	},
	TypeArray:     {name: "array", binaryTag: 'a', create: func(*Factory) Value { return NewArray() }},
	TypeVectorSet: {name: "vectorset", binaryTag: 'v', create: func(f *Factory) Value { return &VectorSet{factory: f} }},
	TypeTimeSeries: {
		name: "TSDB-TYPE", binaryTag: 't', create: func(*Factory) Value { return new(TimeSeries) },
		existsWhenEmpty: true,
	},
	TypeJSON: {
		name: "ReJSON-RL", binaryTag: 'j', create: func(*Factory) Value { return new(JSON) },
		maxInlineSize: inline.MaxStringSize, emptyFormat: inline.FormatJSON,
	},
}

func (t Type) String() string {
	if t >= TypeCount {
		return "unknown"
	}
	return types[t].name
}

// MarshalText returns the type's name, so that it reads well in JSON.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// isEmptyCollection reports whether v has no element and is of a type whose key is
// then deleted. That is every type but a string and a stream.
func isEmptyCollection(v Value) bool { return v.Len() == 0 && !types[v.Type()].existsWhenEmpty }
