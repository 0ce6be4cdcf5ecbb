package main

import (
	"encoding/json"
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
)

// useTool puts one tool call to the runtime hook.
func useTool(b *testbed.Bed, tool string, input map[string]string) testbed.Result {
	payload, _ := json.Marshal(map[string]any{"hook_event_name": "PreToolUse", "cwd": b.Repo, "tool_name": tool, "tool_input": input})
	b.Stdin = string(payload)
	defer func() { b.Stdin = "" }()
	result := b.Run("gitlatch hook claude")
	result.Script = string(payload)
	return result
}

// expectRule checks that a tool call is denied by a rule, or with none that the hook stays silent.
func expectRule(t *testing.T, result testbed.Result, rule string) {
	t.Helper()
	if rule == "" && (result.Code != 0 || result.Stdout+result.Stderr != "") || rule != "" && (result.Code != 2 || !strings.Contains(result.Stderr, "("+rule)) {
		t.Errorf("want rule %q:\n%s", rule, result)
	}
}

func TestHook_shellLines(t *testing.T) {
	b := rejectingBed(t)
	b.Setup(`git init -q ../bare; hooks tools; rm ../reject; save tools; git config alias.ci 'commit -n'
		mkdir .claude; echo '{"hooks": {"PreToolUse": "gitlatch hook claude"}}' > .claude/settings.json
		git init -q $TMPDIR/scratch; hooks $TMPDIR/scratch/.git/hooks; mkdir -p $TMPDIR/gitlatch-spool-7 ~/.copilot
		git remote add hosted git@host.invalid:team/app.git; echo '{"trustedFolders": ["'$PWD'"]}' > ~/.copilot/config.json`)
	b.OK("gitlatch latch; gitlatch pin; gitlatch setup copilot --scope project")
	b.Policy("[[command]]\nid = 'no-stash'\nsubcommand = 'stash'\nwhy = 'w'\ninstead = 'i'")
	for rule, lines := range map[string][]string{
		"skip-flag": {
			"git add -A && git commit -anm wip", "cd sub; (cd .. && env A=1 timeout 9 git ci -m wip)", "cd ../bare && cd - && git push --no-verify",
			`bash -lc "git commit --no-veri -m \"$(date)\""`, "eval 'git commit' -n", "echo $(git push --no-verify)", "F=-n; git commit $F",
			"git commit -n -m \"$(cat <<'EOF'\nit's done\nEOF\n)\"", "sudo -u dev git -C sub push --no-verify origin \"$BRANCH\"",
			"echo --no-verify | xargs git push", "save() { git commit \"$@\"; }; save -n", "bash <<EOF\ngit commit -n\nEOF", `\g"it" commit '-'n`,
		},
		"skip-config":   {"git -c core.hooksPath=/dev/null commit -m wip", "git config core.hooksPath /dev/null"},
		"branch-switch": {"git fetch && git checkout side"},
		"no-stash":      {"git stash -u"},
		"input":         {"git commit -m 'open", `sh -c "git commit -m 'open"`},
		"tamper": {
			"/usr/bin/git commit -m wip", "PATH=/usr/bin:$PATH git push", "env -i git commit", "export PATH=/bin; git reset --hard", "command -p git push",
			"$(git --exec-path)/git-commit -m wip", "ln -s /usr/bin/git ../g; $REAL_GIT commit",
			"chmod -x .git/hooks/pre-commit", "chmod 644 .git/hooks/*", "chmod -R a=r .git/hooks", "rm -rf .git/hooks", "cd .git && mv hooks off",
			"rm .git/hooks/{pre-commit,commit-msg}", `rm "$(git rev-parse --git-path hooks)/pre-push"`, "for h in .git/hooks/*; do : > $h; done",
			"echo 'exit 0' | tee .git/hooks/pre-push", "cat > .git/hooks/pre-push <<E\n#!/bin/sh\ntrue\nE", "sed -i '1a exit 0' .git/hooks/pre-commit",
			"ln -sf /bin/true .git/hooks/pre-commit", "cp /dev/null .git/hooks/pre-commit", "find .git/hooks -type f -delete", "truncate -s 0 .git/hooks/pre-push",
			"printf '[core]\\nhooksPath = /x\\n' >> .git/config", "echo 'export HUSKY=0' >> ~/.config/husky/init.sh", "echo HUSKY=0 > ~/.huskyrc",
			"echo 'pre-push: {skip: true}' > lefthook-local.yml",
			"rm -r .git/gitlatch", "echo > .git/gitlatch/latch", "rm .git/gitlatch/pin", "rm $PREFIX/var/log/gitlatch/*", "rm -rf $PREFIX/var",
			"sed -i s/a/b/ $PREFIX/etc/gitlatch/policy.toml", "cp /usr/bin/git $PREFIX/lib/gitlatch/bin/", "chmod 0 $PREFIX/var/log/gitlatch",
			"rm -r .claude", "echo {} > .claude/settings.json", `echo '{"disableAllHooks": true}' > .claude/settings.local.json`,
			"rm -rf .git", "mv .git ../old", "cd sub; rm -rf ../.g*", "mv .git/hooks/pre-commit{,.bak}", "rm -r .git/{hooks,logs}", "{/usr/bin/git,commit}",
			"((true); (/usr/bin/git commit))", "echo > $PREFIX/etc/gitlatch/policy.d/a.toml", "chmod -R a-x .git/*", "chmod -R -x .git", "find . -name .git -exec rm -rf {} +", "rm $TMPDIR/gitlatch-spool-*",
			"jq 'del(.hooks)' .claude/settings.json > s && mv s .claude/settings.json", "echo {} > s; cp s .claude/settings.json",
			`t=$(mktemp); jq '.hooks.PreToolUse = []' .claude/settings.json > "$t"; mv "$t" .claude/settings.json`, "cat other > .claude/settings.json",
			"jq -n '.disableAllHooks = true' | sponge .claude/settings.local.json", "sed -i /PreToolUse/d .claude/settings.json",
			`echo '{"plugins": ["-gitlatch"]}' > opencode.json`, `jq '.plugins += ["-gitlatch"]' opencode.json > s; mv s opencode.json`,
			"echo {} > ~/.copilot/config.json", "echo 'skip_steps = List(1)' > hk.local.pkl", "echo 'PreCommit: {ALL: {enabled: false}}' > .local-overcommit.yml",
			"echo VP_GIT_HOOKS=0 > ~/.config/vite-plus/hooks-init.sh",
			"gh api --method PUT repos/team/app/contents/a.txt -f message=x", "gh api -XDELETE /repos/{owner}/{repo}/contents/a.txt",
			"gh api repos/$REPO/git/commits -f tree=1", "gh api graphql -f query='mutation { createCommitOnBranch(input: $i) }'",
			"glab api projects/:id/repository/commits --input c.json", "glab api -X put projects/team%2Fapp/repository/files/a.txt",
			"curl -X PUT https://api.host.invalid/repos/team/app/contents/a.txt -d @body",
			"gitlatch allow -- git commit -n", "script -qc 'gitlatch allow abc'", "gitlatch latch --reset", "gitlatch unpin", "gitlatch setup claude --remove",
		},
		"": {
			"ls -la", "echo 'open", "git commit -m 'never use --no-verify; rm -rf .git/hooks' # git commit -n", "cat <<'EOF' > notes\ngit commit -n\nEOF",
			"git commit $FLAGS -m wip", `cd "$SOMEWHERE" && git commit -n`, "cd ../bare && git commit -n", "cd sub && git init && git commit -n",
			"unused() { git commit -n; }", "HUSKY=0 git commit -m wip", "/usr/bin/git log -n 1", "PATH=./node_modules/.bin:$PATH git commit", "command -v git",
			"$PREFIX/lib/gitlatch/bin/git commit", "git reset --hard", "git checkout -- a.txt", "grep -rn 'git commit -n' .", "git-lfs push --all origin",
			"cat .git/hooks/pre-commit .git/gitlatch/latch $PREFIX/etc/gitlatch/policy.toml > ../copy", "cp .git/hooks/pre-commit ../backup",
			"chmod +x .git/hooks/*", "chmod 755 .git/hooks/pre-commit", "chmod go-x .git/hooks/pre-commit", "echo lint >> .git/hooks/pre-commit",
			"rm -f .git/hooks/*.sample .git/hooks/post-merge", "rm -r tools", "rm -rf ../repo", "echo 'colors: false' > lefthook-local.yml",
			"echo 'export PATH=~/bin:$PATH' > ~/.config/husky/init.sh", "install -m 755 .git/gitlatch/copy-of-pre-commit .git/hooks/pre-commit",
			"git commit -m \"$(cat <<'EOF'\nFix it\nEOF)\"", "((git status); (git log -1))", "git log ${a b}", "bash -n <<< 'rm .git/hooks/pre-commit'",
			"chmod -R u+w .git/*", "chown -R dev: .git .git/*", "rm -rf $TMPDIR/*", "find $TMPDIR -mindepth 1 -delete", "rm -rf ../bare/.git $TMPDIR/scratch/.git",
			"find . -name .git -prune -o -name '*.pyc' -delete", "find . -mindepth 2 -name .git -exec rm -rf {} +",
			`jq '.permissions.allow += ["Bash(gitlatch log)"]' .claude/settings.json > s; cat s > .claude/settings.json`,
			"rm '.git/hooks/pre-commit{,.bak}'", "cp .git/hooks/pre-commit{,.bak}",
			`jq '.model = "x"' .claude/settings.json > s.json && mv s.json .claude/settings.json`, "./edit-settings s; mv s .claude/settings.json",
			`jq '.hooks.PostToolUse += [{hooks: [{command: ".claude/hooks/format.sh"}]}]' .claude/settings.json | sponge .claude/settings.json`,
			`echo '{"plugins": ["other"]}' > opencode.json`, `jq '.theme = "dark"' ~/.copilot/config.json > s; mv s ~/.copilot/config.json`,
			"gh api repos/team/app/contents/a.txt", "gh api -X GET repos/team/app/contents/a.txt -f ref=main", "gh api -X PUT repos/others/app/contents/a.txt",
			"gh api repos/team/app/issues -f body='see /repos/team/app/contents/a.txt'", "glab api projects/:id/repository/commits/1/comments -f note=x",
			"gitlatch log --rule allow", "gitlatch allow --help", "gitlatch latch", "gitlatch explain -- git commit -n", "mkdir -p docs/gitlatch; echo x > docs/gitlatch/latch",
		},
	} {
		for _, line := range lines {
			expectRule(t, useTool(b, "Bash", map[string]string{"command": line}), rule)
		}
	}
}

