package stream

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/listpack"
)

// boundaryValues are on both sides of each change of width, in a node or in a block.
var boundaryValues = []string{
	"", "a", "07", "1.5", "0", "127", "128", "-1", "4095", "4096", "-32769", "8388608", "2147483648", "-9223372036854775808",
	strings.Repeat("x", 14), strings.Repeat("x", 15), strings.Repeat("x", 63), strings.Repeat("x", 64),
	strings.Repeat("x", 125), strings.Repeat("x", 126),
}

// randomNode returns a node of entries that share their names, and a block of the same.
func randomNode(r *rand.Rand) (base ID, node []byte, b *block) {
	names := []int{1, 1, 2, 3, 5, 124, 125}[r.IntN(7)]
	count := 2 + r.IntN(40)/names
	var pack listpack.Pack
	pack.AppendInt(int64(count), 0, int64(names))
	pack.Append(slices.Repeat([]string{"name"}, names)...)
	pack.AppendInt(0)

	base = ID{1000, r.Uint64N(3)}
	for id := base; count > 0; count-- {
		pack.AppendInt(flagSameNames, int64(id.Ms-base.Ms), int64(id.Seq-base.Seq))
		var fields []string
		for range names {
			value := boundaryValues[r.IntN(len(boundaryValues)-names/100)]
			fields = append(fields, "name", value)
			pack.Append(value)
		}
		pack.Append(strconv.Itoa(flagsAndID + names))
		if b == nil {
			b = newBlock(id, fields, nil)
		}
		b.append(id, fields)

		if msDelta := []uint64{0, 0, 0, 1, 1, 62, 63, 8190, 8191, 1 << 40}[r.IntN(10)]; msDelta == 0 {
			id.Seq += 1 + r.Uint64N(8)/7
		} else {
			id = ID{id.Ms + msDelta, r.Uint64N(8) / 7}
		}
	}
	return base, pack.Bytes(), b
}

func TestNode_RoundTripsThroughAddNode(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		base, node, expected := randomNode(r)
		_, written, err := blockView{expected}.Node(nil)
		require.NoError(t, err)
		require.Equal(t, node, written)

		var b builder
		require.NoError(t, b.AddNode(base, node))
		require.NoError(t, b.stream.Validate())
		require.Equal(t, expected, b.stream.blocks.tail)
	}
}

func TestNode_CanonicalizesIntegerLoadedAsText(t *testing.T) {
	var expected listpack.Pack
	expected.Append(strings.Fields("3 0 1 f 0  2 0 0 v 4  2 1 0 1234 4  2 2 0 " + strings.Repeat("v", 100) + " 4")...)
	nonCanonical := []byte(strings.Replace(string(expected.Bytes()), "\xc4\xd2\x02", "\x841234\x05", 1))
	nonCanonical[0] = byte(len(nonCanonical))
	require.Greater(t, len(nonCanonical), expected.Size())

	var b builder
	require.NoError(t, b.AddNode(ID{Ms: 1}, nonCanonical))
	_, node, err := blockView{b.stream.blocks.tail}.Node(nil)
	require.NoError(t, err)
	assert.Equal(t, expected.Bytes(), node)
}

// listNodeEntries decodes the elements of a valid node.
func listNodeEntries(base ID, elements []string) (entries []Entry) {
	nextInt := func() uint64 {
		n, _ := strconv.ParseInt(elements[0], 10, 64)
		elements = elements[1:]
		return uint64(n)
	}
	elements = elements[2:]
	nameCount := nextInt()
	names := elements[:nameCount]
	for elements = elements[nameCount+1:]; len(elements) > 0; elements = elements[1:] {
		flags, entry := nextInt(), Entry{ID: ID{base.Ms + nextInt(), base.Seq + nextInt()}}
		if flags&flagSameNames == 0 {
			length := 2 * nextInt()
			entry.Fields, elements = elements[:length], elements[length:]
		} else {
			for _, name := range names {
				entry.Fields, elements = append(entry.Fields, name, elements[0]), elements[1:]
			}
		}
		if flags&flagDeleted == 0 {
			entries = append(entries, entry)
		}
	}
	return entries
}

// checkAddNode reports whether AddNode accepts node, and if so compares it with listpack.Decode.
func checkAddNode(t *testing.T, base ID, node []byte) (accepted bool) {
	var b builder
	if err := b.AddNode(base, node); err != nil {
		require.ErrorIs(t, err, ErrCorrupt)
		return false
	}
	pack, err := listpack.Decode(node)
	require.NoError(t, err)
	require.NoError(t, b.stream.Validate())
	require.Equal(t, listNodeEntries(base, slices.Collect(pack.Values())), b.stream.Range(Range{}))
	return true
}

func TestAddNode_AcceptsOnlyValidNodes(t *testing.T) {
	r, acceptedCount := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		base, node, _ := randomNode(r)
		node[r.IntN(len(node))] ^= 1 << r.IntN(8)
		if checkAddNode(t, base, node) {
			acceptedCount++
		}
	}
	assert.Greater(t, acceptedCount, 500)
}

func FuzzAddNode(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		base, node, _ := randomNode(r)
		f.Add(base.Ms, base.Seq, node)
	}
	f.Fuzz(func(t *testing.T, ms, seq uint64, node []byte) { checkAddNode(t, ID{ms, seq}, node) })
}
