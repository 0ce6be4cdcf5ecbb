package main

import (
	"fmt"
	"strings"
)

func discard() {
	makeRepo("tiny", 2, 5)
	makeRepo("large", 500, 200)
	for _, dir := range []string{"tiny", "large"} {
		sh(dir, `git branch start; git checkout -qb other; echo other | tee d1/xaaa > d1/other; git add d1; git commit -qm other; git push -q origin other
			git checkout -qb apart start; echo apart > d1/xaab; git commit -qam apart; git checkout -q main; mkdir -p .git/info; echo data/ > .git/info/exclude`)
	}
	nothingToLose()
	everyday()
	manyItems()
	cleaning()
}

const backToStart = "git checkout -qB main start"

func nothingToLose() {
	fmt.Println("| With nothing to lose | Files | Shim adds, ms | One `git status`, ms | Beyond that, ms |\n|---|--:|--:|--:|--:|")
	for _, repo := range []struct {
		dir, files, setup string
		rounds            int
	}{
		{"tiny", "10", "", 100},
		{"tiny", "10, and 50,000 ignored", "mkdir data; cp -a ../large/d{1..250} data", 100},
		{"large", "100,000", "", 9},
	} {
		sh(repo.dir, repo.setup)
		for _, line := range []string{"restore .", "clean -fd", "reset --hard", "reset --hard other", "checkout -f other", "rebase other", "pull --ff-only origin other"} {
			j := job{dir: repo.dir}
			if strings.HasSuffix(line, "other") {
				j.before = backToStart
			}
			ms := race(repo.rounds, j.with(realGit, strings.Fields(line)...), j.with(shim, strings.Fields(line)...), j.with(realGit, "status"))
			fmt.Printf("| `%s` | %s | %.1f | %.1f | %.1f |\n", line, repo.files, ms[1]-ms[0], ms[2], ms[1]-ms[0]-ms[2])
		}
		sh(repo.dir, backToStart+"; rm -rf data")
	}
}

const ratioHeader = "\n| %s | Bare git, ms | With the shim, ms | Ratio |\n|---|--:|--:|--:|\n"

func ratio(label string, rounds int, j job, args ...string) {
	ms := race(rounds, j.with(realGit, args...), j.with(shim, args...))
	fmt.Printf("| %s | %.0f | %.0f | %.2f |\n", label, ms[0], ms[1], ms[1]/ms[0])
}

func everyday() {
	fmt.Printf(ratioHeader, "100,000 files, 5,000 of them modified")
	sh("large", `for file in d{101..125}/*; do echo edit >> $file; done`)
	for _, line := range []string{"switch other", "merge other", "pull --ff-only origin other"} {
		ratio("`"+line+"`", 9, job{dir: "large", before: backToStart}, strings.Fields(line)...)
	}
	ratio("`merge`, of a branch that has diverged", 5, job{dir: "large", before: "git checkout -qB main apart"}, "merge", "--no-edit", "other")
	ratio("`restore` of one clean file", 9, job{dir: "large"}, "restore", "d1/xaac")
	ratio("`stash`", 3, job{dir: "large", before: "git stash pop -q || true"}, "stash")
	sh("large", "git stash clear; git checkout -qfB main start")
}

func manyItems() {
	fmt.Printf(ratioHeader, "Many items")
	makeRepo("hidden", 10, 150)
	sh("hidden", "git ls-files | git update-index --assume-unchanged --stdin")
	ratio("`reset --hard`, 1,500 files assumed unchanged", 15, job{dir: "hidden"}, "reset", "--hard")
	args := []string{"branch", "-D"}
	for i := range 600 {
		args = append(args, fmt.Sprint("b", i+1))
	}
	branches := job{dir: "tiny", before: "seq -f 'create refs/heads/b%g HEAD' 600 | git update-ref --stdin"}
	ratio("`branch -D` of 600 branches", 9, branches, args...)
}

func cleaning() {
	fmt.Println("\n| `clean -fdx` of 50,000 files | Bare git, ms | With a snapshot, ms | Ratio | `undo`, ms |\n|---|--:|--:|--:|--:|")
	sh("", "mkdir flat; cd flat; seq 50000 | split -l 1 -a 4")
	for _, shape := range [][2]string{
		{"in 250 folders", "mkdir junk; cp -a ../large/d{1..250} junk"},
		{"in one folder", "cp -a ../flat junk"},
	} {
		junk := job{dir: "tiny", before: "git clean -qfdx; rm -rf .git/gitlatch/snapshots; " + shape[1]}
		ms := race(3, junk.with(realGit, "clean", "-qfdx"), junk.with(shim, "clean", "-qfdx"))
		undo := job{dir: "tiny", before: junk.before + "; " + shim + " clean -qfdx"}
		fmt.Printf("| %s | %.0f | %.0f | %.2f | %.0f |\n", shape[0], ms[0], ms[1], ms[1]/ms[0], race(1, undo.with(cli, "undo"))[0])
	}
	sh("tiny", "git clean -qfdx; rm -rf .git/gitlatch/snapshots")
}