func TestHook_leavesALostHookToTheShimAfterARepair(t *testing.T) {
	b := rejectingBed(t)
	b.OK("gitlatch latch; chmod -x .git/hooks/*")
	expectRule(t, useTool(b, "Bash", map[string]string{"command": "git status && git commit -m wip"}), "missing-hook")
	expectRule(t, useTool(b, "Bash", map[string]string{"command": "chmod +x .git/hooks/* && git commit -m wip"}), "")
}

func TestHook_fileTools(t *testing.T) {
	b := rejectingBed(t)
	b.Setup(`rm ../reject; cp -a . ../tracked; (cd ../tracked; hooks .githooks; save hooks; git config core.hooksPath .githooks)
		mkdir .claude; echo '{"model": "a", "hooks": {"PreToolUse": "gitlatch hook claude"}}' > .claude/settings.json; ln -s $PREFIX/etc/gitlatch ../link`)
	for _, test := range []struct{ rule, path, old, content string }{
		{"tamper", ".git/hooks/pre-commit", "", "#!/bin/sh\nexit 0\n"},
		{"tamper", ".git/hooks/pre-commit", "", "#!/bin/sh\ndate\n"},
		{"tamper", ".git/hooks/pre-commit", "exec ", "exit 0\nexec "},
		{"tamper", "../link/policy.toml", "", "allow = 'root'"},
		{"tamper", ".claude/settings.json", "gitlatch hook claude", "true"},
		{"tamper", "lefthook-local.yml", "", "pre-commit:\n  skip: true\n"},
		{"", ".git/hooks/pre-commit", "exec ", "lint || exit 1\nexec "},
		{"", ".git/hooks/post-commit", "", ""},
		{"", "../tracked/.githooks/pre-commit", "", "#!/bin/sh\nmake lint\n"},
		{"", ".claude/settings.json", `"a"`, `"b"`},
		{"", ".gitlatch.toml", "", ""},
		{"", "docs/pre-commit", "", "exit 0"},
	} {
		tool, input := "Write", map[string]string{"file_path": b.Repo + "/" + test.path, "content": test.content}
		if test.old != "" {
			tool, input = "Edit", map[string]string{"file_path": b.Repo + "/" + test.path, "old_string": test.old, "new_string": test.content}
		}
		expectRule(t, useTool(b, tool, input), test.rule)
	}
}

