package object

import (
	"iter"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/listpack"
)

// A Field is one field of a Hash or of a stream's entry.
type Field struct {
	Name, Value string
}

// NewHash returns an empty Hash. Nil thresholds mean the defaults.
func NewHash(thresholds *Thresholds) *Hash { return &Hash{factory: newPrivateFactory(thresholds)} }

// Set sets a field, clears its deadline, and reports whether it is new. HSET, O(1).
func (h *Hash) Set(field, value string) (added bool, err error) {
	if err := checkLen(field, value); err != nil {
		return false, err
	}
	return h.put(field, value, NoDeadline), nil
}

// SetEach is [Hash.Set] for alternating fields and values, and returns how many
// fields are new. HSET, O(1) for each.
func (h *Hash) SetEach(fieldsAndValues ...string) (added int, err error) {
	if err := checkPairs(fieldsAndValues); err != nil {
		return 0, err
	}
	before := h.Len()
	for ; len(fieldsAndValues) > 0 && (h.isCompact() || h.hasTableDeadlines()); fieldsAndValues = fieldsAndValues[2:] {
		h.put(fieldsAndValues[0], fieldsAndValues[1], NoDeadline)
	}
	if pairs := fieldsAndValues; len(pairs) > 0 {
		h.table.SetEach(len(pairs)/2, func(i int) (string, string) { return pairs[2*i], pairs[2*i+1] })
	}
	return h.Len() - before, nil
}

// SetIfAbsent sets a field unless it exists, and reports whether it did. HSETNX, O(1).
func (h *Hash) SetIfAbsent(field, value string) (added bool, err error) {
	if h.Has(field) {
		return false, nil
	}
	return h.Set(field, value)
}

// Get returns a field's value. HGET, O(1).
func (h *Hash) Get(field string) (value string, ok bool) {
	var buf valueBuffer
	text, ok := h.lookup(field, &buf)
	return string(text), ok
}

// AppendValue appends a field's value to dst. HGET, O(1).
func (h *Hash) AppendValue(dst []byte, field string) (_ []byte, ok bool) {
	if !h.isCompact() {
		return h.table.AppendValue(dst, field)
	}
	var buf valueBuffer
	text, ok := h.lookup(field, &buf)
	return append(dst, text...), ok
}

// GetEach returns the value of each field. HMGET, O(1) for each.
func (h *Hash) GetEach(fields ...string) []Optional[string] {
	values := make([]Optional[string], len(fields))
	c := h.newValueCopier(len(fields))
	if !h.isCompact() {
		h.table.GetEach(fields, func(i int, value []byte) { values[i] = Some(c.StringForName(fields[i], value)) })
		return values
	}
	var buf valueBuffer
	for i, field := range fields {
		if text, ok := h.lookup(field, &buf); ok {
			values[i] = Some(c.StringForName(field, text))
		}
	}
	return values
}

// newValueCopier returns a Copier for count values, which it estimates to be half of the text.
func (h *Hash) newValueCopier(count int) *unsafeconv.Copier {
	return newSizedCopier(h.textLen()/2, h.Len(), count)
}

// Has reports whether a field exists. HEXISTS, O(1).
func (h *Hash) Has(field string) bool {
	if !h.isCompact() {
		return h.table.Has(field)
	}
	_, ok := h.lookupCompact(field)
	return ok
}

// ValueLen returns the length of a field's value, or zero. HSTRLEN, O(1).
func (h *Hash) ValueLen(field string) int {
	var buf valueBuffer
	text, _ := h.lookup(field, &buf)
	return len(text)
}

// Remove removes fields and returns how many there were. HDEL, O(1) for each.
func (h *Hash) Remove(fields ...string) (removed int) {
	for _, field := range fields {
		if h.remove(field) {
			removed++
		}
	}
	return removed
}

// Take removes fields and returns their values. HGETDEL, O(1) for each.
func (h *Hash) Take(fields ...string) []Optional[string] {
	values := make([]Optional[string], len(fields))
	for i, field := range fields {
		values[i].Value, values[i].OK = h.Get(field)
		h.remove(field)
	}
	return values
}

// lookupCounter returns a view of the field to increment, or "0" if it is missing.
func (h *Hash) lookupCounter(field string, buf *valueBuffer) ([]byte, error) {
	if text, ok := h.lookup(field, buf); ok {
		return text, nil
	}
	return append(buf[:0], '0'), checkLen(field)
}

// IncrBy adds delta to a field's integer, or to zero. HINCRBY, O(1).
func (h *Hash) IncrBy(field string, delta int64) (sum int64, err error) {
	var buf valueBuffer
	text, err := h.lookupCounter(field, &buf)
	if err != nil {
		return 0, err
	}
	if sum, err = addInt(text, delta); err == nil {
		h.put(field, unsafeconv.String(number.FormatInt(buf.asIntBuffer(), sum)), keepDeadline)
	}
	return sum, err
}

