// Package inline names the formats in which a small value of package object is one
// byte slice. A container can store millions of those with no pointer or header each,
// and use them through package inlineview.
//
// The formats may change from release to release: never write one to a file.
package inline

// Size limits, in bytes.
const (
	// MaxEmbstrSize is the length up to which a String may be embstr, and up to which
	// its Get copies it.
	MaxEmbstrSize = 500
	// MaxStringSize is the length of the longest inline String.
	MaxStringSize = 8 << 10
	// MaxCollectionSize is the size of the largest inline collection.
	MaxCollectionSize = 1 << 10
)

// A Format identifies the encoding of an inline value.
type Format uint8

// The formats.
const (
	FormatString       Format = iota // the text
	FormatTimedHash                  // a listpack of field, value and deadline
	FormatTimedSet                   // a listpack of member and deadline
	FormatTimedZSet                  // a listpack of member and score, which may include a deadline
	FormatHash                       // a listpack of field and value
	FormatSortedHash                 // a FormatHash whose fields stay sorted
	FormatList                       // a listpack of elements
	FormatIntset                     // a set's intset
	FormatSet                        // a listpack of members
	FormatZSet                       // a listpack of member and score
	FormatJSON                       // a flat document of package jsontree
	FormatTemplateHash               // a body of package template

	// FormatCount is one more than the highest Format.
	FormatCount
)

// IsTimed reports whether the elements of a value in this format may have deadlines.
func (f Format) IsTimed() bool { return FormatTimedHash <= f && f <= FormatTimedZSet }

// IsUntimedHash reports whether the bytes are a listpack of field and value.
func (f Format) IsUntimedHash() bool { return f == FormatHash || f == FormatSortedHash }
