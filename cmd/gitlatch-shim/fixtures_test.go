package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
)

const preCommitConfig = `cat > .pre-commit-config.yaml <<END
repos:
- repo: local
  hooks:
  - {id: gate, name: gate, entry: ../check gate, language: system, always_run: true, pass_filenames: false}
END
save tool
`

// husky4 installs husky 4 for the project in the working folder, as npm does.
const husky4 = `echo '{"husky": {"hooks": {"pre-commit": "$CASE/check pre-commit", "pre-push": "$CASE/check pre-push"}}}' > package.json
	echo node_modules > .gitignore; cp -a "$TOOLS/husky4/node_modules" .; save tool; npm rebuild husky`

// scripts writes the user's scripts into a folder, in husky 8's form if it is given an 8.
const scripts = `scripts() {
	mkdir -p $1
	for e in pre-commit pre-push; do
		[ "$2" != 8 ] || printf '#!/bin/sh\n. "$(dirname -- "$0")/_/husky.sh"\n' > $1/$e
		echo "../check $e" >> $1/$e
		[ "$2" != 8 ] || chmod +x $1/$e
	done
}
`

// fixtures install hooks in each way that there is. Every gate calls $CASE/check.
// A tool that scripts/tools keeps apart is put first on PATH.
var fixtures = map[string]struct{ tool, apart, minGit, script string }{
	"none":      {},
	"plain":     {script: "hooks .git/hooks"},
	"hookspath": {script: "hooks .githooks; save hooks; git config core.hooksPath .githooks"},
	"global":    {script: "hooks ~/hooks; git config --global core.hooksPath '~/hooks'"},
	"template":  {script: "hooks .git/hooks; hooks ~/tpl/hooks; git config --global init.templateDir '~/tpl'"},
	"confighook": {minGit: "2.54", script: `for e in pre-commit pre-push; do
		git config hook.gate-$e.command "../check $e"; git config hook.gate-$e.event $e; done`},
	"husky": {tool: "husky", script: "scripts .husky; save tool; husky"},
	"husky-below": {tool: "husky", script: `scripts web/.husky
		echo '{"scripts": {"prepare": "cd .. && husky web/.husky"}}' > web/package.json; save tool; husky web/.husky`},
	"husky8": {apart: "husky8", tool: "husky", script: "scripts .husky 8; save tool; husky install"},
	"husky8-below": {apart: "husky8", tool: "husky", script: `scripts web/.husky 8
		echo '{"scripts": {"prepare": "cd .. && husky install web/.husky"}}' > web/package.json; save tool; husky install web/.husky`},
	"husky4":       {apart: "husky4", tool: "husky-run", script: husky4},
	"husky4-below": {apart: "husky4", tool: "husky-run", script: "mkdir web; cd web\n" + husky4 + "; cd .."},
	"vite":         {apart: "vite-plus", tool: "vp", script: "scripts .vite-hooks; echo {} > package.json; save tool; vp hooks enable"},
	"vite-below":   {apart: "vite-plus", tool: "vp", script: "scripts web/.vite-hooks; echo {} > web/package.json; save tool; (cd web; vp hooks enable)"},
	"lefthook": {tool: "lefthook", script: `echo 'output: false' > lefthook.yml
		for e in pre-commit pre-push; do echo "$e: {commands: {gate: {tags: [slow], run: ../check $e}}}"; done >> lefthook.yml
		save tool; lefthook install`},
	"simple-git-hooks": {tool: "simple-git-hooks", script: `
		echo '{"simple-git-hooks": {"pre-commit": "../check pre-commit", "pre-push": "../check pre-push"}}' > package.json
		save tool; simple-git-hooks`},
	"pre-commit": {tool: "pre-commit", script: preCommitConfig + "pre-commit install -t pre-commit -t pre-push"},
	"prek":       {tool: "prek", script: preCommitConfig + "prek install -t pre-commit -t pre-push"},
}

func needGit(t *testing.T, version string) {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && !testbed.GitAtLeast(major, minor) {
		t.Skipf("needs git %s", version)
	}
}

// bedWith returns a bed with a fixture's hooks, and an edit to a.txt staged. The test runs in parallel.
func bedWith(t *testing.T, name string) *testbed.Bed {
	t.Helper()
	t.Parallel()
	fixture := fixtures[name]
	needGit(t, fixture.minGit)
	b := testbed.New(t)
	b.Env = []string{"GIT_AUTHOR_DATE=1700000000 +0000", "GIT_COMMITTER_DATE=1700000000 +0000", "TOOLS=" + testbed.ToolsDir(),
		"npm_config_offline=true", "npm_config_update_notifier=false"}
	switch {
	case fixture.apart != "":
		program := testbed.ToolsDir() + "/" + fixture.apart + "/node_modules/.bin/" + fixture.tool
		if _, err := os.Stat(program); err != nil && os.Getenv("CI") == "" {
			t.Skipf("%s is not installed: see scripts/tools", fixture.apart)
		}
		b.Setup("ln -s " + program + ` "$CASE/realgit"`)
	case fixture.tool != "":
		testbed.Need(t, fixture.tool)
	}
	b.Setup(scripts + "git reset -q --hard\n" + fixture.script + "\necho 2 >> a.txt; git add a.txt; rm -f ../hooks.log")
	return b
}

// checkpoint copies all of a bed but its installation, and returns the way back to that.
func checkpoint(b *testbed.Bed) (rewind func()) {
	const others = "cd \"$CASE\"; shopt -s extglob\n"
	b.Setup(others + "mkdir .saved; cp -a !(prefix) .saved")
	return func() {
		b.Setup(others + "rm -rf !(prefix); cp -a .saved/* .; cd repo; git update-index -q --refresh || true")
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func ran(b *testbed.Bed) string { return strings.Join(b.Hooks(), " ") }
