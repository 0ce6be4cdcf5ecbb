package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
	"gitlatch/internal/sys/text"
)

const monorepo = `mkdir -p packages/a; echo '{"name":"a","version":"1.0.0"}' >packages/a/package.json
	echo '{"private":true,"workspaces":["packages/*"]}' >package.json; echo '{"version":"1.0.0"}' >lerna.json
	printf '.nx\nnode_modules\n' >.gitignore; save app; git push -q`

const jjRepo = `git commit -qm mine; git push -q; jj git init --colocate; jj bookmark track main@origin`

// publishers are tools that skip hooks, or make commits without git commit. Each ends in a push.
var publishers = []struct {
	name, program string
	setup, use    string
	gate          string // the hook that fails in the second half
	global        bool   // it is the user's, not the repository's
	skips         bool   // on bare git, the push arrives all the same
}{
	{
		name: "lerna", program: "release/node_modules/.bin/lerna", gate: "pre-push", skips: true,
		setup: monorepo,
		use:   `lerna version patch --yes`,
	},
	{
		name: "semantic-release", program: "release/node_modules/.bin/semantic-release", gate: "pre-push",
		setup: `echo '{"name":"app"}' >package.json; git remote set-url origin "file://$CASE/remote.git"
			echo '{"branches":["main"],"plugins":["@semantic-release/commit-analyzer",["@semantic-release/git",{"assets":["NEWS"]}]]}' >.releaserc
			save 'feat: start'; git push -q; echo news >NEWS`,
		use: `semantic-release --no-ci`,
	},
	{
		name: "jj", program: "release/conda/bin/jj", gate: "pre-commit", skips: true,
		setup: jjRepo,
		use: `echo draft >>a.txt; jj commit -m draft; jj bookmark create topic -r @-; jj git push -b topic
			echo final >>a.txt; jj squash --ignore-immutable -m final; jj git push -b topic`,
	},
	{
		name: "jj and pre-push", program: "release/conda/bin/jj", gate: "pre-push", skips: true,
		setup: jjRepo,
		use:   `echo new >>a.txt; jj commit -m new; jj bookmark set main -r @-; jj git push`,
	},
	{
		name: "git-revise", program: "git-revise", gate: "pre-commit", skips: true,
		setup: `git commit -qm mine; git push -q`,
		use:   `echo fixed >>main.txt; git add main.txt; git revise HEAD~1; git push --force-with-lease`,
	},
	{
		name: "git-filter-repo", program: "git-filter-repo", gate: "pre-commit", skips: true,
		setup: `echo key >secret; save leak; echo 2 >>secret; echo BAD >theirs
			GIT_AUTHOR_EMAIL=colleague@example.invalid save theirs; git push -q
			cd ..; rm -rf repo; git clone -q --no-local remote.git repo`,
		use: `git filter-repo --invert-paths --path secret --replace-text <(echo 'BAD==>WORSE')
			git remote add origin ../remote.git; git push --force --all origin`,
	},
	{
		name: "gh-pages", program: "release/node_modules/.bin/gh-pages", gate: "pre-commit", global: true,
		setup: `echo '{}' >package.json; mkdir dist; git remote set-url origin "file://$CASE/remote.git"`,
		use: `publish() { echo "$1" >dist/index.html; gh-pages -d dist "${@:2}"; }
			publish 1; publish 2; gh-pages-clean; publish 3 --no-history; publish 4 --no-history`,
	},
	{
		name: "copier", program: "release/conda/bin/copier", gate: "commit-msg", global: true, skips: true,
		setup: `git commit -qm mine; git init -q -b main ../template; cd ../template; echo '{}' >copier.yml
			echo '{{ _copier_answers|to_nice_yaml }}' >'{{_copier_conf.answers_file}}.jinja'
			echo 1 >file; save one; git tag v1; echo 2 >>file; save two; git tag v2
			cd ../repo; copier copy -q --vcs-ref v1 ../template .; save copy; git push -q`,
		use: `copier update -q --defaults; grep 2 file; touch ../updated; git commit -nam update; git push`,
	},
}

func TestPublishers(t *testing.T) {
	for _, tool := range publishers {
		t.Run(tool.name, func(t *testing.T) {
			b := bedWith(t, "none")
			program := filepath.Join(testbed.ToolsDir(), tool.program)
			if _, err := os.Stat(program); err != nil {
				program = testbed.Need(t, filepath.Base(program))
			}
			b.Env = append(b.Env, "JJ_USER=Other name", "JJ_EMAIL=jj@example.invalid", "NX_DAEMON=false")
			start := "set -e; PATH=$PATH:" + filepath.Dir(program) + "\n"
			hooks := "hooks .git/hooks"
			if tool.global {
				hooks = "hooks ~/hooks; git config --global core.hooksPath ~/hooks"
			}
			b.Setup(start + "git config --global user.name Test; git config --global user.email test@example.invalid\n" + tool.setup)
			b.Setup(hooks + `; printf '#!/bin/sh\necho $1 >>$CASE/hooks.log\ntest ! -e $CASE/reject-$1\n' >../check`)
			use := offline() + "bash -c " + text.Quote(start+tool.use)
			state := func() string {
				return b.Setup(`for ref in $(git -C ../remote.git for-each-ref --format='%(refname)' refs/heads refs/tags); do
					echo $ref; git -C ../remote.git log --format='%T %s' $ref; done`).Stdout
			}
			rewind, before := checkpoint(b), state()

			b.Setup(use)
			want := state() + b.Setup("git status -s; git log --format='%T %s'").Stdout
			equal(t, "the tool pushes", state() != before, true)
			rewind()
			b.OK(use)
			equal(t, "the end", state()+b.Setup("git status -s; git log --format='%T %s'").Stdout, want)
			testbed.Contains(t, ran(b), tool.gate)

			reject := "touch ../reject-" + tool.gate + "\n"
			rewind()
			b.Bare(reject + use)
			equal(t, "on bare git, the tool gets past the hook", state() != before, tool.skips)
			rewind()
			result := b.Run(reject + use)
			equal(t, "the remote after\n"+result.String(), state(), before)
			testbed.Contains(t, ran(b), tool.gate)
			if strings.Contains(tool.use, "../updated") { // its scratch commits are not the hook's business
				b.Setup("test -e ../updated")
			}
		})
	}
}

// offline starts a command without a network, where the tests may do that.
func offline() string {
	if os.Geteuid() != 0 {
		return ""
	}
	return "unshare --net "
}
