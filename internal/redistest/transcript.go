package redistest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A Transcript is a sequence of commands and replies on a server that starts
// empty. A file holds any number, with blank lines between them:
//
//	# The first comment is the name.
//	HELLO 3
//	ZADD z -0 "a b" 1 <65 times x>  =>  2
//	ZSCORE z "a b"  =>  0  <>  -0
//
// Quoted arguments are as in Go, and replies as [Reply.String] shows them. With no reply given,
// any but an error is accepted. After <> comes Redis's reply, where minium differs on purpose.
type Transcript struct {
	Name      string
	Exchanges []Exchange
}

// An Exchange is a line of a [Transcript].
type Exchange struct {
	Args          []string
	Minium, Redis string // the replies
}

// ReadTranscripts reads the .txt files of a directory.
func ReadTranscripts(tb testing.TB, dir string) (transcripts []Transcript) {
	tb.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*.txt"))
	if len(paths) == 0 {
		tb.Fatalf("no transcripts in %s", dir)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		for paragraph := range strings.SplitSeq(string(text), "\n\n") {
			if t := parseTranscript(paragraph); t.Exchanges != nil {
				t.Name = strings.TrimSuffix(filepath.Base(path), ".txt") + "/" + t.Name
				transcripts = append(transcripts, t)
			}
		}
	}
	return transcripts
}

func parseTranscript(paragraph string) (t Transcript) {
	for line := range strings.Lines(strings.TrimSpace(paragraph)) {
		line = strings.TrimSuffix(line, "\n")
		if comment, ok := strings.CutPrefix(line, "#"); ok {
			if t.Name == "" {
				t.Name = strings.TrimSpace(comment)
			}
			continue
		}
		command, replies, _ := strings.Cut(line, "  =>  ")
		minium, redis, differs := strings.Cut(replies, "  <>  ")
		if !differs {
			redis = minium
		}
		t.Exchanges = append(t.Exchanges, Exchange{parseArgs(command), minium, redis})
	}
	return t
}

var (
	argPattern         = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|<(\d+) times (.)>|\S+`)
	unquotedArgPattern = regexp.MustCompile(`^[!$-~][!#-~]*$`)
)

func parseArgs(line string) (args []string) {
	for _, match := range argPattern.FindAllStringSubmatch(line, -1) {
		arg := match[0]
		if n, err := strconv.Atoi(match[1]); err == nil {
			arg = strings.Repeat(match[2], n)
		} else if text, err := strconv.Unquote(arg); err == nil && arg[0] == '"' {
			arg = text
		}
		args = append(args, arg)
	}
	return args
}

// FormatArgs formats a command in the syntax of a [Transcript].
func FormatArgs(args []string) string {
	const longRun = 40
	written := slices.Clone(args)
	for i, arg := range args {
		switch {
		case !unquotedArgPattern.MatchString(arg):
			written[i] = strconv.Quote(arg)
		case len(arg) > longRun && strings.Count(arg, arg[:1]) == len(arg):
			written[i] = "<" + strconv.Itoa(len(arg)) + " times " + arg[:1] + ">"
		}
	}
	return strings.Join(written, " ")
}

// Check fails the test unless actual is the expected reply, which is e.Minium or e.Redis.
func (e Exchange) Check(tb testing.TB, expected string, actual Reply, err error) {
	tb.Helper()
	switch {
	case err != nil:
		tb.Fatalf("%s: %v", FormatArgs(e.Args), err)
	case expected == "" && actual.Kind == Error, expected != "" && expected != actual.String():
		tb.Errorf("%s\nexpected: %s\n  actual: %v", FormatArgs(e.Args), expected, actual)
	}
}
