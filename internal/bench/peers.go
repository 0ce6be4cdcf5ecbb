package main

import (
	"encoding/json"
	"fmt"
	"go/build"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
)

func hook() {
	makeRepo("tiny", 2, 5)
	call := func(line string, status int) job {
		payload, _ := json.Marshal(map[string]any{"hook_event_name": "PreToolUse", "cwd": work + "/tiny", "tool_name": "Bash", "tool_input": map[string]string{"command": line}})
		return job{dir: "tiny", stdin: string(payload), status: status}
	}
	fmt.Println("| Shell line | `gitlatch hook`, ms | block-no-verify, ms | Times as fast |\n|---|--:|--:|--:|")
	for _, j := range []struct {
		line   string
		status int
	}{{"ls -la && npm test", 0}, {"git status", 0}, {"git add -A && git commit -m wip", 0}, {"git commit -m wip", 0}, {"git commit --no-verify -m wip", 2}} {
		c := call(j.line, j.status)
		ms := race(60, c.with(cli, "hook", "claude"), c.with(os.Getenv("BLOCK_NO_VERIFY")))
		fmt.Printf("| `%s` | %.2f | %.1f | %.1f |\n", j.line, ms[0], ms[1], ms[1]/ms[0])
	}
	fmt.Println("\n| A line made of | 10 kB, ms | 100 kB, ms | 1 MB, ms |\n|---|--:|--:|--:|")
	for _, piece := range []string{"echo N > fN; ", "git log -N; ", "git commit -m N; ", "export VN=1; (cd dN); "} {
		var jobs []job
		for _, size := range []int{10_000, 100_000, 1_000_000} {
			var line strings.Builder
			for n := 0; line.Len() < size; n++ {
				line.WriteString(strings.ReplaceAll(piece, "N", fmt.Sprint(n)))
			}
			jobs = append(jobs, call(line.String(), 0).with(cli, "hook", "claude"))
		}
		ms := race(3, jobs...)
		fmt.Printf("| `%s` | %.0f | %.0f | %.0f |\n", strings.TrimSpace(piece), ms[0], ms[1], ms[2])
	}
}

// writeRules writes the same rules for gitlatch and, with keywords to speed it up, for gitleaks.
func writeRules(dir string, count int) {
	shapes := []string{`NAME\.(Tracer|Meter)\(`, `\bNAME\.Print(f|ln)?\(`, `(?i)NAME_key\s*=\s*"\w+"`, `import\s+"legacy/NAME"`, `NAME\.Skip\w*\(`}
	names := strings.Fields("otel glog billing kafka redis stripe sentry viper mongo gorm")
	var ours, theirs string
	for i := range count {
		name := names[(i+i/len(names))%len(names)]
		pattern := strings.Replace(shapes[i%len(shapes)], "NAME", name, 1)
		ours += fmt.Sprintf("[[rule]]\nid = 'r%d'\npattern = '%s'\nwhy = 'w'\ninstead = 'i'\n", i, pattern)
		theirs += fmt.Sprintf("[[rules]]\nid = 'r%d'\nregex = '%s'\nkeywords = ['%s']\n", i, pattern, name)
	}
	write(work+"/"+dir+"/.gitlatch.toml", ours)
	write(work+"/"+dir+".gitleaks.toml", theirs)
}

func write(path, content string) {
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		log.Fatal(err)
	}
}

// stageGoSource stages about so many lines of the Go distribution's source: real code that no rule was tuned to.
func stageGoSource(dir string, lines int) {
	count := 0
	err := filepath.WalkDir(build.Default.GOROOT+"/src/", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || lines <= 0 || !strings.HasSuffix(path, ".go") {
			return err
		}
		content, err := os.ReadFile(path)
		count, lines = count+1, lines-strings.Count(string(content), "\n")
		write(fmt.Sprintf("%s/%s/f%d.go", work, dir, count), string(content))
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	sh(dir, "git add .")
}

func rules() {
	fmt.Println("| Staged lines | Rules | `gitlatch check`, ms | gitleaks, ms | Times as fast | `git diff`, ms | Resident, MB |\n|--:|--:|--:|--:|--:|--:|--:|")
	for _, size := range []struct{ lines, rounds int }{{4_000, 40}, {760_000, 3}} {
		for _, count := range []int{2, 50} {
			dir := fmt.Sprint("rules-", size.lines, "-", count)
			sh("", "git init -q "+dir)
			writeRules(dir, count)
			sh(dir, "git add .; git commit -qm rules")
			stageGoSource(dir, size.lines)
			j := job{dir: dir}
			leaks := j.with(os.Getenv("GITLEAKS"), "git", "--pre-commit", "--staged", "-c", "../"+dir+".gitleaks.toml")
			leaks.env = []string{"PATH=" + work + "/realgit"}
			ms := race(size.rounds, j.with(cli, "check"), leaks, j.with(realGit, "diff", "--cached", "-U0"))
			fmt.Printf("| %d | %d | %.1f | %.0f | %.1f | %.1f | %.0f |\n", size.lines, count, ms[0], ms[1], ms[1]/ms[0], ms[2], j.with(cli, "check").peakMB())
		}
	}
}
