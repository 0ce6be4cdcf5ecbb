package rules

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gitlatch/config"
	"gitlatch/internal/realgit"
	"gitlatch/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// The names sort differently as files and as folders, and some are both in turn.
var editedPaths = []string{"a", "a/b", "a.b", "a0", "a/b/c", "a-b/c", "free/x", "frozen/y", "é z"}

const editing = `clear() { d=$1; while [ "$d" != . ]; do [ -d "$d" ] && [ ! -L "$d" ] || rm -f "$d"; d=$(dirname "$d"); done; rm -rf "$1"; mkdir -p "$(dirname "$1")"; }
	isFile() { [ -f "$1" ] && [ ! -L "$1" ]; }
	put() { clear "$1"; printf "$2" > "$1"; }
	append() { ! isFile "$1" || printf "$2" >> "$1"; }
	prepend() { ! isFile "$1" || { printf "$2" | cat - "$1" > ../next; mv ../next "$1"; }; }
	shorten() { ! isFile "$1" || sed -i 1d "$1"; }
	executable() { ! isFile "$1" || chmod +x "$1"; }
	link() { clear "$1"; ln -s "$2" "$1"; }
	`

func randomEdits(random *rand.Rand) (script string) {
	for range 1 + random.IntN(4) {
		content := ""
		for range 1 + random.IntN(4) {
			content += []string{`fine\n`, `bad\n`, `  bad\r\n`, `WORSE\n`, `bad N\n`, `bad N worse\n`, `bad N\n`, `\n`, `N\0\n`, `bad N`}[random.IntN(10)]
			content = strings.ReplaceAll(content, "N", fmt.Sprint(random.IntN(1e6)))
		}
		verb := []string{"put", "put", "put", "append", "append", "prepend", "shorten", "executable", "link", "clear"}[random.IntN(10)]
		script += fmt.Sprintf("%s '%s' '%s'\n", verb, editedPaths[random.IntN(len(editedPaths))], content)
	}
	return script
}

func listed(found *scan) (all []string) {
	for _, firing := range found.firings() {
		for finding := range firing.All {
			all = append(all, fmt.Sprintf("%s %+v", firing.Rule.ID, finding))
		}
	}
	return all
}

func TestScanBlobs_findsWhatThePatchShows(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("git is always asked")
	}
	set, _ := Compile([]config.Rule{
		{Advice: config.Advice{ID: "bad"}, Pattern: `bad\b`, Exclude: []string{"free"}},
		{Advice: config.Advice{ID: "worse"}, Pattern: "(?i)worse", Paths: []string{"a/**", "free/*"}},
		{Advice: config.Advice{ID: "changed"}, Paths: []string{"**"}},
	})
	b, random, told := testbed.New(t), rand.New(rand.NewPCG(5, 6)), 0
	const rounds = 200
	for round := range rounds {
		script := randomEdits(random) + "git add -A\n"
		switch random.IntN(12) {
		case 0:
			script += "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module\n"
		case 1:
			script += "git repack -qad\n"
		case 2:
			script += fmt.Sprintf("echo bad > intended%d; git add -N .\n", round)
		case 3, 4:
			script += randomEdits(random) // the work tree differs from the index
		}
		ends := []string{"HEAD", ""}
		if script = "git commit -q --allow-empty -m before\n" + script; round%2 == 1 {
			script, ends = script+"git commit -q --allow-empty -m after\n", []string{fmt.Sprint("HEAD~", 1+random.IntN(3)), "HEAD"}
		}
		ends = append(strings.Fields(b.Setup(editing+script+"git rev-parse "+strings.Join(ends, " ")).Stdout), "")
		git, _ := realgit.Find("", b.Environ(), b.Repo)
		want, err := set.scanPatch(git, ends[0], ends[1])
		if err != nil {
			t.Fatal(err)
		}
		if got := set.scanBlobs(git.Files(true), ends[0], ends[1]); got != nil {
			if told++; !slices.Equal(listed(got), listed(want)) {
				t.Fatalf("after\n%s\ngot  %q\nwant %q", script, listed(got), listed(want))
			}
		}
	}
	if told < rounds/2 {
		t.Errorf("the blobs told only %d of %d changes", told, rounds)
	}
}

func TestCheck_asksNothingAboutAnOrdinaryChange(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("git is always asked")
	}
	b := testbed.New(t)
	head := b.Setup("echo bad >> a.txt; git add a.txt; git rev-parse HEAD").Stdout
	set, _ := Compile([]config.Rule{{Advice: config.Advice{ID: "bad"}, Pattern: "bad"}})
	git, _ := realgit.Find("", b.Environ(), b.Repo)
	git.Path = "/nonexistent"
	if firings, err := set.Check(git, Change{Bases: strings.Fields(head)}); err != nil || len(firings) != 1 {
		t.Errorf("got %+v (%v)", firings, err)
	}
}

// Each "o" is a false start for one pattern, and the other's first letter never comes.
func TestCheck_minifiedLine(t *testing.T) {
	b := testbed.New(t)
	b.Policy("[[rule]]\nid='a'\npattern='otel'\nwhy='w'\ninstead='i'\n[[rule]]\nid='b'\npattern='glog'\nwhy='w'\ninstead='i'")
	b.Setup(`{ yes 'var o=foo(o);' | head -n 2000000 | tr -d '\n'; printf '\notel\n'; } > min.js; git add min.js`)
	result := b.Run("gitlatch check")
	testbed.Contains(t, result.Stdout+result.Stderr, "min.js:2: otel")
}

func TestCheck_quotesANewLineAfterManyOldOnes(t *testing.T) {
	b := testbed.New(t)
	head := b.Setup("seq -f 'bad %g' 1500 > f; save old; echo 'bad new' >> f; git add f; git rev-parse HEAD").Stdout
	set, _ := Compile([]config.Rule{{Advice: config.Advice{ID: "bad"}, Pattern: "bad"}})
	git, _ := realgit.Find("", b.Environ(), b.Repo)
	firings, err := set.Check(git, Change{Bases: strings.Fields(head)})
	if err != nil || len(firings) != 1 || !slices.Equal(slices.Collect(firings[0].All), []Finding{{"f", 1501, "bad new"}}) {
		t.Errorf("got %+v (%v)", firings, err)
	}
}