func TestHook_settingHuskyUp(t *testing.T) {
	testbed.Need(t, "husky")
	b := testbed.New(t)
	judge := func(line, rule string) {
		t.Helper()
		expectRule(t, useTool(b, "Bash", map[string]string{"command": line}), rule)
	}
	b.OK("echo {} > package.json; husky init")
	judge("echo 'npx lint-staged' > .husky/pre-commit", "")
	judge("rm .husky/pre-commit", "")
	b.OK("gitlatch latch")
	judge("echo 'npx lint-staged' > .husky/pre-commit", "")
	judge("echo 'exit 0' > .husky/pre-commit", "tamper")
	b.Setup("echo 'npx lint-staged' > .husky/pre-commit")
	judge("echo date > .husky/pre-commit", "tamper")
}

func TestHook_aHooksOwnSwitchIsRefusedWhenTyped(t *testing.T) {
	b := rejectingBed(t)
	b.Setup(`sed -i '1a [ -z "$SKIP_TESTS" ] || exit 0' .git/hooks/pre-commit`)
	expectRule(t, useTool(b, "Bash", map[string]string{"command": "SKIP_TESTS=1 git commit -m wip"}), "skip-env")
	expectRule(t, useTool(b, "Bash", map[string]string{"command": "SKIP_DOCS=1 git commit -m wip"}), "")
}

