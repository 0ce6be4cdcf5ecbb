package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
)

// terminalFunctions drive a shell in a real terminal. see waits for a text on the screen.
const terminalFunctions = `
tmux() { command tmux -S "$CASE/tmux" -f /dev/null "$@"; }
terminal() { trap 'tmux kill-server' EXIT; PS1='$ ' SHELL=/bin/sh tmux new -d -x 200 -y 20 'exec sh'; }
keys() { tmux send-keys "$@"; }
screen() { tmux capture-pane -p; }
see() { for _ in {1..1200}; do screen | grep -qE -- "$1" && return; sleep 0.05; done; screen >&2; false; }
`

const libraryRepo = `git init -q -b main ../lib; cd ../lib; `

// Each use runs on bare git and through the shim. What it prints must hold want, and be the same.
var realUses = []struct{ name, needs, setup, use, subcommand, want string }{
	{
		name: "go get", needs: "go", subcommand: "fetch", want: "hello",
		setup: libraryRepo + `echo 'module example.invalid/lib.git' >go.mod; printf 'package lib\nconst Word = "hello"\n' >lib.go
			save lib; git tag v1.0.0; git config --global "url.file://$CASE/lib.insteadOf" https://example.invalid/lib`,
		use: `export GOPROXY=direct GOPRIVATE=example.invalid GOFLAGS=-modcacherw GIT_ALLOW_PROTOCOL=https:file
			go mod init app; go get example.invalid/lib.git@v1.0.0; cat go.sum
			cat "$(go list -m -f '{{.Dir}}' example.invalid/lib.git)/lib.go"`,
	},
	{
		name: "npm install", needs: "npm", subcommand: "clone", want: "hello",
		setup: libraryRepo + `echo '{"name":"lib","version":"1.0.0"}' >package.json; echo 'console.log("hello")' >index.js; save lib`,
		use: `echo '{}' >package.json; npm install --silent "git+file://$CASE/lib#main"
			node -e 'require("lib")'; grep resolved package-lock.json`,
	},
	{
		name: "npm version", needs: "npm", subcommand: "commit", want: "rejected\nv1.0.1\nv1.0.1",
		setup: `echo '{"name":"app","version":"1.0.0"}' >package.json; save app`,
		use: `touch ../reject; npm version patch >/dev/null 2>&1 || echo rejected
			rm ../reject; git show HEAD:package.json >package.json; git add package.json
			npm version patch; git tag`,
	},
	{
		name: "lint-staged", needs: "lint-staged", subcommand: "commit", want: "rejected\nMM a.txt",
		setup: `echo '{"*.txt":"../format"}' >.lintstagedrc.json; save config
			printf '#!/bin/sh\nsed -i s/tabs/spaces/ "$@"; test ! -e "$CASE/reject"\n' >../format; chmod +x ../format
			printf '#!/bin/sh\nexec lint-staged --quiet\n' >.git/hooks/pre-commit
			seq 9 >a.txt; save long; sed -i 1itabs a.txt; git add a.txt; echo unstaged >>a.txt`,
		use: `touch ../reject; git commit -qm x >/dev/null 2>&1 || echo rejected; git status -s
			rm ../reject; git commit -qm x; git show HEAD:a.txt | grep spaces; grep unstaged a.txt
			sed -i 1itabs a.txt; git add a.txt; lint-staged --quiet; git show :a.txt; git stash list`,
	},
	{
		name: "git-lfs", needs: "git-lfs", subcommand: "push", want: "oid sha256:",
		setup: `rm .git/hooks/{pre-push,post-*}; git remote set-url origin "file://$CASE/remote.git"`,
		use: `git lfs install; git lfs track '*.bin'; seq 1000 >big.bin; save big; git push -q >/dev/null # its progress line comes and goes
			git clone -q "file://$CASE/remote.git" ../copy; cmp big.bin ../copy/big.bin
			git lfs ls-files; git show HEAD:big.bin; git lfs fsck; git-lfs status; ls .git/hooks`,
	},
	{
		name: "submodules", subcommand: "submodule", want: "Entering 'lib'\nlib 1\n",
		setup: libraryRepo + `echo 1 >file; save lib; git config --global protocol.file.allow always
			git config receive.denyCurrentBranch updateInstead`,
		use: `git submodule add -q ../lib lib; save sub; git submodule foreach 'echo $name $(git rev-list --count HEAD)'
			git submodule foreach 'echo 2 >file; git commit -qam two'; save bump; git push -q --recurse-submodules=on-demand
			git clone -q --recurse-submodules ../remote.git ../copy; cat ../copy/lib/file
			git submodule deinit -q lib; git submodule update --init; git submodule status`,
	},
	{
		name: "interactive rebase", needs: "tmux", subcommand: "rebase", want: "reworded\nahead\nbase",
		setup: `save second; echo 3 >>a.txt; save third
			printf '#!/bin/sh\necho "editing ${1##*/}"; read -r edit </dev/tty; sed -i "$edit" "$1"\n' >../editor; chmod +x ../editor`,
		use: `terminal; keys 'GIT_EDITOR=$CASE/editor git rebase -i HEAD~2; echo "status $?"' Enter
			see 'editing git-rebase-todo'; keys '1s/pick/reword/;2s/pick/fixup/;2aexec git status -sb' Enter
			see 'editing COMMIT_EDITMSG'; keys '1s/.*/reworded/' Enter
			see '^status [0-9]'; screen | grep -oE '(^status|## main|## HEAD|Successfully).*'; git log --format=%s`,
	},
	{
		name: "pager", needs: "tmux less", subcommand: "show", want: "status 0",
		setup: `seq -f 'line %g' 500 >long.txt; save long`,
		use: `terminal; keys 'clear; git show HEAD -- long.txt; echo "status $?"' Enter
			see '^:$'; tmux capture-pane -pe; keys G; see '\(END\)'; screen
			keys C-z; see 'status 148'; keys 'clear; fg; echo "status $?"' Enter
			see '^\(END\)$'; keys q; see 'status 0'; echo status 0`,
	},
	{
		name: "Ctrl-C in a slow hook", needs: "tmux", subcommand: "commit", want: "commit 130\ninterrupted\n",
		setup: `printf '#!/bin/sh\ntrap "echo interrupted >$CASE/end; exit 1" INT\necho slow hook\nwhile :; do sleep 1; done\n' |
			tee .git/hooks/pre-commit >.git/hooks/pre-push`,
		use: `terminal
			for command in 'commit -am x' push; do
				rm -f ../end; keys "clear; git $command" Enter; see '^slow hook'; keys C-c; see '\$$'
				keys 'code=$?; until [ -s ../end ]; do sleep 0.1; done; echo '"${command%% *}"' $code' Enter
				see "${command%% *} [0-9]"; screen | grep -oE '(commit|push) [0-9]+'; cat ../end; test ! -e .git/index.lock
				keys 'clear; echo cleared' Enter; see ^cleared
			done`,
	},
	{
		name: "completion and prompt", subcommand: "rev-parse", want: "side \n--amend \n (main +>)",
		use: `set +e; . /usr/share/bash-completion/completions/git; . /usr/lib/git-core/git-sh-prompt
			offers() {
				COMPREPLY=() COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*" COMP_POINT=${#COMP_LINE}
				__git_wrap__git_main 2>/dev/null; printf '%s\n' "${COMPREPLY[@]}"
			}
			offers git che; offers git commit --no-v; offers git switch si; offers git commit --amen
			GIT_PS1_SHOWDIRTYSTATE=1 GIT_PS1_SHOWUPSTREAM=auto __git_ps1`,
	},
}

