package rules

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gitlatch/config"
	"gitlatch/internal/dev/testbed"
	"gitlatch/internal/git"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func open(t *testing.T, b *testbed.Bed) (git.Client, *git.Repo) {
	t.Helper()
	client, err := git.Find("", b.Environ(), b.Repo)
	if err != nil {
		t.Fatal(err)
	}
	repo, err := client.StartRepo(config.RepoFile).Wait()
	if err != nil {
		t.Fatal(err)
	}
	return client, repo
}

// tree is a work tree's files. A content that begins with "->" is a symbolic link.
type tree map[string]string

// The names sort differently as files and as folders, and some are both in turn.
var editedPaths = []string{"a", "a/b", "a.b", "a0", "a/b/c", "free/x", "free/y", "é z", "q\"\t"}

func (files tree) edited(random *rand.Rand) tree {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	files = maps.Clone(files)
	for range 1 + random.IntN(4) {
		path, other, content := pick(editedPaths...), pick(editedPaths...), ""
		for range 1 + random.IntN(4) {
			line := pick("fine\n", "bad\n", "  bad\r\n", "WORSE\n", "bad N\n", "bad N worse\n", "bad N ok\n", "\n", "++ b/free/x\n", "@@ -1 +1 @@\n")
			content += strings.ReplaceAll(line, "N", fmt.Sprint(random.IntN(1e6)))
		}
		old := strings.TrimPrefix(files[path], "->")
		_, rest, _ := strings.Cut(old, "\n")
		switch verb := pick("put", "append", "append", "prepend", "shorten", "move", "link", "remove"); {
		case strings.HasPrefix(files[path], "\x00") || verb == "remove":
			content = ""
		case old == "" && random.IntN(6) == 0:
			content = "\x00\n" + content
		case verb == "append":
			content = old + content
		case verb == "prepend":
			content += old
		case verb == "shorten":
			content = rest
		case verb == "link":
			content = "->" + content
		case verb == "move" && !strings.HasPrefix(files[other], "\x00"):
			content = files[other]
			delete(files, other)
		}
		maps.DeleteFunc(files, func(name, _ string) bool {
			return strings.HasPrefix(name+"/", path+"/") || strings.HasPrefix(path, name+"/")
		})
		if content != "" {
			files[path] = content
		}
	}
	return files
}

func (files tree) write(t *testing.T, dir string) {
	t.Helper()
	err := os.RemoveAll(dir)
	for name, content := range files {
		path := filepath.Join(dir, name)
		target, isLink := strings.CutPrefix(content, "->")
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o755)
		}
		if err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o644)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}

// count adds up the lines that break a rule, by their text, with no diff at all.
func (files tree) count(r config.Rule, into map[string]int, sign int) {
	for name, content := range files {
		if strings.HasPrefix(content, "\x00") || len(r.Exclude) > 0 && strings.HasPrefix(name, "free/") {
			continue
		}
		for line := range strings.Lines(strings.TrimPrefix(content, "->")) {
			if regexp.MustCompile(r.Pattern).MatchString(line) && (r.Unless == "" || !strings.Contains(line, r.Unless)) {
				into[strings.TrimSpace(line)] += sign
			}
		}
	}
}

