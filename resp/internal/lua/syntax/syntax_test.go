package syntax

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// In these sources, @ stands for a loopCheckpoint, ! for a functionCheckpoint and $ for a concatCheckpoint.
func TestAnalyze_InsertsCheckpoints(t *testing.T) {
	for _, marked := range []string{
		`do end if a then elseif b then else end return;`,
		`while a do@ end for i = 1, 2 do@ end for k, v in f() do@(g)() end repeat@ until a`,
		`function a.b:c(d, ...)! end local function e()! return function()!end end`,
		"while a do@ -- do\n--[==[ repeat ]] ]==] f'do' f\"\\\"do\" f[[do]] end --",
		`return 1 .. 2 .. 3 .. 4`,
		`return a..b..c..d..$e..f..g..h..$i`,
		`return a..(b..(c..(d..$(e..f))))`,
		`f(a..b..c, a..b..c, {x = a..b..c; [a..b..c] = 1e-3, 0xe+1, .5})`,
	} {
		analysis, err := Analyze(strings.NewReplacer("@", "", "!", "", "$", "").Replace(marked), LoadedChunk)
		require.NoError(t, err, marked)
		assert.Equal(t, strings.NewReplacer("@", loopCheckpoint, "!", functionCheckpoint, "$", concatCheckpoint).Replace(marked), analysis.Instrumented)
	}
}

func TestAnalyze_ReturnsListsWithoutATable(t *testing.T) {
	for source, expected := range map[string]string{
		`return`:                              `return`,
		`do return{a,{b}}end return {f(),1,}`: `do return true,a,{b} end return  true,f(),1, nil `,
		`return {function() return {1} end}`:  `return  true,function()` + functionCheckpoint + ` return {1} end `,
	} {
		analysis, err := Analyze(source, ScriptChunk)
		require.NoError(t, err)
		assert.Equal(t, expected, analysis.Instrumented)
	}
	for _, results := range []string{`t`, `{}`, `{1}, 2`, `{1} or 2`, `({1})`, `{1, f()}`, `{...,}`, `{1; 2}`, `{1, a = 2}`, `{[1] = 1}`, `{1,2,3,4,5,6,7,8,9}`} {
		analysis, err := Analyze("local t = {1} return "+results, ScriptChunk)
		require.NoError(t, err)
		assert.Equal(t, "local t = {1} return false, "+results, analysis.Instrumented)
	}
}

func TestAnalyze_ListsCalls(t *testing.T) {
	analysis, err := Analyze(`local key, name = KEYS[1], "get"
		redis.call(name, key) redis.pcall('del', ARGV[1], unpack(KEYS)) redis.call('echo', (f()))`, ScriptChunk)
	require.NoError(t, err)
	assert.False(t, analysis.HasHiddenCalls)
	assert.Equal(t, []Call{
		{Arguments: []Argument{{Constant: "get"}, {IsKey: true}}},
		{Arguments: []Argument{{Constant: "del"}, {}, {IsKey: true}}, IsVariadic: true},
		{Arguments: []Argument{{Constant: "echo"}, {}}},
	}, analysis.Calls)
}

func TestAnalyze_FindsWhatMayModifyGlobals(t *testing.T) {
	for expected, sources := range map[bool][]string{
		false: {
			`local x, m = 1, math x = m.max(math[ARGV[1]], #string) KEYS[1], ARGV.x = pcall(redis.call, 'ping')`,
			`local string = {} string.x = 1 function string:f(...) self, arg = 1, 2 end`,
		},
		true: {
			`x = 1`, `local a a, tostring = 1, 2`, `function f() end`, `do local x end x = 1`, `local function f() KEYS = {} end`,
			`math.pi = 3`, `math[1] = 3`, `redis.call = nil`, `redis.x = nil`, `function table.f() end`, `function table:f() end`, `(math).pi = 3`,
			`local m = math m.pi = 3`, `local m = {} m = math`, `local m = math m = m`, `f(math)`, `math:f()`, `return math`, `local t = {math}`,
			`local t = {[math] = 1}`, `local m = false or math`, `t()[math] = 1`, `for k in next, math do end`, `local x = t + math`,
			`local a, b = 1, 2, math`, `unpack(KEYS, math)`, `redis.call(math)`, `local x = _G.x`, `loadstring('')`,
		},
	} {
		for _, source := range sources {
			analysis, err := Analyze(source, ScriptChunk)
			require.NoError(t, err, source)
			assert.Equal(t, expected, analysis.MayModifyGlobals, source)
		}
	}
}

func TestAnalyze_RejectsGoto(t *testing.T) {
	_, err := Analyze("local goto\ngoto done ::done::", ScriptChunk)
	assert.EqualError(t, err, "2: '=' expected near 'done'")
}
