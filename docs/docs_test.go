// Package docs holds the manual. Its tests keep the pages true.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gitlatch/config"
	"gitlatch/internal/dev/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var (
	transcripts = regexp.MustCompile("(?s)```console\n(.*?)```")
	// What differs from run to run: the ids of events and commits, and times.
	changing = regexp.MustCompile(`\b[a-z]*\d[0-9a-z]{6,11}\b|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`)
	// The log shows how long a call took only if the machine was slow.
	durations = regexp.MustCompile(` [\d.]+m?s\b`)
)

// replay runs the commands of a page's transcripts in one shell, and expects all that the page
// shows. A line of "..." stands for any output.
func replay(t *testing.T, b *testbed.Bed, page string) {
	var script, pattern strings.Builder
	for _, transcript := range transcripts.FindAllStringSubmatch(read(t, page), -1) {
		for line := range strings.Lines(transcript[1]) {
			switch command, isCommand := strings.CutPrefix(line, "$ "); {
			case isCommand:
				script.WriteString("echo '$'\n" + command)
				pattern.WriteString(`\$\n`)
			case line == "...\n":
				pattern.WriteString(`(?:[^$\n].*\n)+`)
			default:
				line = regexp.QuoteMeta(changing.ReplaceAllString(line, "\x00"))
				pattern.WriteString(regexp.MustCompile(` +`).ReplaceAllString(strings.ReplaceAll(line, "\x00", `\S+(?: \S+)?`), " +"))
			}
		}
	}
	result := b.Run("exec 2>&1\n" + script.String())
	if script.Len() == 0 || !regexp.MustCompile(`\A`+pattern.String()+`\z`).MatchString(durations.ReplaceAllString(result.Stdout, "")) {
		t.Errorf("%s shows something else than this:\n%s", page, result)
	}
}

func TestTour(t *testing.T) { replay(t, testbed.New(t), "tour.md") }

func TestReadme(t *testing.T) {
	b := testbed.New(t)
	b.Setup(`git reset -q --hard; echo 'package retry' >retry.go; share; echo '// TODO: back off' >>retry.go
		hook pre-commit '! git grep --cached -n TODO'; mv ../repo ../app`)
	b.Repo, b.Env = b.Root+"/app", []string{"CLAUDE_CODE_CHILD_SESSION=1"}
	replay(t, b, "../README.md")
}

func TestEachGuardHasASection(t *testing.T) {
	for _, guard := range config.Guards {
		testbed.Contains(t, read(t, "guards.md"), "\n## `"+guard.ID+"`\n")
	}
}

func TestLinks(t *testing.T) {
	pages, _ := filepath.Glob("*.md")
	top, _ := filepath.Glob("../*.md")
	links, headings := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	dropped := regexp.MustCompile(`[^\w -]`)
	for _, page := range append(pages, top...) {
		for _, link := range links.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			data, err := os.ReadFile(target)
			found := err == nil && link[2] == ""
			for _, heading := range headings.FindAllStringSubmatch(string(data), -1) {
				found = found || strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == link[2]
			}
			if !found {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}
