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

func TestLatch_refusalNamesTheMend(t *testing.T) {
	for _, test := range []struct{ fixture, setup, damage, mend string }{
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
			b.Setup(test.damage)
			refusal := b.Refused("git commit -m wip", "missing-hook", test.mend)
			b.Hooks()
			b.OK(npx + refusal.Steps() + "git commit -m wip")
			if hooks := ran(b); !strings.Contains(hooks, "pre-commit") && !strings.Contains(hooks, "gate") {
				t.Fatalf("after the mend no gate ran:\n%s", refusal)
			}
		})
	}
}

func TestLatch_huskyInANewWorktree(t *testing.T) {
	b := bedWith(t, "husky")
	b.Setup("git worktree add -q ../wt")
	refusal := b.Refused("git -C ../wt/sub commit --allow-empty -m wip", "npx husky")
	b.Hooks()
	b.OK(npx + refusal.Steps() + "git -C ../wt commit --allow-empty -m wip")
	equal(t, "hooks", ran(b), "pre-commit")
}

func TestLatch_passesAndLogs(t *testing.T) {
	b := bedWith(t, "hookspath")
	notes := func() string { return strings.Join(b.Logged("pass", "").Notes, "; ") }
	b.OK("git commit -m one; echo '# more' >> .githooks/pre-commit; git commit -am two")
	testbed.Contains(t, notes(), "the pre-commit hook was changed")
	b.OK("git switch -q side; git commit --allow-empty -m three")
	testbed.Contains(t, notes(), "HEAD does not have the pre-commit hook")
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
	for _, fixture := range []string{"husky", "lefthook", "pre-commit", "prek", "simple-git-hooks"} {
		t.Run(fixture, func(t *testing.T) {
			b := bedWith(t, fixture)
			if fixture == "prek" {
				b.Setup(`git rm -q .pre-commit-config.yaml; printf '[[repos]]\nrepo = "local"\nhooks = [{id = "gate", name = "gate", entry = "../check gate", language = "system", always_run = true}]\n' > prek.toml; git add .`)
			}
			equal(t, "stderr where it is installed", strings.Contains(b.OK("git commit -m wip").Stderr, "gitlatch"), false)
			const commit = "cd ../clone; git commit -q --allow-empty -m wip"
			b.Setup("git clone -q . ../clone")
			testbed.Contains(t, b.OK(commit).Stderr, "gitlatch: note: ", fixture)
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
