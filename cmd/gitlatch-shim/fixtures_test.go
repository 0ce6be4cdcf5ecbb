package main

import (
	"fmt"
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

// fixtures install hooks in each way that there is. Every gate calls $CASE/check.
var fixtures = map[string]struct{ tool, minGit, script string }{
	"none":      {},
	"plain":     {script: "hooks .git/hooks"},
	"hookspath": {script: "hooks .githooks; save hooks; git config core.hooksPath .githooks"},
	"global":    {script: "hooks ~/hooks; git config --global core.hooksPath '~/hooks'"},
	"template":  {script: "hooks .git/hooks; hooks ~/tpl/hooks; git config --global init.templateDir '~/tpl'"},
	"confighook": {minGit: "2.54", script: `for e in pre-commit pre-push; do
		git config hook.gate-$e.command "../check $e"; git config hook.gate-$e.event $e; done`},
	"husky": {tool: "husky", script: `mkdir .husky
		for e in pre-commit pre-push; do echo "../check $e" > .husky/$e; done; save tool; husky`},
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
	if fixture.tool != "" {
		testbed.Need(t, fixture.tool)
	}
	b := testbed.New(t)
	b.Env = []string{"GIT_AUTHOR_DATE=1700000000 +0000", "GIT_COMMITTER_DATE=1700000000 +0000"}
	b.Setup("git reset -q --hard\n" + fixture.script + "\necho 2 >> a.txt; git add a.txt; rm -f ../hooks.log")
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
