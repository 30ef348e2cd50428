package compat_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
)

// An endpoint is a connection to a server that saves or loads snapshots.
type endpoint struct {
	t    *testing.T
	conn *redistest.Conn
}

func (e endpoint) run(args ...string) redistest.Reply {
	e.t.Helper()
	reply, err := e.conn.Do(args...)
	require.NoError(e.t, err)
	require.NotEqual(e.t, redistest.Error, reply.Kind, "%.60q: %s", args[:min(len(args), 3)], reply.Text)
	return reply
}

func (e endpoint) runScript(lines string) {
	e.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		e.run(strings.Fields(line)...)
	}
}

// A featureLevel names the features that data uses. Each level includes the lower ones.
type featureLevel int

const (
	basicTypes featureLevel = iota
	fieldDeadlines
	allFeatures
)

// ambiguousBacklenText has a length whose listpack backlen differs between Redis 7.4 and 8.8.
var ambiguousBacklenText = strings.Repeat("x", 16378)

// storeSampleData stores every type in every encoding.
func (e endpoint) storeSampleData(level featureLevel) {
	edgeTexts := []string{"", "0", "-1", "127", "-4097", "32768", "8388608", "-2147483649", "9223372036854775807", "07", "\x00\xff\r\n", "é"}
	largeTexts := slices.Clone(edgeTexts)
	for i := range 2400 {
		largeTexts = append(largeTexts, fmt.Sprint(i+1000)+strings.Repeat("text", i%40*(i%2)))
	}
	for i, text := range append(edgeTexts, strings.Repeat("long", 50_000)) {
		e.run("SET", "string:"+text[:min(len(text), 9)], text)
		e.run("SET", strconv.Itoa(i-5), text, "PXAT", "4102444800123")
	}
	for name, texts := range map[string][]string{"small": edgeTexts, "large": largeTexts} {
		for command, key := range map[string]string{"RPUSH": "list:", "SADD": "set:", "HSET": "hash:", "PFADD": "string:hll:"} {
			e.run(slices.Concat([]string{command, key + name}, texts)...)
		}
		zadd := []string{"ZADD", "zset:" + name}
		for i, text := range texts {
			zadd = append(zadd, [...]string{"-inf", "inf", "0.1", "1e300", "-7", "4503599627370497", "2.5e-9"}[i%7], text)
		}
		e.run(zadd...)
		for i := 0; i < len(texts); i += 4 {
			e.run(slices.Concat([]string{"XADD", "stream:" + name, fmt.Sprintf("%d-%d", i+1, 9000-i), "f", texts[i]}, texts[i:i+i%3*2])...)
		}
		if level >= fieldDeadlines {
			e.run(slices.Concat([]string{"HSET", "timed:" + name}, texts)...)
			e.run("HPEXPIREAT", "timed:"+name, "4102444800123", "FIELDS", "2", "", "-1")
			e.run("HPEXPIREAT", "timed:"+name, "70368744177000", "FIELDS", "1", "-4097")
		}
		if level >= allFeatures {
			e.run(slices.Concat([]string{"ARINSERT", "array:" + name}, texts, []string{"1.5", "-0.0", "100.0", "0.1"})...)
		}
	}
	e.run("RPUSH", "list:plain", "a", strings.Repeat("plain", 5000), "b")
	e.runScript(`
		SADD set:int16 1 -2 3
		SADD set:int32 1 70000
		SADD set:int64 -9223372036854775808 5
		PEXPIREAT set:int16 4102444800123
		XGROUP CREATE stream:empty g $ MKSTREAM
		XADD stream:drained 5-5 f v
		XDEL stream:drained 5-5
		XGROUP CREATE stream:large g 0
		XGROUP CREATE stream:large behind 41-0
		XREADGROUP GROUP g ann COUNT 150 STREAMS stream:large >
		XREADGROUP GROUP g bob COUNT 20 STREAMS stream:large >
		XGROUP CREATECONSUMER stream:large g idle
		XACK stream:large g 5-8996 9-8992
		XCLAIM stream:large g bob 0 13-8988 RETRYCOUNT 70000
		XDEL stream:large 17-8984 801-8200
		XTRIM stream:large MINID 2`)
	if level >= allFeatures {
		e.storeVectorSets()
		e.runScript(`
			XNACK stream:large g FAIL IDS 2 29-8972 21-8980
			XADD stream:tokens 1-1 f v
			XCFGSET stream:tokens IDMP-DURATION 86400 IDMP-MAXSIZE 5
			XADD stream:tokens IDMP p one * f v
			XADD stream:tokens IDMP p one * f v
			XADD stream:tokens IDMPAUTO q * f v
			ARSET array:far 18446744073709551614 last
			ARSET array:spent 5 v
			ARSEEK array:spent 18446744073709551615
			ARRING array:ring 3 a b c d`)
	}
}

