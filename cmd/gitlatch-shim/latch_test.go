package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
)

// npx stands in for the real one, which would look for the package in the project.
const npx = `npx() { "$@"; }; `

func TestLatch_refusalNamesTheFix(t *testing.T) {
	for _, test := range []struct{ fixture, setup, damage, fix string }{
		{"plain", "", "chmod -x .git/hooks/*", "chmod +x"},
		{"plain", "", "rm -r .git/hooks", "install -m 755"},
		{"plain", "", "sed -i '1a exit 0' .git/hooks/pre-commit", "install -m 755"},
		{"plain", "", "git config core.hooksPath /nowhere", "--unset-all core.hooksPath"},
		{"plain", "", "git config --global core.hooksPath /a; git config core.hooksPath /b", ".gitconfig"},
		{"plain", "", "git config -f ../inc core.hooksPath /a; git config include.path $CASE/inc", "/inc"},
		{"plain", "mv .git/hooks/pre-commit gate; ln -s ../../gate .git/hooks/pre-commit", "rm .git/hooks/pre-commit", "ln -sf"},
		{"hookspath", "", "git config --unset core.hooksPath", "core.hooksPath .githooks"},
		{"hookspath", "", "git config --add core.hooksPath /nowhere", "--unset-all"},
		{"hookspath", "", "git rm -rq .githooks", "git checkout HEAD -- .githooks/pre-commit"},
		{"hookspath", "", "echo > .githooks/pre-commit", "git checkout HEAD"},
		{"hookspath", "", "git sparse-checkout set sub", "sparse-checkout add .githooks"},
		{"global", "", "rm ~/.gitconfig", "--global core.hooksPath '~/hooks'"},
		{"confighook", "", "git config remove-section hook.gate-pre-commit", "hook.gate-pre-commit.command"},
		{"confighook", "", "git config hook.gate-pre-commit.enabled off", "enabled true"},
		{"husky", "", "git clean -fdxq", "npx husky"},
		{"husky", "", "rm .husky/pre-commit", "git checkout HEAD -- .husky/pre-commit"},
		{"husky", "", "git config core.hooksPath $PWD/.husky", "core.hooksPath .husky/_"},
		{"husky", "", "echo exit 0 > .husky/_/h", "npx husky"},
		{"husky-below", "", "git clean -fdxq", "npx husky web/.husky"},
		{"husky-below", "mkdir -p web/node_modules/.bin; ln -s $(command -v husky) web/node_modules/.bin", "rm -r web/.husky/_", "web/node_modules/.bin/husky web/.husky"},
		{"husky-below", "", "husky", "core.hooksPath web/.husky/_"},
		{"husky8", "", "husky uninstall", "core.hooksPath .husky"},
		{"husky8", "", "husky uninstall; git clean -fdxq", "npx husky install"},
		{"husky8", "", "rm -r .husky", "npx husky install"},
		{"husky8", "", "echo exit 0 > .husky/_/husky.sh", "npx husky install"},
		{"husky8-below", "", "husky uninstall; git clean -fdxq", "npx husky install web/.husky"},
		{"husky4", "", "rm .git/hooks/pre-commit", "npm rebuild husky"},
		{"husky4", "", "rm -r .git/hooks", "npm rebuild husky"},
		{"husky4", "", "sed -i '1i exit 0' .git/hooks/husky.sh", "npm rebuild husky"},
		{"husky4-below", "", "rm .git/hooks/*", "(cd web && npm rebuild husky)"},
		{"vite", "", "git clean -fdxq", "vp hooks enable"},
		{"vite", "", "vp hooks disable", "vp hooks enable"},
		{"vite-below", "", "git clean -fdxq", "vp hooks enable --hooks-dir web/.vite-hooks"},
		{"lefthook", "mkdir -p node_modules/.bin; ln -s $(command -v lefthook) node_modules/.bin", "lefthook uninstall", "node_modules/.bin/lefthook install"},
		{"none", `echo {} > package.json; mkdir web; cd web; echo '{"simple-git-hooks": {"pre-commit": "../check gate"}}' > package.json; save web
			mkdir ../.git/hooks; printf '#!/bin/sh\n[ "$SKIP_SIMPLE_GIT_HOOKS" ] || ../check gate' > ../.git/hooks/pre-commit; chmod +x ../.git/hooks/*
			echo 3 >> ../a.txt; git add ../a.txt`, "rm .git/hooks/pre-commit", "install -m 755"},
		{"lefthook", "", "lefthook uninstall", "lefthook install"},
		{"lefthook", "", ": > .git/hooks/pre-commit", "lefthook install"},
		{"pre-commit", "", "pre-commit uninstall", "pre-commit install -t pre-commit"},
		{"prek", "", "prek uninstall", "prek install -t pre-commit"},
		{"simple-git-hooks", "", "rm .git/hooks/pre-commit", "npx simple-git-hooks"},
	} {
		t.Run(test.fixture+"/"+test.damage, func(t *testing.T) {
			b := bedWith(t, test.fixture)
			b.Setup(test.setup)
			b.OK("gitlatch latch")
			const hooksPath = "git config core.hooksPath || true"
			before := b.Setup(hooksPath).Stdout
			b.Setup(test.damage)
			refusal := b.Refused("git commit -m wip", "missing-hook", test.fix, "on purpose, run `gitlatch latch --reset`")
			b.Hooks()
			b.OK(npx + refusal.Steps() + "git commit -m wip")
			if hooks := ran(b); !strings.Contains(hooks, "pre-commit") && !strings.Contains(hooks, "gate") {
				t.Fatalf("after the fix no gate ran:\n%s", refusal)
			}
			equal(t, "core.hooksPath", b.Setup(hooksPath).Stdout, before)
		})
	}
}