// A line fires as often as the files hold it more often than before. That must be so for the index,
// for each commit of a history, and for a range.
func TestCheck_findsWhatCountingLinesFinds(t *testing.T) {
	rules := []config.Rule{
		{Advice: config.Advice{ID: "bad"}, Pattern: `bad\b`, Unless: "ok", Exclude: []string{"w/free"}},
		{Advice: config.Advice{ID: "worse"}, Pattern: "(?i)worse"},
		{Advice: config.Advice{ID: "changed"}, Paths: []string{"w/"}},
	}
	set, _ := Compile(rules)
	b, random := testbed.New(t), rand.New(rand.NewPCG(5, 6))
	judged := func(work Work, err error) []Firing {
		t.Helper()
		client, _ := open(t, b)
		firings, problem := set.Check(client, work)
		if err != nil || problem != nil {
			t.Fatal(err, problem)
		}
		return firings
	}
	expect := func(firings []Firing, commit string, before, after tree) {
		t.Helper()
		var got, want []string
		for _, firing := range firings {
			for _, f := range firing.Findings {
				name := strings.TrimPrefix(f.Path, "w/")
				if commit != "" && f.Commit != commit {
					continue
				} else if f.Line == 0 {
					f.Text = name
				} else if line := strings.Split(strings.TrimPrefix(after[name], "->"), "\n")[f.Line-1]; strings.TrimSpace(line) != f.Text {
					t.Fatalf("%+v: that line is %q", f, line)
				}
				got = append(got, firing.Rule.ID+" "+f.Text)
			}
		}
		for _, r := range rules[:2] {
			counts := map[string]int{}
			before.count(r, counts, -1)
			after.count(r, counts, 1)
			for line, n := range counts {
				want = append(want, slices.Repeat([]string{r.ID + " " + line}, max(n, 0))...)
			}
		}
		for _, name := range editedPaths {
			if before[name] != after[name] {
				want = append(want, "changed "+name)
			}
		}
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Fatalf("from %q\nto %q\ngot  %q\nwant %q", before, after, got, want)
		}
	}
	trees, commits := []tree{{}}, []string{""}
	for round := 1; round <= 100; round++ {
		trees = append(trees, trees[round-1].edited(random))
		trees[round].write(t, b.Repo+"/w")
		b.Setup("git add -A")
		expect(judged(Staged(open(t, b))), "", trees[round-1], trees[round])
		commits = append(commits, strings.TrimSpace(b.Setup("git commit -q --allow-empty -m m; git rev-parse HEAD").Stdout))
		back := 1 + random.IntN(min(round, 5))
		client, repo := open(t, b)
		work, _, err := Range(client, repo, fmt.Sprint("HEAD~", back, "..HEAD"))
		expect(judged(work, err), "", trees[round-back], trees[round])
	}
	client, repo := open(t, b)
	history := judged(History(client, repo, 1000))
	for round := 1; round < len(trees); round++ {
		expect(history, commits[round], trees[round-1], trees[round])
	}
}

func staged(t *testing.T, b *testbed.Bed, rules ...config.Rule) []Firing {
	t.Helper()
	set, _ := Compile(rules)
	client, repo := open(t, b)
	work, err := Staged(client, repo)
	firings, problem := set.Check(client, work)
	if err != nil || problem != nil || len(firings) == 0 {
		t.Fatal(firings, err, problem)
	}
	return firings
}

// Each "o" is a false start for one pattern, and the other's first letter never comes.
func TestCheck_minifiedLine(t *testing.T) {
	b := testbed.New(t)
	b.Setup(`{ yes 'var o=foo(o);' | head -n 2000000 | tr -d '\n'; printf '\notel\n'; } > min.js; git add min.js`)
	if got := staged(t, b, config.Rule{Pattern: "otel"}, config.Rule{Pattern: "glog"})[0].Findings; len(got) != 1 || got[0].Line != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestCheck_quotesANewLineAfterManyMovedOnes(t *testing.T) {
	b := testbed.New(t)
	b.Setup("seq -f 'bad %g' 1500 > f; save old; git mv f g; echo 'bad new' >> g; git add g")
	if got := staged(t, b, config.Rule{Pattern: "bad"})[0].Findings; len(got) != 1 || got[0].Line != 1501 || got[0].Text != "bad new" {
		t.Errorf("got %+v", got)
	}
}

func TestCheck_quotesNoSecret(t *testing.T) {
	token, padding := "ghp_"+strings.Repeat("Zq7", 12), strings.Repeat("x ", 100)
	for name, test := range map[string]struct {
		line   string
		rule   config.Rule
		secret bool
	}{
		"a token's shape":     {"a " + token, config.Rule{Pattern: `ghp_\w+`}, true},
		"only its prefix":     {"a " + token, config.Rule{Pattern: `ghp_`}, true},
		"the second match":    {"ghp_ " + token, config.Rule{Pattern: `ghp_`}, true},
		"said by the rule":    {"pin Zq7", config.Rule{Pattern: "pin", Secret: true}, true},
		"beside the match":    {"print(1, " + token + ")", config.Rule{Pattern: `print\(`}, false},
		"cut by the excerpt":  {padding + token + " and more, print" + padding, config.Rule{Pattern: "print"}, false},
		"another rule's":      {"print pin Zq7", config.Rule{Pattern: "print"}, false},
		"a name, not a value": {"print(token=name)", config.Rule{Pattern: `print\(`}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := testbed.New(t)
			b.Setup("echo '" + test.line + "' > f; git add f")
			other := config.Rule{Advice: config.Advice{ID: "other"}, Pattern: "pin", Secret: true}
			if got := staged(t, b, test.rule, other)[0].Findings[0]; got.Secret != test.secret || strings.Contains(got.Text, "Zq7") {
				t.Errorf("got %+v", got)
			}
		})
	}
}
