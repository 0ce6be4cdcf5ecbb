package main

import (
	"fmt"
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
)

const rulePolicy = `
[[rule]]
id = "use-diag"
pattern = '^\s*otel\.Tracer\(.*\)$'
paths = ["**/*.go"]
exclude = ["diag/**"]
why = "Direct calls lose the request id."
instead = "Call diag.Span."

[[rule]]
id = "frozen"
paths = ["migrations/**"]
why = "They have run."
instead = "Add a new one elsewhere."
`

// rulesBed has the rules, an old violation in old.go, and all of it pushed.
func rulesBed(t *testing.T, fixture string) *testbed.Bed {
	b := bedWith(t, fixture)
	b.Write("repo/.gitlatch.toml", rulePolicy)
	b.Setup(`printf 'a\notel.Tracer("old")\nb\nc\nd\n' > old.go; mkdir migrations; echo 1 > migrations/1; save rules; git push -q; rm -f ../hooks.log`)
	return b
}

const bad = `bad() { echo "otel.Tracer(${2:-1})" >> "${1:-new.go}"; }; `

func TestRules_seeWhatGitCommits(t *testing.T) {
	const formatter = `printf '#!/bin/sh\necho "otel.Tracer(9)" >> new.go; git add new.go\n' > .git/hooks/pre-commit; chmod +x .git/hooks/*`
	for name, line := range map[string]string{
		"staged":              "bad; git add .; git commit -m m",
		"-a":                  "bad old.go; git commit -am m",
		"pathspec":            "bad old.go; git commit -m m old.go",
		"from a subfolder":    "bad; git add .; cd sub; git commit -m m",
		"amend":               "bad; git add .; git commit --amend -m m",
		"detached":            "git checkout -q --detach; bad; git add .; git commit -m m",
		"first commit":        "git checkout -q --orphan o; git commit -m m",
		"re-staged by a hook": "mkdir -p .git/hooks; " + formatter + "; git commit --allow-empty -m m",
		"--no-verify":         "bad; git add .; git commit -nm m",
		"hooks path moved":    "bad; git add .; git -c core.hooksPath=/dev/null commit -m m",
		"shell alias":         "bad; git add .; git -c alias.s='!git commit -m m' s",
		"rule removed too":    "bad; git rm -q .gitlatch.toml; git add .; git commit -m m",
		"a second copy":       `bad old.go '"old"'; git commit -am m`,
		"added in a merge":    "git merge -q --no-commit side; bad; git add .; git merge --continue",
		"CRLF and BOM":        `printf '\xef\xbb\xbfotel.Tracer(1)\r\n' > new.go; git add .; git commit -m m`,
		"no final line break": `printf 'otel.Tracer(1)' > new.go; git add .; git commit -m m`,
		"odd name":            `bad $'a b\t"é\xff\n.go'; git add .; git commit -m m`,
		"line like a header":  `printf '++ b/diag/x.go\n@@ -1 +1 @@\n' > new.go; bad; git add .; git commit -m m`,
		"hidden by settings": `echo '*.go -diff' > .gitattributes; git config diff.external true; git config diff.noprefix true; git config color.ui always
			git config core.bigFileThreshold 1; git config diff.relative true; bad old.go; git add .; GIT_DIFF_OPTS=-u9 git commit -m m`,
		"textconv":     "echo '*.go diff=x' > .gitattributes; git config diff.x.textconv true; bad; git add .; git commit -m m",
		"long line":    `{ printf 'otel.Tracer('; head -c 10000000 /dev/zero | tr '\0' x; echo ')'; } > new.go; git add .; git commit -m m`,
		"path changed": "echo 2 >> migrations/1; git commit -am m",
		"path removed": "git mv migrations/1 gone; git commit -m m",
	} {
		t.Run(name, func(t *testing.T) {
			b := rulesBed(t, "none")
			before, rule := refs(b, "refs/heads"), "use-diag"
			if strings.HasPrefix(name, "path ") {
				rule = "frozen"
			}
			if result := b.Refused(bad+line, "("+rule+", "); len(result.Stderr) > 2000 {
				t.Errorf("the refusal has %d bytes", len(result.Stderr))
			}
			equal(t, "refs", refs(b, "refs/heads"), before)
			b.Logged("refuse", rule)
		})
	}
}

