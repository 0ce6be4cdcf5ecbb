package main

import (
	"fmt"
	"go/build"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// writeRules writes the same rules for gitlatch and for gitleaks, and for gitleaks again with keywords, which speed it up.
func writeRules(dir string, count int) {
	shapes := []string{`NAME\.(Tracer|Meter)\(`, `\bNAME\.Print(f|ln)?\(`, `(?i)NAME_key\s*=\s*"\w+"`, `import\s+"legacy/NAME"`, `NAME\.Skip\w*\(`}
	names := strings.Fields("otel glog billing kafka redis stripe sentry viper mongo gorm")
	var ours, plain, aided string
	for i := range count {
		name := names[(i+i/len(names))%len(names)]
		pattern := strings.Replace(shapes[i%len(shapes)], "NAME", name, 1)
		ours += fmt.Sprintf("[[rule]]\nid = 'r%d'\npattern = '%s'\nwhy = 'w'\ninstead = 'i'\n", i, pattern)
		theirs := fmt.Sprintf("[[rules]]\nid = 'r%d'\nregex = '%s'\n", i, pattern)
		plain, aided = plain+theirs, aided+theirs+"keywords = ['"+name+"']\n"
	}
	write(work+"/"+dir+"/.gitlatch.toml", ours)
	write(work+"/"+dir+".plain.toml", plain)
	write(work+"/"+dir+".keywords.toml", aided)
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

// stageEdits stages about 4,000 lines that are scattered over files of ten times as many.
func stageEdits(dir string) {
	stageGoSource(dir, 40_000)
	sh(dir, "sed -i '0~100,+9d' *.go; git commit -qam shortened")
	stageGoSource(dir, 40_000)
}

// underRules times the calls that the relay has a part in.
func underRules() {
	makeRepo("under-rules", 2, 5)
	writeRules("under-rules", 2)
	sh("under-rules", "git add .; git commit -qm rules; git push -q")
	const edit = "echo $RANDOM > d1/xaaa"
	fmt.Println(overheadHeader)
	overhead(300, "`commit` with two commit rules", job{dir: "under-rules", before: edit}, "commit -qam edit")
	sh("under-rules", "git push -q; rm -r .git/hooks/pre-commit .git/gitlatch")
	overhead(300, "the same with no hook", job{dir: "under-rules", before: edit}, "commit -qam edit")
	sh("under-rules", "git push -q")
	overhead(100, "`push` of a commit", job{dir: "under-rules", before: edit + "; git commit -qam edit"}, "push -q")
	fmt.Println()
}

func rules() {
	underRules()
	fmt.Println("| Staged | Rules | `gitlatch check`, ms | Resident, MB | gitleaks, ms | Times as fast | With keywords, ms | Times as fast | `git diff`, ms |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
	const violation = `echo 'otel.Tracer("x")' >> f3.go; git add .`
	for i, change := range []struct {
		label          string
		rounds, status int
		stage          func(dir string)
	}{
		{"4,000 lines in new files", 100, 0, func(dir string) { stageGoSource(dir, 4_000) }},
		{"the same with a finding", 100, 1, func(dir string) { stageGoSource(dir, 4_000); sh(dir, violation) }},
		{"4,000 lines in old files", 40, 0, stageEdits},
		{"the same with a finding", 40, 1, func(dir string) { stageEdits(dir); sh(dir, violation) }},
		{"760,000 lines", 3, 0, func(dir string) { stageGoSource(dir, 760_000) }},
		{"one line of 10 MB", 3, 0, func(dir string) {
			write(work+"/"+dir+"/minified.js", strings.Repeat("var o=foo(o);", 800_000))
			sh(dir, "git add .")
		}},
	} {
		for _, count := range []int{2, 50} {
			dir := fmt.Sprint("rules-", i, "-", count)
			sh("", "git init -q "+dir)
			writeRules(dir, count)
			sh(dir, "git add .; git commit -qm rules")
			change.stage(dir)
			j := job{dir: dir, status: change.status}
			leaks := func(config string) job {
				return job{dir: dir, status: j.status, env: []string{"PATH=" + work + "/realgit"}}.with(os.Getenv("GITLEAKS"), "git", "--pre-commit", "--staged", "-c", "../"+dir+config)
			}
			ms := race(change.rounds, j.with(cli, "check"), leaks(".plain.toml"), leaks(".keywords.toml"), job{dir: dir}.with(realGit, "diff", "--cached", "-U0"))
			fmt.Printf("| %s | %d | %.1f | %.0f | %.0f | %.1f | %.0f | %.1f | %.1f |\n",
				change.label, count, ms[0], j.with(cli, "check").peakMB(), ms[1], ms[1]/ms[0], ms[2], ms[2]/ms[0], ms[3])
		}
	}
}
