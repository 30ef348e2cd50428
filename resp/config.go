package resp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minium/minium/internal/glob"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A config is a copy of the settings of the server and of one database. CONFIG SET edits
// one for each database, and applies them only if every change is valid.
type config struct {
	object.Thresholds
	policy   string
	slowOver time.Duration

	databaseCount  int
	maxBytes       int64 // of all databases together
	maxTrackedKeys int64
	notifyFlags    notifyFlags
}

// A setting is one parameter of CONFIG.
type setting struct {
	name, alias string
	get         func(*config) string
	set         func(*config, string) error
}

var settings = []setting{
	newThresholdSetting("hash-max-listpack-entries", "hash-max-ziplist-entries", parseCount, func(c *config) *int { return &c.HashEntries }),
	newThresholdSetting("hash-max-listpack-value", "hash-max-ziplist-value", parseBytes, func(c *config) *int { return &c.HashValue }),
	newThresholdSetting("set-max-intset-entries", "", parseCount, func(c *config) *int { return &c.IntsetEntries }),
	newThresholdSetting("set-max-listpack-entries", "", parseCount, func(c *config) *int { return &c.SetEntries }),
	newThresholdSetting("set-max-listpack-value", "", parseCount, func(c *config) *int { return &c.SetValue }),
	newThresholdSetting("zset-max-listpack-entries", "zset-max-ziplist-entries", parseCount, func(c *config) *int { return &c.ZSetEntries }),
	newThresholdSetting("zset-max-listpack-value", "zset-max-ziplist-value", parseBytes, func(c *config) *int { return &c.ZSetValue }),
	newThresholdSetting("stream-node-max-entries", "", parseCount, func(c *config) *int { return &c.StreamEntries }),
	newThresholdSetting("stream-node-max-bytes", "", parseBytes, func(c *config) *int { return &c.StreamBytes }),
	newThresholdSetting("list-compress-depth", "", parseDepth, func(c *config) *int { return &c.ListCompressDepth }),
	{"list-max-listpack-size", "list-max-ziplist-size", (*config).formatListSize, (*config).setListSize},
	{"maxmemory", "", func(c *config) string { return strconv.FormatInt(c.maxBytes, 10) }, (*config).setMaxBytes},
	{"maxmemory-policy", "", func(c *config) string { return c.policy }, (*config).setPolicy},
	{"slowlog-log-slower-than", "", (*config).formatSlowMicros, (*config).setSlowMicros},
	{"notify-keyspace-events", "", func(c *config) string { return c.notifyFlags.String() }, (*config).setNotifyFlags},
	{"tracking-table-max-keys", "", func(c *config) string { return strconv.FormatInt(c.maxTrackedKeys, 10) }, (*config).setMaxTrackedKeys},
	newReadOnlySetting("databases", func(c *config) string { return strconv.Itoa(c.databaseCount) }),
	newFixedSetting("appendonly", "no"),
	newFixedSetting("proto-max-bulk-len", strconv.Itoa(object.MaxLen)),
	newFixedSetting("save", ""),
	newFixedSetting("slowlog-max-len", strconv.Itoa(slowLogLen)),
}

// newThresholdSetting is a setting for which Redis's 0 is a negative number in Go.
func newThresholdSetting(name, alias string, parse func(string) (int64, error), field func(*config) *int) setting {
	get := func(c *config) string { return strconv.Itoa(max(*field(c), 0)) }
	return setting{name, alias, get, func(c *config, text string) error {
		n, err := parse(text)
		*field(c) = cmp.Or(clampInt(n), -1)
		return err
	}}
}

// newFixedSetting is a setting that tools ask for, and that has only one value here.
func newFixedSetting(name, value string) setting {
	return newReadOnlySetting(name, func(*config) string { return value })
}

func newReadOnlySetting(name string, get func(*config) string) setting {
	return setting{name, "", get, func(c *config, text string) error {
		if value := get(c); !strings.EqualFold(text, value) {
			return fmt.Errorf("in minium it is always '%s'", value)
		}
		return nil
	}}
}

func parseBetween(text string, least, most int64) (int64, error) {
	n, ok := number.ParseInt(text)
	switch {
	case !ok:
		return 0, errors.New("argument couldn't be parsed into an integer")
	case n < least || n > most:
		return 0, fmt.Errorf("argument must be between %d and %d inclusive", least, most)
	}
	return n, nil
}

