package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/minium/minium/internal/unsafeconv"
)

// A parser feeds the tokens of package jsontext to a builder.
type parser struct {
	*builder
	decoder       jsontext.Decoder
	input         bytes.Buffer // which the decoder reads in place
	unquoted      []byte
	hasDuplicates bool
}

var parserPool = sync.Pool{New: func() any { return new(parser) }}

// Parse returns the document of an RFC 8259 text in UTF-8. Of members with the same name, it
// keeps the position of the first and the value of the last. O(n).
func Parse(text []byte) (Document, error) {
	p := parserPool.Get().(*parser)
	defer p.release()
	p.builder, p.input, p.hasDuplicates = newBuilder(nil), *bytes.NewBuffer(text), false
	p.decoder.Reset(&p.input, jsontext.AllowDuplicateNames(true))
	if err := p.parseValue(0); err != nil {
		p.builder.release()
		return Document{}, p.describeError(text, err)
	}
	d := p.finish()
	if rest := bytes.TrimLeft(text[p.decoder.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return Document{}, newSyntaxError(text, len(text)-len(rest), errors.New("trailing characters"))
	}
	if p.hasDuplicates {
		duplicated := d // only this copy escapes to the heap
		return duplicated.rebuild(nil), nil
	}
	return d, nil
}

func (p *parser) release() {
	if cap(p.unquoted) <= maxPooledBytes {
		p.builder, p.input = nil, bytes.Buffer{}
		p.decoder.Reset(&p.input) // or it would keep the text alive
		parserPool.Put(p)
	}
}

func (p *parser) describeError(text []byte, err error) error {
	if errors.Is(err, ErrDepth) || errors.Is(err, ErrTooLarge) {
		return fmt.Errorf("%w, at offset %d", err, p.decoder.InputOffset())
	}
	if errors.Is(err, io.EOF) {
		return newSyntaxError(text, len(text), io.ErrUnexpectedEOF)
	}
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return newSyntaxError(text, int(syntaxErr.ByteOffset), syntaxErr.Err)
	}
	return newSyntaxError(text, int(p.decoder.InputOffset()), err)
}

func newSyntaxError(text []byte, offset int, cause error) error {
	before := text[:min(offset, len(text))]
	line, column := 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')
	return fmt.Errorf("%w: %w at line %d column %d", ErrSyntax, cause, line, column)
}

func (p *parser) parseValue(depth int) error {
	kind := p.decoder.PeekKind()
	if kind == '[' || kind == '{' {
		return p.parseContainer(kind, depth+1)
	}
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return err
	}
	switch kind {
	case '"':
		p.appendString(p.unquote(raw))
	case 'n':
		p.appendTag(tagNull)
	case 'f':
		p.appendTag(tagFalse)
	case 't':
		p.appendTag(tagTrue)
	default:
		n, err := ParseNumber(unsafeconv.String(raw))
		if err != nil {
			return err
		}
		p.appendNumber(n)
	}
	return p.checkPayload()
}

func (p *parser) checkPayload() error {
	if p.payload > MaxPayload {
		return ErrTooLarge
	}
	return nil
}

// unquote returns the text of a valid string, until the next call.
func (p *parser) unquote(raw []byte) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	p.unquoted, _ = jsontext.AppendUnquote(p.unquoted[:0], raw) // the decoder has validated it
	return p.unquoted
}

func (p *parser) parseContainer(opening jsontext.Kind, depth int) error {
	if depth > MaxDepth {
		return ErrDepth
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	kind, closing := Array, jsontext.Kind(']')
	if opening == '{' {
		kind, closing = Object, '}'
	}
	var seenCodes [256 / 64]uint64
	offset, count, mayRepeat := p.beginContainer(kind), 0, false
	for ; p.decoder.PeekKind() != closing; count++ {
		if kind == Object {
			raw, err := p.decoder.ReadValue()
			if err != nil {
				return err
			}
			code := uint8(p.appendName(unsafeconv.String(p.unquote(raw)), count))
			mayRepeat = mayRepeat || code == literalCode || seenCodes[code/64]>>(code%64)&1 != 0
			seenCodes[code/64] |= 1 << (code % 64)
		}
		if err := p.parseValue(depth); err != nil {
			return err
		}
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	if mayRepeat {
		p.removeDuplicates(offset+headerSize, count)
	}
	p.endContainer(offset)
	return p.checkPayload()
}

// removeDuplicates edits the members from an offset to the end of the data. It may leave
// unused nodes and names.
func (p *parser) removeDuplicates(offset, count int) {
	members, indexes := make([][]byte, 0, count), make(map[string]int, count)
	for rest := p.data[offset:]; len(rest) > 0; {
		member := rest[:skipEntries(rest, Object, 1)]
		rest = rest[len(member):]
		var name []byte
		if member[0] == literalCode {
			name, _ = readLiteralName(member)
		} else {
			name = p.names.get(int(member[0]) - firstOwnCode)
		}
		if index, ok := indexes[unsafeconv.String(name)]; ok {
			members[index] = member
		} else {
			indexes[unsafeconv.String(name)] = len(members)
			members = append(members, member)
		}
	}
	if len(members) < count {
		p.data, p.hasDuplicates = append(p.data[:offset], slices.Concat(members...)...), true
	}
}