func TestLatch_aNewWorktreeKeepsTheMainCheckoutsGates(t *testing.T) {
	for _, test := range []struct{ fixture, setup, fix string }{
		{"husky", "", "npx husky"},
		{"husky-below", "", "npx husky web/.husky"},
		{"vite", "", "vp hooks enable"},
		{"vite-below", "", "--hooks-dir web/.vite-hooks"},
		{"none", "hooks .tools; git config core.hooksPath .tools", "install -m 755"},
		{"none", "hooks .tools; git add .tools/pre-push; git commit -qm one; git config core.hooksPath .tools", "install -m 755"},
		{"plain", "git config core.hooksPath .git/hooks", "/repo/.git/hooks"},
	} {
		t.Run(test.fixture+"/"+test.setup, func(t *testing.T) {
			b := bedWith(t, test.fixture)
			b.Setup(test.setup + "\ngit worktree add -q ../wt")
			refusal := b.Refused("git -C ../wt/sub commit --allow-empty -m wip", test.fix)
			b.OK(npx + refusal.Steps())
			for _, checkout := range []string{"wt", "repo"} {
				b.Hooks()
				b.OK("git -C ../" + checkout + " commit --allow-empty -m wip")
				testbed.Contains(t, ran(b), "pre-commit")
			}
		})
	}
}

func TestLatch_movingToAnotherManagerInOneCommit(t *testing.T) {
	const (
		toLefthook = "echo 'pre-commit: {commands: {gate: {run: ../check new}}}' > lefthook.yml; lefthook install"
		toHusky    = "mkdir .husky; echo '../check new' > .husky/pre-commit; husky"
	)
	testbed.Need(t, "lefthook")
	testbed.Need(t, "husky")
	for from, move := range map[string]string{
		"husky":      "rm -r .husky; git config --unset core.hooksPath; " + toLefthook,
		"lefthook":   "lefthook uninstall; rm lefthook.yml; " + toHusky,
		"husky4":     "rm .git/hooks/*; echo {} > package.json; " + toHusky,
		"pre-commit": "pre-commit install -t commit-msg; gitlatch latch; rm .git/hooks/* .pre-commit-config.yaml; " + toLefthook,
	} {
		t.Run(from, func(t *testing.T) {
			b := bedWith(t, from)
			b.OK("gitlatch latch; " + move)
			if from != "husky4" { // whose hooks end with their config
				b.Refused("git commit -m 'without the new config'", "missing-hook")
			}
			b.OK("git add -A; git commit -m move; echo 3 >> a.txt; git commit -am next; git push")
			testbed.Contains(t, ran(b), "new new")
			b.Refused("rm -f .git/hooks/pre-commit .husky/_/pre-commit; git commit --allow-empty -m lost", "missing-hook")
		})
	}
}