func parseCount(text string) (int64, error) { return parseBetween(text, 0, math.MaxInt64) }

func parseDepth(text string) (int64, error) { return parseBetween(text, 0, math.MaxInt32) }

var byteUnits = map[string]int64{"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30}

func parseBytes(text string) (int64, error) {
	suffix := strings.TrimLeft(text, "0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(text, suffix), 10, 64)
	unit, known := byteUnits[strings.ToLower(suffix)]
	if err != nil || !known || n > math.MaxInt64/unit {
		return 0, errors.New("argument must be a memory value")
	}
	return n * unit, nil
}

// formatListSize is a number of elements, or -1 to -5 for 4 to 64 KiB.
func (c *config) formatListSize() string {
	if c.ListEntries != 0 || c.ListBytes < 0 {
		return strconv.Itoa(max(c.ListEntries, 0))
	}
	return strconv.Itoa(-min(max(bits.Len(uint(c.ListBytes>>12)), 1), 5))
}

func (c *config) setListSize(text string) error {
	n, err := parseBetween(text, math.MinInt32, math.MaxInt32)
	if n < 0 {
		c.ListEntries, c.ListBytes = 0, 2<<10<<min(-n, 5)
	} else {
		c.ListEntries, c.ListBytes = max(int(n), 1), 0
	}
	return err
}

func (c *config) setMaxBytes(text string) (err error) {
	minBytes := keyspace.MinBytes * int64(c.databaseCount)
	c.maxBytes, err = parseBytes(text)
	if 0 < c.maxBytes && c.maxBytes < minBytes {
		return fmt.Errorf("argument must be 0 or at least %d", minBytes)
	}
	return err
}

func (c *config) setNotifyFlags(text string) (err error) {
	c.notifyFlags, err = parseNotifyFlags(text)
	return err
}

func (c *config) setMaxTrackedKeys(text string) (err error) {
	c.maxTrackedKeys, err = parseCount(text)
	return err
}

// policies are Redis's names. Each says only which keys are evictable; see [parseEvictPolicy].
var policies = []string{
	"volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl", "volatile-lrm",
	"allkeys-lru", "allkeys-lfu", "allkeys-random", "allkeys-lrm", "noeviction",
}

func parseEvictPolicy(policy string) keyspace.Evict {
	switch {
	case strings.HasPrefix(policy, "volatile"):
		return keyspace.EvictExpiring
	case strings.HasPrefix(policy, "allkeys"):
		return keyspace.EvictAny
	}
	return keyspace.EvictNone
}

func (c *config) setPolicy(text string) error {
	i := slices.Index(policies, strings.ToLower(text))
	if i < 0 {
		return fmt.Errorf("argument(s) must be one of the following: %s", strings.Join(policies, ", "))
	}
	c.policy = policies[i]
	return nil
}

func (c *config) formatSlowMicros() string {
	if c.slowOver < 0 {
		return "-1"
	}
	return strconv.FormatInt(c.slowOver.Microseconds(), 10)
}

func (c *config) setSlowMicros(text string) error {
	n, err := parseBetween(text, -1, math.MaxInt64)
	// In Go zero is the default, so a nanosecond stands for it.
	c.slowOver = cmp.Or(time.Duration(min(n, math.MaxInt64/1000))*time.Microsecond, 1)
	return err
}

func (s *Server) loadConfig(db *keyspace.DB) config {
	s.configMu.Lock()
	defer s.configMu.Unlock()
	return s.loadConfigLocked(db)
}

// sumMaxBytes returns zero if any database has no limit.
func (s *Server) sumMaxBytes() (total int64) {
	for _, db := range s.databases {
		maxBytes := db.MaxBytes()
		if maxBytes == 0 {
			return 0
		}
		total += min(maxBytes, math.MaxInt64-total)
	}
	return total
}

func (s *Server) loadConfigLocked(db *keyspace.DB) config {
	c := config{
		Thresholds: db.Factory().Thresholds(), policy: s.policy, slowOver: db.SlowOver(), databaseCount: len(s.databases),
		maxBytes: s.sumMaxBytes(), maxTrackedKeys: s.maxTrackedKeys.Load(), notifyFlags: s.getNotifyFlags(),
	}
	evict := db.Evict()
	if evict == keyspace.EvictCached { // no command makes a key evictable
		evict = keyspace.EvictNone
	}
	if c.policy == "" || parseEvictPolicy(c.policy) != evict {
		c.policy = policies[slices.IndexFunc(policies, func(name string) bool { return parseEvictPolicy(name) == evict })]
	}
	return c
}

func configGet(c *commandContext) {
	current := c.server.loadConfig(c.selectedDB())
	var found []object.Field
	for _, s := range settings {
		for _, name := range []string{s.name, s.alias} {
			i := slices.IndexFunc(c.args, func(pattern string) bool { return glob.Match(strings.ToLower(pattern), name) })
			if name == "" || i < 0 {
				continue
			}
			if strings.EqualFold(c.args[i], name) {
				name = c.args[i] // Redis keeps the client's spelling
			}
			found = append(found, object.Field{Name: name, Value: s.get(&current)})
		}
	}
	c.replyFields(found, nil)
}

// A memoryLimit is the limit and the policy of one database.
type memoryLimit struct {
	db       *keyspace.DB
	maxBytes int64
	evict    keyspace.Evict
}

func configSet(c *commandContext) {
	// Evicting may wait for a transaction, and that for configMu, so it comes after.
	for _, limit := range c.applyConfig() {
		c.fail(limit.apply())
	}
	c.replyOK(nil)
}

// applyConfig applies every setting but the memory limits, and returns those that change.
func (c *commandContext) applyConfig() (limits []memoryLimit) {
	s, args := c.server, c.readRest()
	s.configMu.Lock()
	defer s.configMu.Unlock()
	configs := make([]config, len(s.databases))
	for i, db := range s.databases {
		old := s.loadConfigLocked(db)
		configs[i] = c.editConfig(old, args)
		limit := memoryLimit{db, db.MaxBytes(), parseEvictPolicy(configs[i].policy)}
		// Zero is also what is reported while only some databases have a limit.
		if total := configs[i].maxBytes; total != old.maxBytes || total == 0 && containsSetting(args, "maxmemory") {
			count := int64(len(s.databases))
			limit.maxBytes = total / count
			if int64(i) < total%count {
				limit.maxBytes++
			}
		}
		if limit.maxBytes != db.MaxBytes() || limit.evict != parseEvictPolicy(old.policy) {
			limits = append(limits, limit)
		}
	}
	c.check(len(limits) == 0 || !c.inExec, replyError("ERR the memory limit and its policy cannot change inside a transaction"))
	if !c.finishArgs() {
		return nil
	}
	for i, db := range s.databases {
		db.Factory().SetThresholds(configs[i].Thresholds)
		db.SetSlowOver(configs[i].slowOver)
	}
	s.policy = configs[0].policy
	s.setNotifyFlags(configs[0].notifyFlags)
	s.setMaxTrackedKeys(configs[0].maxTrackedKeys)
	return limits
}

func containsSetting(args []string, name string) bool {
	for pair := range slices.Chunk(args, 2) {
		if strings.EqualFold(pair[0], name) {
			return true
		}
	}
	return false
}

// apply changes the policy first, so that a lower limit evicts by the new one.
func (l memoryLimit) apply() error {
	db := l.db
	if l.evict == keyspace.EvictNone && db.Evict() == keyspace.EvictCached { // which is reported as noeviction too
		l.evict = keyspace.EvictCached
	}
	// Each setting evicts at once, so a limit that rises must come before the policy.
	if old := db.MaxBytes(); l.maxBytes == 0 || old != 0 && l.maxBytes > old {
		return errors.Join(db.SetMaxBytes(l.maxBytes), db.SetEvict(l.evict))
	}
	return errors.Join(db.SetEvict(l.evict), db.SetMaxBytes(l.maxBytes))
}

func (c *commandContext) editConfig(edited config, args []string) config {
	c.check(len(args)%2 == 0, errSyntax)
	seen := make([]bool, len(settings))
	for ; len(args) > 0 && c.err == nil; args = args[2:] {
		name, value := args[0], args[1]
		i := slices.IndexFunc(settings, func(s setting) bool {
			return strings.EqualFold(name, s.name) || name != "" && strings.EqualFold(name, s.alias)
		})
		if i < 0 {
			c.fail(errorf("ERR Unknown option or number of arguments for CONFIG SET - '%s'", name))
			break
		}
		err := settings[i].set(&edited, value)
		if seen[i] {
			err = errors.New("duplicate parameter")
		}
		seen[i] = true
		if err != nil {
			c.fail(errorf("ERR CONFIG SET failed (possibly related to argument '%s') - %v", name, err))
		}
	}
	return edited
}
