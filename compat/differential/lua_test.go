package differential

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
)

// A serverPair sends each command to Redis and to minium.
type serverPair struct {
	*differ
	minium *redistest.Conn
}

func newServerPair(t *testing.T) serverPair {
	d := newDiffer(t)
	conn, _ := d.newMinium(keyspace.Options{})
	t.Cleanup(func() { conn.Close() })
	return serverPair{d, conn}
}

func (p serverPair) sendToBoth(command ...string) (redis, minium reply) {
	redis, err := p.redis.Do(command...)
	require.NoError(p.t, err, "%q", command)
	minium, err = p.minium.Do(command...)
	require.NoError(p.t, err, "%q", command)
	return redis, minium
}

// syntaxErrorPrefix is the part of a syntax error that is the same in both compilers.
var syntaxErrorPrefix = regexp.MustCompile(`^ERR Error compiling script \(new function\): user_script:\d+:`)

func (p serverPair) assertSameReply(command ...string) {
	redis, minium := p.sendToBoth(command...)
	for _, r := range []*reply{&redis, &minium} {
		r.Text = cmp.Or(syntaxErrorPrefix.FindString(r.Text), r.Text)
	}
	if !redis.Equal(minium) {
		shown := strings.Replace(strings.Join(command, " "), describeResults, "", 1)
		p.t.Errorf("%q\n Redis: %c %v\nminium: %c %v", shown, redis.Kind, redis, minium.Kind, minium)
	}
}

func TestEval_ConversionsLibrariesAndErrors(t *testing.T) {
	p := newServerPair(t)
	scripts, err := os.ReadFile("testdata/scripts.txt")
	require.NoError(t, err)
	for _, protocol := range []string{"2", "3"} {
		p.sendToBoth("HELLO", protocol)
		for source := range strings.SplitSeq(string(scripts), "\n") {
			if !strings.HasPrefix(source, "--") {
				p.sendToBoth("FLUSHALL")
				p.assertSameReply("EVAL", source, "2", "k1", "k2", "a1", "2")
			}
		}
		if t.Failed() {
			break
		}
	}
}

func TestEval_ShebangsAndTheScriptCache(t *testing.T) {
	p := newServerPair(t)
	for _, shebang := range []string{
		"", "#!lua\n", "#!lua", "#!\n", "#!js\n", "#!LUA\n", " #!lua\n", "#!lua \r\n", "#!lua name=x\n", "#!lua flags=\n", "#!lua flags=x\n",
		"#!lua flags=no-writes\n", "#!lua flags=no-writes,\n", "#!lua flags=allow-oom flags=no-writes\n",
		"#!lua flags=allow-oom,allow-stale,no-cluster,allow-cross-slot-keys\n",
	} {
		for _, body := range []string{"return redis.call('incr', 'n')", "return redis.call('get', 'n')", "\n\nerror('line')", "return +"} {
			source := shebang + body
			p.assertSameReply("EVAL", source, "0")
			p.assertSameReply("EVAL_RO", source, "0")
			p.assertSameReply("SCRIPT", "LOAD", source)
		}
	}
	const digest = "e0e1f9fabfc9d4800c877a703b823ac0578ff8db" // of "return 1"
	for command := range strings.SplitSeq(`EVALSHA $ 0; SCRIPT EXISTS $ x; EVAL_RO ^ 0; EVALSHA $ 0; EVALSHA_RO $ 1 k; EVALSHA $ 2 k;
		EVALSHA $ -1; EVALSHA $ x; EVALSHA short x; EVAL ^ 1; EVAL ^ 1.5; EVAL ^; SCRIPT EXISTS $ x $; SCRIPT EXISTS; SCRIPT KILL; SCRIPT;
		SCRIPT FLUSH x; SCRIPT FLUSH SYNC x; SCRIPT FLUSH ASYNC; EVALSHA $ 0; SCRIPT LOAD ^; SCRIPT FLUSH; SCRIPT EXISTS $; SCRIPT NOTHING;
		MULTI; EVALSHA $ 0; SCRIPT LOAD ^; EVALSHA $ 0; EVAL ^ 5; EXEC; COMMAND GETKEYS EVAL ^ 2 a b c; COMMAND GETKEYS EVAL ^ 0`, ";") {
		for _, spelling := range []string{digest, strings.ToUpper(digest)} {
			args := strings.Fields(strings.ReplaceAll(command, "$", spelling))
			p.assertSameReply(replaceArg(args, "^", "return 1")...)
		}
	}
}