func TestLatch_forgetsHooksThatWereRetiredWhileObserving(t *testing.T) {
	const commit = "git commit --allow-empty -m wip"
	for _, policy := range []string{"mode = 'observe'", "guards.missing-hook = 'observe'"} {
		t.Run(policy, func(t *testing.T) {
			b := bedWith(t, "plain")
			b.Policy(policy)
			b.OK(commit + "; rm .git/hooks/commit-msg; " + commit + "; rm .git/hooks/pre-push")
			b.Logged("observe", "missing-hook")
			b.Policy("")
			b.OK(commit + "; git push")
			b.Refused("rm .git/hooks/pre-commit; "+commit, "missing-hook")

			// What only people may do leaves the latch as it is for agents.
			b.Policy("people.guards.missing-hook = 'observe'")
			b.Run(commit)
			b.Refused("CLAUDE_CODE_CHILD_SESSION=1 "+commit, "missing-hook")
		})
	}
}

func TestHusky4_onlyItsConfiguredHooksAreGates(t *testing.T) {
	b := bedWith(t, "husky4")
	equal(t, "gates", b.OK("gitlatch latch").Stdout, "latched pre-commit in the git folder\nlatched pre-push in the git folder\n")
	const oneLess = `sed -i 's/, "pre-push[^}]*//' package.json; `
	b.OK(b.Refused(oneLess+"git push", "missing-hook", "stash push").Steps() + "git push")
	testbed.Contains(t, ran(b), "pre-push")
	b.OK(oneLess + "git commit -am 'one hook less'; git push")
}

func TestManagers_offSwitchesAreTakenOutAndLateChecksRun(t *testing.T) {
	for fixture, off := range map[string]string{
		"husky4": "HUSKY_SKIP_HOOKS=1", "husky4-below": "HUSKY_SKIP_HOOKS=true", "husky8": "HUSKY=0", "husky8-below": "HUSKY=0",
		"husky-below": "HUSKY=0", "vite": "VP_GIT_HOOKS=0", "vite-below": "VITE_GIT_HOOKS=0",
	} {
		t.Run(fixture, func(t *testing.T) {
			b := bedWith(t, fixture)
			b.Setup("git push -q; touch ../reject")
			testbed.Contains(t, b.Run(off+" git commit -m wip").Stderr, "gitlatch: stripped: ")
			b.Setup(off + " git commit -m wip; sed -i 's/post-/pre-push | post-/' ../check")
			b.Refused("git push", "the pre-commit hook rejects")
			b.OK("rm ../reject; git push")
		})
	}
}