func TestRules_noFalseAlarms(t *testing.T) {
	const theirs = `git switch -qc theirs HEAD; bad; echo theirs > a.txt; echo 2 >> migrations/1; save theirs; git push -q origin theirs
		git switch -q main; echo mine > a.txt; save mine`
	const resolve = " || true; echo both > a.txt; git add a.txt; "
	for name, test := range map[string]struct{ setup, line string }{
		"old line":          {"", "echo e >> old.go; git commit -am m"},
		"removed line":      {"", "git rm -q old.go; git commit -m m"},
		"rename":            {"", "git mv old.go sub/renamed.go; echo e >> sub/renamed.go; git commit -am m"},
		"moved line":        {"", `sed -i 2d old.go; printf '\totel.Tracer("old")\n' > new.go; save m`},
		"line endings":      {"", `sed -i 's/$/\r/' old.go; git commit -am m`},
		"excluded":          {"", "mkdir diag; bad diag/x.go; bad notes.md; save m"},
		"not staged":        {"", "bad old.go; echo 3 >> a.txt; git commit -m m a.txt"},
		"left out":          {"", "bad; git add .; echo 3 >> a.txt; git commit -m m a.txt"},
		"binary":            {"", `bad; printf '\0' >> new.go; echo '*.go diff' > .gitattributes; save m; bad new.go 2; save m`},
		"fixed by a hook":   {"mkdir .git/hooks; echo 'echo ok > new.go; git add new.go' > .git/hooks/pre-commit; chmod +x .git/hooks/*", "bad; save m"},
		"the policy itself": {"", `printf '[[rule]]\nid="t"\npattern="TODO"\nwhy="TODO"\ninstead="i"\n' >> .gitlatch.toml; save m`},
		"merge":             {theirs, "git merge theirs" + resolve + "git commit --no-edit"},
		"rebase":            {theirs, "git rebase theirs" + resolve + "git commit --no-edit; git rebase --continue"},
		"rebase theirs":     {theirs, "git switch -q theirs; git rebase main" + resolve + "git commit --no-edit; git rebase --continue"},
		"cherry-pick":       {theirs, "git cherry-pick theirs" + resolve + "git cherry-pick --continue; git reset -q --hard HEAD~1"},
		"squash":            {theirs, "git merge --squash theirs" + resolve + "git commit -m m; git reset -q --hard HEAD~1"},
		"gc":                {"git config gc.autoPackLimit 1; git config gc.autoDetach false; git repack -q; git commit -q --allow-empty -m x; git repack -q", "git commit --allow-empty -m m"},
	} {
		t.Run(name, func(t *testing.T) {
			b := rulesBed(t, "none")
			b.Setup(bad + test.setup)
			b.OK(bad + test.line + "\ngit push -f origin HEAD")
		})
	}
}

func TestRules_mergeOfTwoChangesToAFrozenFile(t *testing.T) {
	b := rulesBed(t, "none")
	b.Setup(`seq 9 | tee migrations/1 > migrations/2; save long; git switch -qc theirs; sed -i 1d migrations/1; save theirs
		git switch -q main; sed -i 9d migrations/1; save ours; git push -q origin main theirs`)
	b.Refused("git merge -q --no-commit theirs; echo 0 >> migrations/2; git commit -am m", "1 file change\n    migrations/2")
	b.OK("git checkout -q migrations/2; git commit -m m; git push")
}

func TestRules_refusal(t *testing.T) {
	b := rulesBed(t, "none")
	result := b.Refused(bad+"echo first > new.go; for n in $(seq 8); do bad new.go $n; done; git add .; git commit -m 'my message'",
		"the rule use-diag fires on 8 added lines\n    new.go:2: otel.Tracer(1)\n", "    and 3 more\n", "words: Direct calls lose the request id.\n", "words: Call diag.Span.\n")
	if record := fmt.Sprint(b.Logged("refuse", "use-diag")); strings.Contains(record, "otel") {
		t.Errorf("the log holds the text: %s", record)
	}
	_, retry, _ := strings.Cut(result.Stderr, "then run: ")
	retry, _, _ = strings.Cut(retry, "\n")
	equal(t, "staged", b.Setup("git diff --cached --name-only").Stdout, "new.go\n")
	equal(t, "retried", b.OK("echo ok > new.go; git add .; "+retry+" -q; git log -1 --format=%s").Stdout, "my message\n")
}

func TestRules_observeAndLoosen(t *testing.T) {
	b := rulesBed(t, "none")
	b.OK(`sed -i '/^id = "use-diag"/a mode = "observe"' .gitlatch.toml; echo 'guards.skip-env = "refuse"' | cat - .gitlatch.toml > ../p; cp ../p .gitlatch.toml; save trial`)
	testbed.Contains(t, b.Logged("observe", "policy-loosened").Notes[0], "rule use-diag")
	equal(t, "stderr", b.OK(bad+"bad; save m").Stderr, "")
	b.Logged("observe", "use-diag")
	b.OK("sed -i '2,$d' .gitlatch.toml; save 'no rules'; git rm -q .gitlatch.toml; save 'no policy'")
	testbed.Contains(t, b.Logged("observe", "policy-loosened").Notes[0], "guards.skip-env")
}

