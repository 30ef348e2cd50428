package operations

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/minium/minium/internal/dataset"
)

// A shape maps an element's id to its text and its score, and defines the collection's history before
// it is measured.
type shape struct {
	name   string
	member func(id int) string
	value  func(id int) string
	score  func(id, size int) float64
	vector func(id int) []float32 // for vector sets only

	// Before measurement, churnFactor times the size in elements were added and removed, with at most
	// peakFactor times the size present at once.
	churnFactor, peakFactor int
}

// hashID scrambles id, so that elements are inserted in random order.
func hashID(id int, salt uint64) uint64 {
	return rand.NewPCG(uint64(id)*0x9e3779b97f4a7c15, salt).Uint64()
}

func formatUUID(id int) string {
	var raw [16]byte
	binary.BigEndian.PutUint64(raw[:], hashID(id, 1))
	binary.BigEndian.PutUint64(raw[8:], hashID(id, 2))
	text := make([]byte, 0, 36)
	for _, group := range [...][]byte{raw[:4], raw[4:6], raw[6:8], raw[8:10]} {
		text = append(hex.AppendEncode(text, group), '-')
	}
	return string(hex.AppendEncode(text, raw[10:]))
}

func formatURL(id int) string {
	return fmt.Sprintf("https://www.example.com/catalogue/departments/%d/products/%016x", hashID(id, 3)%20, hashID(id, 4))
}

func formatID64(id int) string { return strconv.FormatUint(hashID(id, 5)>>1, 10) }

// formatID7 maps each id below 9,000,000 to a different random integer of 7 digits.
func formatID7(id int) string {
	const minID, idCount, mask = 1_000_000, 9_000_000, 1<<24 - 1
	for x := uint32(id); ; { // each step permutes 24 bits, so cycle walking permutes the range
		x = (x*0x9e3779 + 1) & mask
		x = (x ^ x>>12) * 0x85ebcb & mask
		if x ^= x >> 11; x < idCount {
			return strconv.Itoa(minID + int(x))
		}
	}
}

func formatFieldName(id int) string { return "field" + strconv.Itoa(id) }

func formatLogLine(id int) string { return dataset.NewSource(strconv.Itoa(id)).LogLine() }

func newPaddedFormat(size int) func(int) string {
	padding := strings.Repeat("v", size-len(formatUUID(0)))
	return func(id int) string { return formatUUID(id) + padding }
}

func randomScore(id, size int) float64 { return float64(hashID(id, 6)>>11) / (1 << 53) * float64(size) }

func smallIntegerScore(id, _ int) float64 { return float64(hashID(id, 6) % 10_000) }

// timestamp rises with id, in milliseconds.
func timestamp(id, _ int) float64 { return 1.7e12 + float64(id) }

var (
	uuids           = shape{name: "uuid", member: formatUUID, value: formatUUID, score: randomScore}
	urls            = shape{name: "url", member: formatURL, value: formatURL, score: randomScore}
	ids             = shape{name: "id64", member: formatID64, value: formatID64, score: randomScore}
	kibValues       = shape{name: "1KiB", member: formatUUID, value: newPaddedFormat(1 << 10), score: randomScore}
	hugeValues      = shape{name: "100KiB", member: formatUUID, value: newPaddedFormat(100 << 10), score: randomScore}
	kibMembers      = shape{name: "1KiB", member: newPaddedFormat(1 << 10), value: formatUUID, score: randomScore}
	equalScores     = shape{name: "equal-scores", member: formatUUID, value: formatUUID, score: func(int, int) float64 { return 0 }}
	timestampScores = shape{name: "timestamps", member: formatUUID, value: formatUUID, score: timestamp}
	churned         = shape{name: "queue-churn", member: formatUUID, value: formatUUID, score: timestamp, churnFactor: 3, peakFactor: 1}
	mostlyDeleted   = shape{name: "90%-deleted", member: formatUUID, value: formatUUID, score: randomScore, churnFactor: 9, peakFactor: 10}

	// These suit the dense layouts, as uuids and ids do. See TestShapes_UseTheirLayouts.
	shortIDs = shape{name: "id7", member: formatID7, value: formatID7, score: smallIntegerScore}
	records  = shape{name: "records", member: formatFieldName, value: formatID7, score: randomScore}
	logLines = shape{name: "log-lines", member: formatUUID, value: formatLogLine, score: randomScore}
)

// A plan lists the shapes to measure at each size.
type plan map[int][]shape

// withShape returns a copy of p that also has s at each of sizes.
func (p plan) withShape(s shape, sizes ...int) plan {
	extended := maps.Clone(p)
	for _, size := range sizes {
		extended[size] = append(slices.Clone(p[size]), s)
	}
	return extended
}

func formatSize(n int) string {
	switch {
	case n >= 1e6:
		return fmt.Sprint(n/1e6, "M")
	case n >= 1e3:
		return fmt.Sprint(n/1e3, "k")
	}
	return fmt.Sprint(n)
}

// The plans of types whose elements are values, and of those whose elements are members.
var (
	valuePlan = plan{
		10:        {uuids, ids, kibValues, hugeValues},
		1000:      {uuids, ids, kibValues},
		10_000:    {churned, mostlyDeleted},
		100_000:   {uuids, urls, ids},
		1_000_000: {uuids},
	}
	uuidPlan   = plan{10: {uuids}, 1000: {uuids}, 100_000: {uuids}, 1_000_000: {uuids}}
	memberPlan = plan{
		10:        {uuids, ids},
		1000:      {uuids, ids, kibMembers},
		10_000:    {churned, mostlyDeleted},
		100_000:   {uuids, urls, ids},
		1_000_000: {uuids},
	}
)