// These managers are not run: each hook is the line that its manager would write.
func TestManagers_knownOnlyByTheirHooks(t *testing.T) {
	for _, test := range []struct{ hook, config, skips, harmless string }{
		{"dotnet husky run", "", "HUSKY=false", "HUSKY=1"},
		{"# installed by CaptainHook", "captainhook.json", "CAPTAINHOOK_SKIP_HOOKS=1", "CI=true"},
		{"# installed by CaptainHook", "captainhook.json", "CI=1", "CAPTAINHOOK_SKIP_HOOKS=0"},
		{"ggshield secret scan pre-commit", "", "SKIP=ggshield", "SKIP=flake8"},
		{"ggshield secret scan pre-commit", "", "GITGUARDIAN_EXIT_ZERO=true", "CI=1"},
		{"hk run pre-commit", ".config/hk.pkl", "HK_EXCLUDE=src", "HK_FILE=.config/hk.pkl"},
		{"hk run pre-commit", "hk.pkl", "HK_FILE=/dev/null", "HK=1"},
	} {
		t.Run(test.skips, func(t *testing.T) {
			b := bedWith(t, "plain")
			b.Setup("echo '" + test.hook + "' >> .git/hooks/pre-commit")
			if test.config != "" {
				b.Write("repo/"+test.config, "pre-commit")
			}
			testbed.Contains(t, b.OK(test.skips+" git commit --allow-empty -m wip").Stderr, "gitlatch: stripped: ")
			equal(t, test.harmless, b.OK(test.harmless+" git commit --allow-empty -m wip").Stderr, "")
			b.OK(b.Refused("rm .git/hooks/pre-commit; git commit --allow-empty -m wip", "missing-hook").Steps() + "git commit --allow-empty -m wip")
		})
	}
}

func TestUninstalledHook_advice(t *testing.T) {
	const stages = "repos:\n- repo: local # not at pre-rebase\n  hooks:\n  - stages: [commit-msg]\n  - stages:\n    - push\n"
	for _, test := range []struct{ files, advice string }{
		{"mkdir .husky; echo 'dotnet test' > .husky/pre-commit; echo {} > .husky/task-runner.json", "dotnet husky install"},
		{`mkdir .husky; echo 'npm test' > .husky/pre-commit; echo '{"devDependencies": {"husky": "^8.0.3"}}' > package.json`, "npx husky install"},
		{`mkdir ci; echo 'npm test' > ci/pre-commit; echo '{"scripts": {"prepare": "husky ci"}}' > package.json`, "npx husky ci"},
		{"printf '" + stages + "' > .pre-commit-config.yaml", "pre-commit install -t pre-commit -t commit-msg -t pre-push"},
		{"echo 'default_install_hook_types: [commit-msg]' > .pre-commit-config.yaml", "pre-commit install"},
		{"mkdir .config; echo '{\"pre-push\": {}}' > .config/lefthook.jsonc", "lefthook install"},
		{"echo 'post-merge: {}' > lefthook.yml", ""},
		{"mkdir -p template/.husky; echo 'npm test' > template/.husky/pre-commit", ""},
	} {
		t.Run(test.files, func(t *testing.T) {
			b := bedWith(t, "none")
			b.Setup(test.files + "; save config")
			said := b.OK("git commit --allow-empty -m wip").Stderr
			if test.advice == "" {
				equal(t, "stderr", said, "")
			} else if !strings.Contains(said, ": "+test.advice+"\n") && !strings.Contains(said, ": "+test.advice+" (") {
				t.Fatalf("want %q in:\n%s", test.advice, said)
			}
		})
	}
}

func TestLatch_passesAndLogs(t *testing.T) {
	b := bedWith(t, "hookspath")
	notes := func(verdict string) string { return strings.Join(b.Logged(verdict, "").Notes, "; ") }
	b.OK("git commit -m one; echo '# more' >> .githooks/pre-commit; git commit -am two")
	testbed.Contains(t, notes("observe"), "the pre-commit hook was changed")
	b.OK("git switch -q side; git commit --allow-empty -m three")
	testbed.Contains(t, notes("pass"), "HEAD does not have the pre-commit hook")
	b.OK("git switch -q main; chmod -x .githooks/*; git config core.fileMode false; git pull -q --no-rebase --no-edit origin side")
	b.Policy("guards.missing-hook = 'observe'")
	b.OK("git commit --allow-empty -m four")
	b.Logged("observe", "missing-hook")
}