// Each command that both servers have is refused in the same scripts.
func TestEval_RefusesTheSameCommands(t *testing.T) {
	p := newServerPair(t)
	const source = `local reply = redis.pcall(unpack(ARGV))
		return type(reply) == 'table' and reply.err and reply.err:match('.*not allowed from.*') or 'allowed'`
	redisInfos := indexCommandInfo(p.do(p.redis, "COMMAND"))
	for name, info := range indexCommandInfo(p.do(p.minium, "COMMAND")) {
		if redisInfos[name].Items == nil {
			continue
		}
		command := strings.Split(name, "|")
		for arity := info.Items[1].Int(); int64(len(command)) < max(arity, -arity); {
			command = append(command, "0")
		}
		p.assertSameReply(slices.Concat([]string{"EVAL", source, "0"}, command)...)
		p.assertSameReply(slices.Concat([]string{"EVAL_RO", source, "0"}, command)...)
	}
}

// describeResults starts a script. Its function shows values exactly, with fields in sorted order.
const describeResults = `
local function describeValue(value)
  if type(value) == 'number' then return value ~= value and 'nan' or string.format('%.17g', value) end
  if type(value) == 'userdata' then return 'null' end
  if type(value) ~= 'table' then return type(value) .. ' ' .. tostring(value) end
  local fields = {}
  for k, v in pairs(value) do fields[#fields + 1] = describeValue(k) .. '=' .. describeValue(v) end
  table.sort(fields)
  return '{' .. table.concat(fields, ',') .. '}'
end
local function describeCall(f, ...) return describeValue{pcall(f, ...)} end
`

func TestEval_LibrariesOnRandomInput(t *testing.T) {
	p, random := newServerPair(t), rand.New(rand.NewPCG(*seedFlag, 0))
	drawText := func(maxParts int, parts ...string) string {
		var text strings.Builder
		for range 1 + random.IntN(maxParts) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		return text.String()
	}
	drawNumber := func() string {
		return strconv.FormatFloat(float64(random.Int64()>>random.IntN(64))*[]float64{1, -1, 0.25, -0.001}[random.IntN(4)], 'g', -1, 64)
	}
	drawBytes := func() string {
		data := make([]byte, random.IntN(24))
		for i := range data {
			data[i] = byte([]int{random.IntN(4), 0x80 + random.IntN(0x60), 0xc0 + random.IntN(0x20), random.IntN(256)}[random.IntN(4)])
		}
		return string(data)
	}
	jsonParts := strings.Fields(`[ [ ] ] { } , , : "k": "a" " \ \n \u00e9 \ud83d \ude00 \u12 1 0 - + . e 0x f 1.5e3 true null nan inf I tru`)
	structParts := strings.Fields(`< > ! !2 !4 b B h H l L T i I i1 i3 I7 I9 f d x c c2 c0 s`)
	compareScript := func(body string, args ...string) {
		p.assertSameReply(slices.Concat([]string{"EVAL", describeResults + body, "0"}, args)...)
	}
	for i := 0; i < *commandCountFlag/200 && !t.Failed(); i++ {
		compareScript(`return describeCall(cjson.decode, ARGV[1])`, drawText(6, jsonParts...))
		compareScript(`return describeCall(cjson.decode, ARGV[1])`, `["`+drawText(4, jsonParts...)+`",`+drawText(2, jsonParts...)+`]`)
		compareScript(`return {cjson.encode{ARGV[1], ARGV[2] + 0}, cmsgpack.pack{ARGV[1], ARGV[2] + 0}}`, drawBytes(), drawNumber())
		compareScript(`return {describeCall(cmsgpack.unpack, ARGV[1]), describeCall(cmsgpack.unpack_one, ARGV[1])}`, drawBytes())
		compareScript(`local t = {} for name in ('tobit tohex bnot bswap band bor bxor lshift rshift arshift rol ror'):gmatch('%S+') do
			t[#t + 1] = bit[name](ARGV[1], ARGV[2]) end return t`, drawNumber(), drawNumber())
		compareScript(`return {describeCall(function() return struct.pack(ARGV[1], ARGV[3], ARGV[4], ARGV[3], ARGV[4]) end),
			describeCall(function() return struct.unpack(ARGV[1], ARGV[2]) end), describeCall(function() return struct.size(ARGV[1]) end)}`,
			drawText(4, structParts...), drawBytes(), drawNumber(), drawNumber())
	}
}

