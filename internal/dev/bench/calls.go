package main

import (
	"fmt"
	"os"
	"strings"
)

// makeRepo makes a repository with hooks, a remote and a second branch, unless it is there.
func makeRepo(name string, folders, files int) {
	if _, err := os.Stat(work + "/" + name); err == nil {
		return
	}
	sh("", fmt.Sprintf(`git init -q --template= -b main %[1]s; git init -q --bare %[1]s.git; cd %[1]s
		git config gc.auto 0; git config maintenance.auto false; git config alias.st status; git config alias.sh '!git rev-parse HEAD'
		for d in $(seq %[2]d); do mkdir d$d; (cd d$d; seq -f "$d %%g" %[3]d | split -l 1 -a 3); done
		git add -A; git commit -qm first; git branch side; git gc -q; git remote add origin ../%[1]s.git; git push -qu origin main
		mkdir .git/hooks; for h in pre-commit pre-push; do printf '#!/bin/sh\ntest -d .\n' > .git/hooks/$h; done; chmod +x .git/hooks/*
		sleep 1; git status >/dev/null; sync`, name, folders, files))
}

// claudeOverrides are as many as Claude Code puts on its own calls: 28 with -c, 42 in the environment.
func claudeOverrides() (args string, env []string) {
	for i := range 27 {
		args += fmt.Sprintf("-c hook.event-%d.enabled=false ", i)
	}
	for i := range 42 {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=filter.name-%d.clean", i, i), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i))
	}
	return args + "-c core.hooksPath=/dev/null ", append(env, "GIT_CONFIG_COUNT=42")
}

const overheadHeader = "| Call | Bare git, ms | Shim adds, ms | Empty Go program adds, ms | Ratio |\n|---|--:|--:|--:|--:|"

func overhead(rounds int, label string, j job, line string) {
	args := strings.Fields(line)
	ms := race(rounds, j.with(realGit, args...), j.with(shim, args...), j.with(work+"/floor", args...))
	fmt.Printf("| %s | %.2f | %.2f | %.2f | %.2f |\n", label, ms[0], ms[1]-ms[0], ms[2]-ms[0], (ms[1]-ms[0])/(ms[2]-ms[0]))
}

func calls() {
	makeRepo("tiny", 2, 5)
	tiny := job{dir: "tiny"}
	overrides, env := claudeOverrides()
	gemini := []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_SYSTEM=/dev/null", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.hooksPath", "GIT_CONFIG_VALUE_0="}
	const commit = "commit -q --allow-empty -m x"
	fmt.Println(overheadHeader)
	overhead(1500, "`rev-parse HEAD`", tiny, "rev-parse HEAD")
	overhead(1000, "`status`", tiny, "status")
	overhead(1000, "`status` with 70 overrides", job{dir: "tiny", env: env}, overrides+"status")
	overhead(1000, "`commit`", tiny, commit)
	overhead(300, "`commit --amend`", tiny, commit+" --amend")
	overhead(300, "`commit` in Gemini CLI's environment (bare git skips the hook)", job{dir: "tiny", env: gemini}, commit)
	sh("tiny", "git reset -q --hard side; git push -qf; git gc -q")
	for _, line := range []string{"add .", "config a.b c", "checkout -q main", "checkout -q -- .", "reset -q --hard", "clean -qfd", "merge -q main", "fetch -q", "pull -q", "push -q", "push -qf", "st", "sh"} {
		label := map[string]string{"st": "an alias", "sh": "a shell alias that calls git"}[line]
		if label == "" {
			label = "`" + strings.ReplaceAll(strings.Replace(line, " -q ", " ", 1)+" ", "-q ", "")
			label = strings.TrimSpace(strings.Replace(label, "-q", "-", 1)) + "`"
		}
		overhead(300, label, tiny, line)
	}
	sh("", "cp -a tiny ruled")
	writeRules("ruled", 2)
	sh("ruled", "git add .; git commit -qm rules")
	overhead(200, "`commit` with two commit rules", job{dir: "ruled", before: "echo $RANDOM > d1/xaaa"}, "commit -qam edit")
	fmt.Printf("\nResident during a commit: %.1f MB\n", tiny.with(shim, strings.Fields(commit)...).peakMB())
}

func large() {
	makeRepo("large", 500, 200)
	big := job{dir: "large"}
	fmt.Println("| Call, 100,000 files | Bare git, ms | Shim adds, ms |\n|---|--:|--:|")
	for _, line := range []string{"status", "add d1", "commit --amend --no-edit", "checkout main", "push -f"} {
		ms := race(15, big.with(realGit, strings.Fields(line)...), big.with(shim, strings.Fields(line)...))
		fmt.Printf("| `%s` | %.1f | %.1f |\n", line, ms[0], ms[1]-ms[0])
	}
}

func commands() {
	makeRepo("tiny", 2, 5)
	tiny := job{dir: "tiny"}
	fmt.Println("| Command | ms | Times `git status` |\n|---|--:|--:|")
	for _, line := range []string{"--version", "run -- true", "explain -- git commit -n", "policy", "latch", "check", "undo --list",
		"setup claude --dry-run", "completion bash", "doctor --only install --only shim"} {
		ms := race(21, tiny.with(cli, strings.Fields(line)...), tiny.with(realGit, "status"))
		fmt.Printf("| `gitlatch %s` | %.1f | %.1f |\n", line, ms[0], ms[0]/ms[1])
	}
}