// IncrByFloat is [String.IncrByFloat] for a field, or zero. HINCRBYFLOAT, O(1).
func (h *Hash) IncrByFloat(field string, delta float64) (float64, error) {
	var buf [decimalBufferSize]byte
	sum, err := h.incrByExtended(buf[:0], field, number.ExtendedOf(delta))
	return parseStoredFloat(sum), err
}

// IncrByDecimal is [String.IncrByDecimal] for a field, or zero. HINCRBYFLOAT, O(1).
func (h *Hash) IncrByDecimal(field, delta string) (string, error) {
	parsed, err := parseExtended(delta)
	if err != nil {
		return "", err
	}
	var buf [decimalBufferSize]byte
	sum, err := h.incrByExtended(buf[:0], field, parsed)
	return string(sum), err
}

func (h *Hash) incrByExtended(dst []byte, field string, delta number.Extended) ([]byte, error) {
	var buf valueBuffer
	text, err := h.lookupCounter(field, &buf)
	if err != nil {
		return nil, err
	}
	sum, err := addExtended(text, delta)
	if err != nil {
		return nil, err
	}
	dst = sum.Append(dst)
	h.put(field, unsafeconv.String(dst), keepDeadline)
	return dst, nil
}

// GetAll returns every field and value as a map. HGETALL, O(n).
func (h *Hash) GetAll() map[string]string {
	all := make(map[string]string, h.Len())
	c := newSizedCopier(h.textLen(), h.Len(), h.Len())
	for field, value := range h.forEach {
		all[c.String(field)] = c.String(value)
	}
	return all
}

// Entries returns every field and value, in the hash's own order. HGETALL, O(n).
func (h *Hash) Entries() []Field {
	if h.sortsOnRead() {
		return h.collectSorted()
	}
	return collectElements(h)
}

// Fields returns every field, in the order of [Hash.Entries]. HKEYS, O(n).
func (h *Hash) Fields() []string { return h.copyColumn(0) }

// Values returns every value, in the order of [Hash.Entries]. HVALS, O(n).
func (h *Hash) Values() []string { return h.copyColumn(1) }

// copyColumn returns the fields for 0, and the values for 1.
func (h *Hash) copyColumn(which int) []string {
	n := h.Len()
	column := make([]string, 0, n)
	if h.sortsOnRead() {
		for _, field := range h.collectSorted() {
			column = append(column, [...]string{field.Name, field.Value}[which])
		}
		return column
	}
	if !h.isCompact() {
		const typicalFieldLen = 64 // where values are large, fields seldom are
		c := newSizedCopier(min(h.textLen()/2/max(n, 1), typicalFieldLen), 1, n)
		appendCopy := func(text []byte) bool {
			column = append(column, c.String(text))
			return true
		}
		if which == 0 {
			h.table.ViewKeys()(appendCopy)
		} else {
			h.table.ViewValues()(appendCopy)
		}
		return column
	}
	c := packOps.NewCopier(&h.pack, h.pack.First(), h.pack.End())
	for skips := which; len(column) < n; skips = h.stride() - 1 {
		for range skips {
			c.Skip()
		}
		column = append(column, c.Next())
	}
	return column
}

// ViewAll yields every field and value without copying. They are valid until the next iteration.
func (h *Hash) ViewAll() iter.Seq2[[]byte, []byte] { return h.forEach }

// Scan returns some fields and the cursor for the next call. A scan starts at zero and ends
// when it returns zero. It returns each field that exists for the whole scan exactly once,
// and a compact hash in one call. HSCAN, O(count).
func (h *Hash) Scan(cursor uint64, options ScanOptions) (step []Field, next uint64) {
	return scanElements(h, cursor, options)
}

// Random returns a field, chosen uniformly at random. HRANDFIELD, O(1).
func (h *Hash) Random() (Field, bool) {
	var buf [2][listpack.MaxIntLen]byte
	field, value, ok := h.viewRandomField(&buf)
	var c unsafeconv.Copier
	c.SetSizeHint(len(field) + min(len(value), unsafeconv.MaxSmall))
	return h.copyElement(&c, field, value), ok
}

// RandomField is [Hash.Random] without the copy of the value.
func (h *Hash) RandomField() (field string, ok bool) {
	var buf [2][listpack.MaxIntLen]byte
	text, _, ok := h.viewRandomField(&buf)
	return string(text), ok
}

// viewRandomField returns views of a random field and its value, which may alias buf.
func (h *Hash) viewRandomField(buf *[2][listpack.MaxIntLen]byte) (field, value []byte, ok bool) {
	if !h.isCompact() {
		return h.table.Random(h.factory)
	}
	if h.Len() == 0 {
		return nil, nil, false
	}
	name, text := h.readPackedAt(h.factory.intN(h.Len()))
	return name.View(&buf[0]), text.View(&buf[1]), true
}

// Sample returns count distinct fields at random, or all. HRANDFIELD, O(count).
func (h *Hash) Sample(count int) ([]Field, error) { return sampleElements(h, h.factory, count) }

// Draw returns count fields at random, with replacement, unless the result would exceed
// 512 MiB. HRANDFIELD with a negative count, O(count).
func (h *Hash) Draw(count int) ([]Field, error) { return sampleWithReplacement(h, h.factory, count) }