// The scenarios of TestServer_RepliesMatchRedis, with each command under test inside a script.
func TestEval_RandomCommands(t *testing.T) {
	d := newDiffer(t)
	for n, count := *seedFlag*1e6, 0; count < *commandCountFlag/10 && !t.Failed() && !isNearTestDeadline(t); n++ {
		sc := generateScenario(d.grammar, d.payloads, n, *groupFlag)
		count += len(sc.steps)
		var o outcome
		for range maxAttempts {
			if o = d.runInScripts(sc); o.difference == nil {
				break
			}
		}
		if diff := o.difference; diff != nil {
			assert.Failf(t, "replies differ", "scenario %d, line %d: %q\n Redis: %v\nminium: %v", n, diff.line, wrapInScript(sc, diff.line, diff.argv), diff.fullReplies[0], diff.fullReplies[1])
		}
	}
}

// runInScripts is [differ.runOnce]. A reply passes through Lua unchanged, but for the
// order of maps and sets, so the same canonical forms and known differences apply.
func (d *differ) runInScripts(sc scenario) outcome {
	lines := sc.buildScript()
	wrapped := slices.Clone(lines)
	for i, l := range lines {
		if l.step != nil && !l.step.setup && !l.argv.is("watch", "unwatch", "multi", "exec", "discard") {
			wrapped[i].argv = wrapInScript(sc, i, l.argv)
		}
	}
	d.runPipeline(d.redis, sc.buildPreamble())
	var redis trace
	d.runOnRedis(&redis, wrapped)
	reads := d.listFinalReads()
	d.runOnRedis(&redis, reads)
	lines, wrapped = append(lines, reads...), append(wrapped, reads...)
	minium := d.runOnMinium(sc, wrapped, redis.times)
	for _, replies := range [][]reply{redis.replies, minium} {
		distributeExecReplies(lines, replies)
		for i := range replies {
			if wrapped[i].argv.is("eval") {
				replies[i] = normalizeScriptReply(replies[i])
			}
		}
	}
	o := outcome{scenario: sc, lines: lines, redis: redis.replies, knownCounts: map[string]int{}}
	d.compare(&o, minium)
	return o
}

// wrapInScript declares the first argument as a key, and no other, so that it tests the choice of locks too.
func wrapInScript(sc scenario, lineIndex int, args argv) argv {
	protocol, function, keyCount, arguments := 2, []string{"call", "pcall"}[lineIndex%2], "0", "unpack(ARGV)"
	if sc.resp3 {
		protocol = 3
	}
	if len(args) > 1 {
		keyCount, arguments = "1", "KEYS[1], unpack(ARGV)"
	}
	source := fmt.Sprintf("redis.setresp(%d) return redis.%s(%q, %s)", protocol, function, args[0], arguments)
	return slices.Concat(argv{"EVAL", source, keyCount}, args[1:])
}

var scriptErrorSuffix = regexp.MustCompile(` script: [0-9a-f]{40}, on @user_script:1\.$`)

func normalizeScriptReply(r reply) reply {
	for i, item := range r.Items {
		r.Items[i] = normalizeScriptReply(item)
	}
	switch r.Kind {
	case redistest.Error:
		r.Text = scriptErrorSuffix.ReplaceAllString(r.Text, "")
	case redistest.Map:
		return sortItems(r, 2)
	case redistest.Set:
		return sortItems(r, 1)
	}
	return r
}
