package dataset

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// A Source generates realistic values. It is not safe for concurrent use.
type Source struct {
	*rand.Rand
	now time.Time // of the last log line or stream entry
}

// NewSource returns a source whose values depend only on seed.
func NewSource(seed string) *Source {
	hash := fnv.New64a()
	hash.Write([]byte(seed))
	return &Source{rand.New(rand.NewPCG(hash.Sum64(), 0)), time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)}
}

const (
	minID   = 1_000_000
	idCount = 9_000_000
)

// ID returns a random integer of 7 digits.
func (s *Source) ID() string { return strconv.Itoa(minID + s.IntN(idCount)) }

// DistinctIDs returns a function that is like [Source.ID] but returns no ID twice. It
// starts over once it has returned half of all IDs.
func (s *Source) DistinctIDs() func() string {
	seen := map[int]bool{}
	return func() string {
		if len(seen) == idCount/2 {
			clear(seen)
		}
		for {
			if id := s.IntN(idCount); !seen[id] {
				seen[id] = true
				return strconv.Itoa(minID + id)
			}
		}
	}
}

// UUID returns a random UUID of version 4, in lower case.
func (s *Source) UUID() string {
	high, low := s.Uint64(), s.Uint64()
	return fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", high>>32, high>>16&0xffff, high&0xfff, 0x8000|low>>50, low&(1<<48-1))
}

// Bytes returns length random bytes.
func (s *Source) Bytes(length int) string {
	data := make([]byte, length)
	for i := range data {
		data[i] = byte(s.Uint32())
	}
	return string(data)
}

// Skewed returns an integer in [0, limit) whose logarithm is uniform, so that most are
// small, as counters are.
func (s *Source) Skewed(limit int) int {
	return int(math.Pow(float64(limit+1), s.Float64())) - 1
}

func (s *Source) formatSkewed(limit int) string { return strconv.Itoa(s.Skewed(limit)) }

// pickWord prefers the first of words.
func (s *Source) pickWord(words []string) string { return words[s.Skewed(len(words))] }

// advanceClock moves the time forward by up to 50 ms, and returns it.
func (s *Source) advanceClock() time.Time {
	s.now = s.now.Add(time.Duration(s.IntN(50_000)) * time.Microsecond)
	return s.now
}

// formatPastTime returns a Unix time, in seconds, within the last dayCount days.
func (s *Source) formatPastTime(dayCount int64) string {
	return strconv.FormatInt(s.now.Unix()-s.Int64N(dayCount*24*60*60), 10)
}

var (
	firstNames = strings.Fields(`Maria James Wei Anna Mohammed David Sofia Daniel Yuki Elena Carlos Priya Michael Fatima
		Thomas Olivia Ivan Aisha Lucas Hannah Kenji Isabella Omar Charlotte Andrei Mei Sebastian Ingrid Kwame Valentina`)
	lastNames = strings.Fields(`Smith Garcia Wang Mueller Kim Johnson Silva Nguyen Rossi Patel Ivanov Brown Tanaka Martin
		Kowalski Hassan Andersson Lopez Okafor Dubois Williams Chen Novak Fernandez Singh Cohen Yilmaz Murphy Jansen Costa`)
	mailDomains = strings.Fields("example.com mail.example example.org post.example.net example.edu")
	countries   = strings.Fields("US IN DE GB BR FR JP CA ES PL NL AU MX SE KR NG")
	sections    = strings.Fields("articles users tags comments search feed images videos")
	eventNames  = strings.Fields("view click scroll like comment share bookmark follow")
	methods     = strings.Fields("GET GET GET POST GET PUT DELETE")
	statuses    = strings.Fields("200 200 200 200 304 201 302 404 401 500")
	titleWords  = strings.Fields(`the of and a to in how why new guide with for your best city garden music winter travel
		history science kitchen design market review future simple morning river school health energy library`)
)

// Path returns the path of a page.
func (s *Source) Path() string { return "/" + s.pickWord(sections) + "/" + s.ID() }

// LogLine returns the next line of an access log, of about 110 bytes.
func (s *Source) LogLine() string {
	return fmt.Sprintf("%s INFO http request method=%s path=%s status=%s duration=%dms user=%s",
		s.advanceClock().Format("2006-01-02T15:04:05.000Z"), s.pickWord(methods), s.Path(), s.pickWord(statuses), 1+s.Skewed(900), s.ID())
}

// Profile returns the 10 fields of a user, with their values.
func (s *Source) Profile() []string {
	first, last := firstNames[s.IntN(len(firstNames))], lastNames[s.IntN(len(lastNames))]
	return []string{
		"first_name", first,
		"last_name", last,
		"email", fmt.Sprintf("%s%d@%s", strings.ToLower(first[:1]+last), s.IntN(1000), s.pickWord(mailDomains)),
		"country", s.pickWord(countries),
		"post_count", s.formatSkewed(500),
		"follower_count", s.formatSkewed(20_000),
		"following_count", s.formatSkewed(1000),
		"login_count", s.formatSkewed(3000),
		"created_at", s.formatPastTime(3000),
		"last_login_at", s.formatPastTime(90),
	}
}

// Event returns the fields and values of a stream entry: an event name, two IDs and a path.
func (s *Source) Event() []string {
	return []string{"event", s.pickWord(eventNames), "user", s.ID(), "item", s.ID(), "path", s.Path()}
}

// newStreamWrite returns the next entry of the stream key. Its ID is explicit, so that
// the stream's size does not depend on how fast it is loaded.
func (s *Source) newStreamWrite(key string, fields []string) Write {
	s.now = s.advanceClock().Add(time.Millisecond)
	return Write{Command: XADD, Key: key, Args: append([]string{fmt.Sprintf("%d-0", s.now.UnixMilli())}, fields...)}
}

// Article returns a JSON object of 170 bytes.
func (s *Source) Article() string {
	const length, suffix = 170, `"}`
	text := fmt.Sprintf(`{"id":%s,"author_id":%s,"published_at":%s,"views":%d,"likes":%d,"title":"`,
		s.ID(), s.ID(), s.formatPastTime(1000), s.Skewed(1_000_000), s.Skewed(5000))
	for len(text) < length {
		text += s.pickWord(titleWords) + " "
	}
	return text[:length-len(suffix)] + suffix
}
