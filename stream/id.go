package stream

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// An ID names an entry and orders it among the others. The zero ID comes before
// every entry.
type ID struct {
	Ms  uint64 // Unix milliseconds, if the stream chose the ID
	Seq uint64 // orders the entries of one millisecond
}

// MaxID returns the greatest ID.
func MaxID() ID { return ID{math.MaxUint64, math.MaxUint64} }

// IDAt returns the first ID of t's millisecond, or the zero ID before 1970.
func IDAt(t time.Time) ID { return ID{Ms: uint64(millis(t))} }

// millis returns t as it is stored: in Unix milliseconds, and never negative.
func millis(t time.Time) int64 { return max(t.UnixMilli(), 0) }

// ParseID reads an ID such as "1700000000000-3". Without the dash and the
// second number, Seq is zero.
func ParseID(text string) (ID, error) {
	msText, seqText, hasSeq := strings.Cut(text, "-")
	var id ID
	var err error
	id.Ms, err = strconv.ParseUint(msText, 10, 64)
	if err == nil && hasSeq {
		id.Seq, err = strconv.ParseUint(seqText, 10, 64)
	}
	if err != nil {
		return ID{}, fmt.Errorf("%w: %.64q", ErrIDSyntax, text)
	}
	return id, nil
}

// String returns the ID in the form that [ParseID] reads.
func (id ID) String() string {
	var buf [len("18446744073709551615-18446744073709551615")]byte
	text, _ := id.AppendText(buf[:0])
	return string(text)
}

// AppendText implements [encoding.TextAppender]. It never fails.
func (id ID) AppendText(dst []byte) ([]byte, error) {
	dst = append(strconv.AppendUint(dst, id.Ms, 10), '-')
	return strconv.AppendUint(dst, id.Seq, 10), nil
}

// MarshalText implements [encoding.TextMarshaler]. It never fails.
func (id ID) MarshalText() ([]byte, error) { return id.AppendText(nil) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *ID) UnmarshalText(text []byte) error {
	parsed, err := ParseID(string(text))
	if err == nil {
		*id = parsed
	}
	return err
}

// Time returns when the entry was added, if the stream chose its ID.
func (id ID) Time() time.Time { return time.UnixMilli(int64(min(id.Ms, math.MaxInt64))) }

// IsZero reports whether id is 0-0.
func (id ID) IsZero() bool { return id == ID{} }

// Compare returns -1, 0 or +1 as id comes before, equals or comes after other.
func (id ID) Compare(other ID) int {
	if id.Ms != other.Ms {
		return cmp.Compare(id.Ms, other.Ms)
	}
	return cmp.Compare(id.Seq, other.Seq)
}

// Less reports whether id comes before other.
func (id ID) Less(other ID) bool {
	return id.Ms < other.Ms || id.Ms == other.Ms && id.Seq < other.Seq
}

// Next returns the ID just after id, and false if there is none.
func (id ID) Next() (ID, bool) {
	if id.Seq < math.MaxUint64 {
		return ID{id.Ms, id.Seq + 1}, true
	}
	return ID{id.Ms + 1, 0}, id.Ms < math.MaxUint64
}

// Prev returns the ID just before id, and false if there is none.
func (id ID) Prev() (ID, bool) {
	if id.Seq > 0 {
		return ID{id.Ms, id.Seq - 1}, true
	}
	return ID{id.Ms - 1, math.MaxUint64}, id.Ms > 0
}