func TestRealTools_behaveAsOnBareGit(t *testing.T) {
	// A commit rule sends every hook through the shim too.
	const rule = "[[rule]]\nid = 'r'\npattern = 'forbidden'\nwhy = 'w'\ninstead = 'i'"
	for _, use := range realUses {
		t.Run(use.name, func(t *testing.T) {
			start := terminalFunctions
			for program := range strings.FieldsSeq(use.needs) {
				if program == "go" { // go test puts it on PATH
					path, _ := exec.LookPath(program)
					start += "PATH=$PATH:" + filepath.Dir(path) + "\n"
				} else {
					testbed.Need(t, program)
				}
			}
			outcome := func(policy string, run func(*testbed.Bed, string) testbed.Result) (*testbed.Bed, string) {
				b := testbed.New(t)
				b.Policy(policy)
				b.Env = []string{"GIT_AUTHOR_DATE=@1000000000 +0000", "GIT_COMMITTER_DATE=@1000000000 +0000",
					"npm_config_audit=false", "npm_config_update_notifier=false"}
				b.Setup("hooks .git/hooks\n" + use.setup + "\ncd $CASE/repo; published")
				result := run(b, start+use.use)
				state := b.Setup("git for-each-ref; git status -s; git -C ../remote.git for-each-ref").Stdout
				all := strings.Join([]string{result.Stdout, result.Stderr, strings.Join(b.Hooks(), " "), state}, "\n---\n")
				return b, strings.ReplaceAll(all, b.Root, "$CASE")
			}
			_, bare := outcome("", (*testbed.Bed).Setup)
			testbed.Contains(t, bare, use.want)
			for _, policy := range []string{"", rule} {
				b, shimmed := outcome(policy, (*testbed.Bed).OK)
				if shimmed != bare {
					t.Errorf("with the policy %q:\n%s\non bare git:\n%s", policy, shimmed, bare)
				}
				var words []string
				for _, record := range b.Records() {
					words = append(words, record.Argv...)
				}
				if !slices.Contains(words, use.subcommand) {
					t.Errorf("the shim saw no git %s among %q", use.subcommand, words)
				}
			}
		})
	}
}
