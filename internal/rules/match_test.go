package rules

import (
	"fmt"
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

func FuzzScan(f *testing.F) {
	f.Add("diff --git a a\nindex 0..1 100644\n--- a\n+++ a\n@@ -1 +1,2 @@\n-x\n+x\n+bad\n\\ No newline\n", "bad\n+++ b\n@@ -0 +9 @@\ndiff --git c c")
	set, _ := Compile([]config.Rule{{Advice: config.Advice{ID: "a"}, Pattern: "bad"}, {Advice: config.Advice{ID: "b"}, Paths: []string{"a"}}})
	f.Fuzz(func(t *testing.T, patch, content string) {
		if found, err := set.readPatch(strings.NewReader(patch)); err == nil {
			found.firings()
		}
		// Whatever a text file holds, its lines are never taken for the patch's own.
		lines := strings.Split(strings.ReplaceAll(content, "\x00", ""), "\n")
		found, err := set.readPatch(strings.NewReader(fmt.Sprintf("diff --git f f\nindex 0..1\n@@ -0,0 +1 @@\n+%s\n+bad\n", strings.Join(lines, "\n+"))))
		if err != nil || len(found.files) != 1 || int(found.hits[len(found.hits)-1].line) != len(lines)+1 {
			t.Fatalf("%q: %+v, %v", content, found.hits, err)
		}
	})
}