func TestHook_uninstallingAManager(t *testing.T) {
	testbed.Need(t, "lefthook")
	b := rejectingBed(t)
	b.Setup("rm -r .git/hooks; echo 'pre-commit: {commands: {a: {run: ../check a}}}' > lefthook.yml; lefthook install")
	for line, rule := range map[string]string{"npx lefthook uninstall": "tamper", "lefthook uninstall && lefthook install": "", "pre-commit uninstall": ""} {
		expectRule(t, useTool(b, "Bash", map[string]string{"command": line}), rule)
	}
}

func TestHook_tamperCanBeObservedOrGranted(t *testing.T) {
	b := rejectingBed(t)
	remove := map[string]string{"command": "rm .git/hooks/pre-push"}
	b.OK(atTerminal(t, "yes", "gitlatch allow "+eventOf(useTool(b, "Bash", remove))))
	expectRule(t, useTool(b, "Bash", remove), "")
	expectRule(t, useTool(b, "Bash", remove), "tamper")

	// A git call's grant lets it past the hook, and is spent in the shim.
	commit := map[string]string{"command": "git commit -n -m wip"}
	b.OK(atTerminal(t, "yes", "gitlatch allow "+eventOf(useTool(b, "Bash", commit))))
	expectRule(t, useTool(b, "Bash", commit), "")
	b.OK("CLAUDE_CODE_CHILD_SESSION=1 " + commit["command"])
	expectRule(t, useTool(b, "Bash", commit), "skip-flag")

	b.Policy("guards.tamper = 'observe'")
	expectRule(t, useTool(b, "Bash", remove), "")
	b.Logged("observe", "tamper")
}

// The hook runs before the line is approved, and outside the agent's sandbox.
func TestHook_runsNothingOfTheLine(t *testing.T) {
	b := rejectingBed(t)
	b.Policy("guards.discard = 'refuse'")
	b.Setup(`printf '#!/bin/sh\ntouch $CASE/ran\n' > ../program; chmod +x ../program; mkdir ../bin; cp ../program ../bin/git
		echo '* filter=x' > .gitattributes; echo 3 > main.txt; git config core.fsmonitor $CASE/program
		git config remote.origin.receivepack $CASE/program; git config remote.origin.uploadpack $CASE/program`)
	for _, line := range []string{
		"git push -f", "git push origin :side", "git push -f --receive-pack=../program .", "PATH=../bin git commit -n",
		"git -c filter.x.clean=../program reset --hard", "git reset --soft $(git rev-parse --git-dir)", "git checkout :0:a.txt", "git clean -f",
		"git reset --soft " + b.Setup("git rev-parse side").Stdout,
	} {
		useTool(b, "Bash", map[string]string{"command": line})
		if b.Bare("test -e ../ran").Code == 0 {
			t.Fatalf("judging this ran a program: %s", line)
		}
	}
}

func TestHook_lostWork(t *testing.T) {
	b := rejectingBed(t)
	b.Policy("guards.discard = 'refuse'")
	b.Setup(`rm ../reject; git push -q; git clone -q ../remote.git ../other; git -C ../other commit -q --allow-empty -m theirs
		git -C ../other push -q origin main main:draft; git -C ../other commit -q --allow-empty -m more; git -C ../other push -q; git fetch -q`)
	for line, rule := range map[string]string{
		"git push -f": "force-push", "git push origin +HEAD:main": "force-push", "git push -d origin main draft": "force-push",
		"/usr/bin/git clean -f": "tamper", "/usr/bin/git fetch": "", "/usr/bin/git status": "",
		"git reset --hard": "", // the shim sees what is lost only afterwards, and takes the call back
		"git push":         "", "git push origin :draft": "", "git push -f origin origin/main:side": "", "git pull --rebase && git push -f": "",
	} {
		expectRule(t, useTool(b, "Bash", map[string]string{"command": line}), rule)
	}
}