func TestRules_badPattern(t *testing.T) {
	b := rulesBed(t, "none")
	b.Refused(bad+`sed -i "s/^pattern.*/pattern = '('/" .gitlatch.toml; bad; save m`, "not in force", ".gitlatch.toml:4", "use-diag")
	b.OK("rm new.go; save broken")
	b.Refused("git commit --allow-empty -m m", ".gitlatch.toml:4")
	b.OK("git checkout HEAD~1 -- .gitlatch.toml; save repair")
}

func TestRules_atPush(t *testing.T) {
	b := rulesBed(t, "none")
	b.Setup(bad + "bad; save 'made some other way'; git commit -q --allow-empty -m later")
	before := remoteRefs(b)
	for _, line := range []string{"git push", "git push --no-verify", "git push origin HEAD:refs/heads/new", "git tag -am t v1; git push origin v1", "git tag v0 HEAD~1; git push --tags", "git push ../remote.git 'HEAD@{0 days ago}:main'"} {
		b.Refused(line, "use-diag", "new.go:1", "Nothing was pushed")
	}
	equal(t, "the remote", remoteRefs(b), before)
	b.OK("git rm -q new.go; save fixed; git push; git push origin :side")
}

func TestRules_besideHookManagers(t *testing.T) {
	for fixture := range fixtures {
		t.Run(fixture, func(t *testing.T) {
			b := rulesBed(t, fixture)
			const honest = "echo $RANDOM > fine.go; save m; git push -q"
			b.Setup(honest)
			want := ran(b)
			b.OK(honest)
			equal(t, "hooks", ran(b), want)
			b.Refused(bad+"bad; save m", "use-diag")
			b.Setup("save m")
			b.Refused("git push", "use-diag")
		})
	}
}

func TestRules_besideLFSAndSubmodules(t *testing.T) {
	testbed.Need(t, "git-lfs")
	b := rulesBed(t, "none")
	b.Setup(`git config --global protocol.file.allow always; git clone -q --bare ../remote.git ../lib.git; git submodule -q add $CASE/lib.git lib
		hooks .git/modules/lib/hooks; git -C lib commit -q --allow-empty -m inner; rm ../hooks.log`)
	b.OK(`git lfs install --local; git lfs track '*.bin'; echo 1 > x.bin; save m; echo 2 > x.bin; git commit -am m; git push --recurse-submodules=on-demand
		test "$(find ../remote.git/lfs/objects -type f | wc -l)" = 2`)
	equal(t, "the submodule's hooks", ran(b), "pre-commit commit-msg pre-push") // they had not seen its commit
}

func TestRules_movedOutOfAnExcludedFolder(t *testing.T) {
	b := rulesBed(t, "none")
	b.OK(bad + "mkdir diag; bad diag/x.go; save m; git push -q")
	b.Refused("git mv diag/x.go .; git commit -m m", "x.go:1")
	b.Setup("git commit -qm m; git commit -q --allow-empty -m later")
	b.Refused("git push", "x.go:1")
}

func TestRules_retryCommitsTheSameFiles(t *testing.T) {
	for call, want := range map[string]string{
		"git commit -am m":                       "a.txt old.go sub/b.txt",
		"git commit -m m old.go sub":             "old.go sub/b.txt",
		"git commit -im m old.go sub":            "a.txt old.go sub/b.txt",
		"git -C sub commit -sm m b.txt :/old.go": "old.go sub/b.txt",
		"cd sub; git commit -m m b.txt :/old.go": "old.go sub/b.txt",
		"git commit -a --amend -m m":             "a.txt old.go sub/b.txt",
	} {
		t.Run(call, func(t *testing.T) {
			b := rulesBed(t, "none")
			b.Setup(bad + "git commit -q --allow-empty -m empty; echo 3 >> a.txt; git add a.txt; echo 3 >> sub/b.txt; bad old.go")
			_, retry, _ := strings.Cut(b.Refused(call).Stderr, "then run: ")
			retry, _, _ = strings.Cut(retry, "\n")
			from, _, _ := strings.Cut(call, "git ")
			b.OK("sed -i '$s/.*/fine/' old.go; " + from + retry)
			equal(t, "committed", b.Setup("git show --format=%s --name-only | xargs").Stdout, "m "+want+"\n")
		})
	}
}