func TestLatch_parallelFirstCalls(t *testing.T) {
	b := bedWith(t, "plain")
	b.OK("for i in $(seq 24); do git push -qn 2>>../errors & done; wait; test ! -s ../errors")
	equal(t, "gates", b.Setup("grep -c '^\"' .git/gitlatch/latch").Stdout, "7\n")
	equal(t, "leftovers", b.Setup("ls -A .git/gitlatch | grep -v ^copy-of-").Stdout, "latch\n")
}

func TestLatch_damaged(t *testing.T) {
	b := bedWith(t, "plain")
	b.OK("gitlatch latch; cp .git/gitlatch/latch ../whole")
	for _, damage := range []string{": > $L", "head -n 3 ../whole > $L", "sed 's/\"/x/' ../whole > $L", "sed '1s/ 1/ 9/' ../whole > $L", "rm $L; mkfifo $L"} {
		b.Setup("L=.git/gitlatch/latch; " + damage)
		b.Refused("git commit -m wip", ".git/gitlatch/latch", "gitlatch latch --reset")
		testbed.Contains(t, b.OK("git status; git config a.b c").Stderr, "latch cannot be read")
	}
}

// A latch in the first released format must open in every later release.
func TestLatch_version1(t *testing.T) {
	b := bedWith(t, "none")
	b.Write("repo/.git/gitlatch/latch", "gitlatch-latch 1\n"+`"pre-commit" "" ".githooks" "local" "" "" "" "" "false" "1"`+"\nend\n")
	b.Refused("git commit -m wip", "git config --local core.hooksPath .githooks")
}

// The first release wrote this, and took Vite+ for husky.
func TestLatch_version1OfVitePlus(t *testing.T) {
	b := bedWith(t, "vite")
	b.Write("repo/.git/gitlatch/latch", "gitlatch-latch 1\n"+
		`"pre-commit" "" ".vite-hooks/_" "local" "" "husky" "" ".vite-hooks/pre-commit" "false" "46f1eb705f29e347"`+"\nend\n")
	b.OK(b.Refused("rm -r .vite-hooks/_; git commit -m wip", "vp hooks enable").Steps() + "git commit -m wip")
}

func TestLatch_otherUsers(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root to be two users")
	}
	testbed.Need(t, "setpriv")
	b := bedWith(t, "plain")
	// The newest git may be installed where only root can read it.
	b.Policy(`git = "/usr/bin/git"`)
	const nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups "
	b.Setup(`chmod 755 $CASE $CASE/..; chmod 1777 $PREFIX/var/log/gitlatch; git config --global safe.directory '*'
		touch ../hooks.log; chown -R 65534 . ../remote.git ../home ../hooks.log; chmod a-w .git`)
	testbed.Contains(t, b.OK(nobody+"git push -qn").Stderr, "could not be latched")
	b.OK("chmod u+w .git; SUDO_UID=65534 git push -qn")
	equal(t, "files of root's", b.Setup("find .git/gitlatch -user 0").Stdout, "")
	equal(t, "stderr", b.OK("echo '# new' >> .git/hooks/pre-push; "+nobody+"git push -qn").Stderr, "")
	b.Refused("rm .git/hooks/pre-push; "+nobody+"git push -q", "missing-hook")
}

func TestUninstalledHook(t *testing.T) {
	for _, fixture := range []string{"husky", "husky-below", "husky8", "husky8-below", "husky4", "vite", "lefthook", "pre-commit", "prek", "simple-git-hooks"} {
		t.Run(fixture, func(t *testing.T) {
			b := bedWith(t, fixture)
			if fixture == "prek" {
				b.Setup(`git rm -q .pre-commit-config.yaml; printf '[[repos]]\nrepo = "local"\nhooks = [{id = "gate", name = "gate", entry = "../check gate", language = "system", always_run = true}]\n' > prek.toml; git add .`)
			}
			equal(t, "stderr where it is installed", strings.Contains(b.OK("git commit -m wip").Stderr, "gitlatch"), false)
			const commit = "cd ../clone; git commit -q --allow-empty -m wip"
			b.Setup("git clone -q . ../clone; test ! -e node_modules || cp -a node_modules ../clone")
			testbed.Contains(t, b.OK(commit).Stderr, "gitlatch: note: ", strings.TrimRight(strings.TrimSuffix(fixture, "-below"), "48"))
			b.Logged("observe", "uninstalled-hook")

			b.Write("clone/.gitlatch.toml", "guards.uninstalled-hook = 'refuse'")
			refusal := b.Refused(commit, "uninstalled-hook")
			b.Hooks()
			b.OK("cd ../clone; echo 3 >> a.txt; git add a.txt\n" + npx + refusal.Steps() + commit)
			if len(b.Hooks()) == 0 {
				t.Fatalf("no hook ran after:\n%s", refusal)
			}
		})
	}
}