func (e endpoint) listKeys() []string {
	return slices.Sorted(slices.Values(e.run("KEYS", "*").Texts()))
}

func (e endpoint) copyKeysTo(other endpoint) {
	for _, key := range e.listKeys() {
		deadline := max(e.run("PEXPIRETIME", key).Int(), 0)
		other.run("RESTORE", key, strconv.FormatInt(deadline, 10), e.run("DUMP", key).Text, "ABSTTL")
	}
}

// dumpKeyState returns all that a key holds, but for the fields of XINFO that skip names.
func (e endpoint) dumpKeyState(key string, skip func(field string) bool) []string {
	kind := e.run("TYPE", key).Text
	state := []string{kind, e.run("PEXPIRETIME", key).Text}
	switch kind {
	case "string":
		return append(state, e.run("GET", key).Text)
	case "list":
		return append(state, e.run("LRANGE", key, "0", "-1").Texts()...)
	case "set":
		return append(state, slices.Sorted(slices.Values(e.run("SMEMBERS", key).Texts()))...)
	case "zset":
		for pair := range slices.Chunk(e.run("ZRANGE", key, "0", "-1", "WITHSCORES").Texts(), 2) {
			score, err := strconv.ParseFloat(pair[1], 64)
			require.NoError(e.t, err)
			state = append(state, fmt.Sprintf("%q %v", pair[0], score))
		}
	case "hash":
		if fields := slices.Sorted(slices.Values(e.run("HKEYS", key).Texts())); len(fields) > 0 {
			values := e.run(slices.Concat([]string{"HMGET", key}, fields)...)
			deadlines := e.run(slices.Concat([]string{"HPEXPIRETIME", key, "FIELDS", strconv.Itoa(len(fields))}, fields)...)
			state = slices.Concat(state, fields, values.Texts(), deadlines.Texts())
		}
	case "array":
		return append(state, e.run("ARNEXT", key).String(), e.run("ARSCAN", key, "0", "18446744073709551614").String())
	case "vectorset":
		return append(state, e.dumpVectorSet(key)...)
	case "stream":
		state = appendFields(state, e.run("XINFO", "STREAM", key, "FULL", "COUNT", "0"), skip)
	}
	return state
}

func appendFields(state []string, info redistest.Reply, skip func(string) bool) []string {
	for pair := range slices.Chunk(info.Items, 2) {
		switch name := pair[0].Text; {
		case skip(name):
		case name == "groups" || name == "consumers":
			for _, nested := range pair[1].Items {
				state = appendFields(state, nested, skip)
			}
		default:
			state = append(state, name+" "+pair[1].String())
		}
	}
	return state
}

func requireSameKeys(server, other endpoint) {
	server.t.Helper()
	// An older server lacks some fields, and computes a group's lag differently.
	isOlderServer := server.run("COMMAND", "INFO", "xnack").Items[0].Kind == redistest.Null
	skip := func(field string) bool {
		kind, _, _ := strings.Cut(field, "-")
		return kind == "radix" || isOlderServer && slices.Contains([]string{"idmp", "pids", "iids", "nacked", "lag"}, kind)
	}
	require.Equal(server.t, server.listKeys(), other.listKeys())
	for _, key := range server.listKeys() {
		require.Equal(server.t, server.dumpKeyState(key, skip), other.dumpKeyState(key, skip), "key %q", key)
	}
}

// requireSameEncodings skips strings, for which minium has a different threshold.
func requireSameEncodings(server, other endpoint) {
	server.t.Helper()
	for _, key := range server.listKeys() {
		if server.run("TYPE", key).Text != "string" {
			require.Equal(server.t, server.run("OBJECT", "ENCODING", key).Text, other.run("OBJECT", "ENCODING", key).Text, key)
		}
	}
}
