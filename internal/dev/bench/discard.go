package main

import (
	"fmt"
	"strings"
)

func discard() {
	makeRepo("tiny", 2, 5)
	makeRepo("large", 500, 200)
	fmt.Println("| With nothing to lose | Files | Shim adds, ms | One `git status`, ms | Beyond that, ms |\n|---|--:|--:|--:|--:|")
	for _, repo := range []struct {
		dir, files string
		rounds     int
	}{{"tiny", "10", 200}, {"large", "100,000", 9}} {
		sh(repo.dir, "git branch start; git checkout -qb other; echo other > d1/xaaa; git commit -qam other; git checkout -q main")
		for _, line := range []string{"restore .", "clean -fdx", "reset --hard", "checkout -f main", "reset --hard other", "checkout -f other"} {
			j := job{dir: repo.dir}
			if strings.HasSuffix(line, "other") {
				j.before = "git checkout -qB main start"
			}
			ms := race(repo.rounds, j.with(realGit, strings.Fields(line)...), j.with(shim, strings.Fields(line)...), j.with(realGit, "status"))
			fmt.Printf("| `%s` | %s | %.1f | %.1f | %.1f |\n", line, repo.files, ms[1]-ms[0], ms[2], ms[1]-ms[0]-ms[2])
		}
		sh(repo.dir, "git checkout -qB main start")
	}
	fmt.Println("\n| `clean -fdx` of 50,000 files | Bare git, ms | With a snapshot, ms | Ratio | `undo`, ms |\n|---|--:|--:|--:|--:|")
	sh("", "mkdir flat; cd flat; seq 50000 | split -l 1 -a 4")
	for _, shape := range [][2]string{
		{"in 250 folders", "mkdir junk; cp -a ../large/d{1..250} junk"},
		{"in one folder", "cp -a ../flat junk"},
		{"among tracked files", "cp -a ../flat/. d1"},
	} {
		junk := job{dir: "tiny", before: "git clean -qfdx; rm -rf .git/gitlatch/snapshots; " + shape[1]}
		ms := race(5, junk.with(realGit, "clean", "-qfdx"), junk.with(shim, "clean", "-qfdx"))
		undo := job{dir: "tiny", before: junk.before + "; " + shim + " clean -qfdx"}
		fmt.Printf("| %s | %.0f | %.0f | %.2f | %.0f |\n", shape[0], ms[0], ms[1], ms[1]/ms[0], race(1, undo.with(cli, "undo"))[0])
	}
	sh("tiny", "git clean -qfdx; rm -rf .git/gitlatch/snapshots")
}