func TestPlumbing_suggestsThePorcelain(t *testing.T) {
	b := bedWith(t, "plain")
	b.OK(b.Refused(`git update-ref HEAD $(git commit-tree -p HEAD -m plumbed $(git write-tree))`, "plumbing").Steps())
	b.OK(b.Refused("git send-pack ../remote.git main", "plumbing").Steps())
	if hooks := b.Hooks(); !slices.Contains(hooks, "pre-commit") || !slices.Contains(hooks, "pre-push") {
		t.Fatalf("ran %v", hooks)
	}
	equal(t, "pushed", b.Setup("git -C ../remote.git log -1 --format=%s main").Stdout, "plumbed\n")
	// Restacking moves the branch to a commit of plumbing's too, but with nothing staged.
	b.OK(`git reset -q --hard $(git commit-tree -p side -m restacked HEAD^{tree})`)
}

func TestWeekOfHonestWork(t *testing.T) {
	for _, tool := range []string{"husky", "lefthook", "lint-staged", "git-lfs"} {
		testbed.Need(t, tool)
	}
	b := bedWith(t, "none")
	result := b.OK(`
git lfs install --local; git lfs track '*.bin'; head -c 3000 /dev/urandom > data.bin; save lfs; git push

echo '{"lint-staged": {"*.txt": "sed -i s/tabs/spaces/"}}' > package.json
husky; printf '../check lint\nlint-staged --quiet\n' > .husky/pre-commit
echo 'git lfs pre-push "$@"' > .husky/pre-push; save husky

echo '../check more' >> .husky/pre-commit; save 'edit a hook'
echo tabs > style.txt; git add style.txt; echo unstaged >> style.txt; git commit -m style
test "$(git show HEAD:style.txt)" = spaces; git checkout -- style.txt
echo tabs >> style.txt; git add style.txt; lint-staged --quiet; git commit -m 'by hand'

( git init -q ../other; cd ../other; git remote add origin ../remote.git
  echo 'pre-commit: {commands: {gate: {run: ../check lefthook}}}' > lefthook.yml; lefthook install; save one
  echo '# as an older version wrote it' >> .git/hooks/pre-commit; echo 1 > f; save two
  lefthook install --force; echo 2 > f; save three )

git switch side; echo old > a.txt; save 'on an old branch'; git switch main
git switch -c topic; for n in 1 2 3; do echo $n > a.txt; save "step $n"; done; git push -u origin topic
git switch main; echo conflict > a.txt; save conflict; git switch topic
! git rebase main; echo 1 > a.txt; git add a.txt; git rebase --continue
GIT_SEQUENCE_EDITOR='sed -i 2,3s/^pick/squash/' git rebase -i main
head -c 3000 /dev/urandom > more.bin; save more; git push --force-with-lease
test "$(find ../remote.git/lfs/objects -type f | wc -l)" = 2`)
	for _, record := range b.Records() {
		if record.Verdict == "refuse" || record.Verdict == "strip" {
			t.Fatalf("%+v\n%s", record, result)
		}
	}
	testbed.Contains(t, ran(b), "lint more", "lefthook lefthook lefthook")
}
