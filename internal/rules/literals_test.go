package rules

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"gitlatch/config"
)

// agrees holds the search for literals against the plain regular expression.
func agrees(t *testing.T, patterns []string, line string) {
	var rules []config.Rule
	for _, pattern := range patterns {
		if _, err := regexp.Compile(pattern); err != nil || pattern == "" {
			return
		}
		rules = append(rules, config.Rule{Pattern: pattern})
	}
	set, err := Compile(rules)
	if err != nil {
		t.Fatal(err)
	}
	for i, pattern := range patterns {
		if want := regexp.MustCompile(pattern).MatchString(line); set.Fires(i, line) != want {
			t.Fatalf("%q among %q on %q: want %v", pattern, patterns, line, want)
		}
	}
}

func TestFires_agreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	join := func(pieces ...string) (s string) {
		for range 1 + random.IntN(5) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 10_000 {
		pattern := func() string {
			return join("a", "b", "ab", "k", "S", "é", "(?i)", "(a|bc)", "(a|)", "[ab]", "[^a]", ".", "?", "*", "+", "{0,2}", "{2}", "|", "^", "$", `\b`)
		}
		agrees(t, []string{pattern(), pattern()}, join("a", "b", "c", "A", "B", " ", "\u212a", "ſ", "É", "é", "\xff"))
	}
}

func FuzzFires(f *testing.F) {
	f.Add(`otel\.(Tracer|Meter)\(`, `(?i)[ab]k+|x`, `otel.Meter(AK`)
	f.Fuzz(func(t *testing.T, first, second, line string) {
		if line != "" && !strings.ContainsAny(line, "\r\n") {
			agrees(t, []string{first, second}, line)
		}
	})
}

func FuzzPatchReader(f *testing.F) {
	const start = ":000000 100644 0 1 A\tf\n\ndiff --git f f\n@@ -0,0 +1 @@\n"
	f.Add(start+"-x\n+bad\n\\ No newline\n", "bad\n+++ b\n@@ -0 +9 @@\ndiff --git c c\n:0 0 0 0 A\tg")
	set, _ := Compile([]config.Rule{{Pattern: "bad"}})
	read := func(patch string) (*diff, error) {
		d := newDiff(span{})
		return d, (&patchReader{set: set, diff: d}).readAll(strings.NewReader(patch))
	}
	f.Fuzz(func(t *testing.T, patch, content string) {
		if d, err := read(patch); err == nil {
			d.addedLines(set.rules[0])
		}
		// Whatever a text file holds, its lines are never taken for the patch's own.
		lines := strings.Split(strings.ReplaceAll(content, "\x00", ""), "\n")
		d, err := read(start + "+" + strings.Join(lines, "\n+") + "\n+bad\n")
		found := d.addedLines(set.rules[0])
		if err != nil || len(d.files) != 1 || found[len(found)-1].Line != len(lines)+1 {
			t.Fatalf("%q: %+v, %v", content, found, err)
		}
	})
}