func TestRules_ofThePushedBranch(t *testing.T) {
	b := rulesBed(t, "none")
	b.Setup(bad + "bad; save m; git switch -q side")
	b.Refused("git push origin main", "use-diag", "new.go:1")
	b.Setup("git switch -q main; echo oops > .gitlatch.toml; save broken; git switch -q side")
	testbed.Contains(t, b.OK("git push origin main").Stderr, "not in force")
}

func TestRules_othersWorkIsPushed(t *testing.T) {
	const theirs = `git clone -q ../remote.git ../peer; (cd ../peer; export GIT_COMMITTER_EMAIL=other@example.invalid
		git switch -qc rel; bad theirs.go; echo 2 >> migrations/1; save theirs; git push -q origin rel)
		git init -q -b main ../lib; (cd ../lib; export GIT_COMMITTER_EMAIL=other@example.invalid; bad lib.go; save lib)`
	const narrow = "git clone -q --single-branch file://$CASE/remote.git ../narrow; cd ../narrow; "
	for name, line := range map[string]string{
		"single-branch clone": narrow + "git fetch -q origin rel; git switch -qc fix FETCH_HEAD",
		"fetch by hash":       narrow + "id=$(git -C ../peer rev-parse rel); git fetch -q origin $id; git switch -qc fix $id",
		"clean backport":      "git fetch -q; git commit -q --allow-empty -m mine; git cherry-pick origin/rel",
		"subtree":             "git subtree add -P migrations/lib ../lib main",
		"squashed subtree":    "git subtree add --squash -P migrations/lib ../lib main",
	} {
		t.Run(name, func(t *testing.T) {
			b := rulesBed(t, "none")
			b.Setup(bad + theirs)
			b.OK(line + "; echo fine > fine.go; save fine; git push -q origin HEAD:refs/heads/first")
			const from = "[ ! -d ../narrow ] || cd ../narrow; "
			b.Setup(bad + from + "bad mine.go 2; save mine")
			b.Refused(from+"git push origin HEAD:refs/heads/second", "fires on 1 added line\n    mine.go:1")
		})
	}
}

// Such a hook shares its event with the rules.
func TestRules_besideAHookOnRefs(t *testing.T) {
	b := rulesBed(t, "none")
	b.Setup(`mkdir .git/hooks; echo '{ echo "$1"; cut -d" " -f3; } >> ../seen' > .git/hooks/reference-transaction; chmod +x .git/hooks/*`)
	const commit = "git commit -q --allow-empty -m m; cat ../seen; rm ../seen"
	equal(t, "what it saw", b.OK(commit).Stdout, b.Setup(commit).Stdout)
	b.Refused(bad+"bad; save m", "use-diag")
}

func TestRules_withoutTheirEngine(t *testing.T) {
	b := rulesBed(t, "none")
	before := refs(b, "refs/heads")
	testbed.Contains(t, b.Run(bad+"rm $PREFIX/bin/gitlatch; bad; save m").Stderr, "cannot run")
	equal(t, "refs", refs(b, "refs/heads"), before)
}

// The clone has no content for the files outside its folder, and a check fetches nothing.
func TestRules_mergeInASparsePartialClone(t *testing.T) {
	b := rulesBed(t, "none")
	b.Policy("[[rule]]\nid = 'small'\nmax_size_kb = 9\nwhy = 'w'\ninstead = 'i'")
	b.Setup(`git -C ../remote.git config uploadpack.allowFilter true
		git clone -q --sparse --filter=blob:none file://$CASE/remote.git ../part
		echo far >> sub/b.txt; echo theirs >> a.txt; save theirs; git push -q`)
	b.OK("cd ../part; echo mine >> a.txt; git commit -qam mine; git pull -q --no-rebase || echo both > a.txt")
	b.OK("cd ../part; git commit -qam merged; git commit -q --allow-empty -m later; git push -q")
	b.Setup("git pull -q; echo farther >> sub/b.txt; save theirs; git push -q")
	b.OK("cd ../part; git commit -q --allow-empty -m mine; git pull -q --no-rebase --no-commit")
	b.Refused(bad+"cd ../part; bad; save merged", "new.go:1")
	b.Setup("cd ../part; git commit -qm merged; git commit -q --allow-empty -m later")
	b.Refused("cd ../part; git push", "new.go:1")
	b.OK("cd ../part; git rev-list --objects --missing=print HEAD^{tree} | grep -q '^?'")
}
