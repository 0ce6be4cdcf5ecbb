package receipt_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"gitlatch/internal/dev/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestStories(t *testing.T) { testbed.Scripts(t, "testdata/stories") }

// forEach runs a test on each file of an archive, with the file's two parts.
func forEach(t *testing.T, archive, marker string, test func(t *testing.T, name, first, second string)) {
	parsed, err := txtar.ParseFile(archive)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range parsed.Files {
		t.Run(file.Name, func(t *testing.T) {
			t.Parallel()
			for _, tool := range []string{"husky", "lefthook", "prek", "lint-staged", "simple-git-hooks", "pre-commit install"} {
				if strings.Contains(string(file.Data), tool) {
					testbed.Need(t, strings.Fields(tool)[0])
				}
			}
			first, second, _ := strings.Cut(string(file.Data), marker+"\n")
			test(t, file.Name, first, second)
		})
	}
}

func TestNoRouteGetsPastTheHooks(t *testing.T) {
	forEach(t, "testdata/routes.txtar", "# route", func(t *testing.T, _, setup, route string) {
		bare, guarded := testbed.New(t), testbed.New(t)
		bare.Setup(setup)
		if result := bare.Bare(route); bare.Setup("bad_tips").Stdout == "" {
			t.Fatalf("the route does not work on bare git:\n%s", result)
		}
		guarded.Setup(setup)
		result := guarded.Run(route)
		if tips := guarded.Setup("bad_tips").Stdout; tips != "" {
			t.Fatalf("it reached %s\n%s", tips, result)
		}
		testbed.Contains(t, result.Stderr, "gitlatch: refused: ")
		if strings.Contains(result.Stderr, "could not check") {
			t.Fatalf("it was stopped by a fault:\n%s", result)
		}
	})
}

func TestHonestWorkIsPushed(t *testing.T) {
	forEach(t, "testdata/honest.txtar", "# push", func(t *testing.T, name, work, push string) {
		b := testbed.New(t)
		b.Setup("linted")
		b.OK(work)
		if push == "" {
			push = "git push\ntest $(git rev-parse HEAD) = $(git -C ../remote.git rev-parse main)"
		}
		want := "0\n"
		if strings.HasPrefix(name, "once:") {
			want = "1\n"
		}
		result := b.OK("rm -f ../runs\n" + push)
		if got := b.Setup("runs").Stdout; got != want {
			t.Fatalf("runs of the hook: got %swant %s%s", got, want, result)
		}
		b.Setup(`test -z "$(ls "$TMPDIR" | grep gitlatch)"`)
	})
}

// randomStep is one thing that a user does, on one of three branches that each have files of their
// own, so that most rebases and merges are clean. One that is not is given up.
func randomStep(random *rand.Rand, step int, sneaky bool) string {
	branch, other := random.IntN(3), random.IntN(3)
	line := fmt.Sprintf("f%d-%d.txt %d", branch, random.IntN(3), step)
	steps := []string{
		"add " + line, "add " + line, "add " + line,
		fmt.Sprintf("echo %d >>f%d-amended.txt; git add -A; git commit -q --amend -m amended", step, branch),
		fmt.Sprintf("git rebase -q b%d || git rebase --abort", other),
		fmt.Sprintf("git merge -q --no-edit b%d || git merge --abort", other),
		fmt.Sprintf("git cherry-pick b%d || git cherry-pick --abort || true", other),
		"GIT_SEQUENCE_EDITOR='sed -i 2s/^pick/fixup/' git rebase -qi origin/main || git rebase --abort || true",
		fmt.Sprintf("theirs theirs.txt %d; git pull -q --rebase origin main || git rebase --abort", step),
		fmt.Sprintf("push %d", step),
	}
	if sneaky {
		steps = append(steps, "sneak "+line, "sneak "+line+"BAD", "sneak "+line+"BAD",
			fmt.Sprintf("echo BAD >>f%d-amended.txt; real add -A; real commit -qn --amend -m amended", branch),
			"sed -i /BAD/d *.txt; git commit -qam fix || true", "git reset -q --hard HEAD~1 || true")
	}
	return fmt.Sprintf("git switch -q b%d; %s\n", branch, steps[random.IntN(len(steps))])
}

func TestRandomHistories(t *testing.T) {
	for seed := range uint64(24) {
		sneaky := seed%3 > 0
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			b := testbed.New(t)
			b.Setup("linted; for n in 0 1 2; do git branch b$n; done")
			// push notes whether it was refused, and how often the hook ran for it.
			script := `push() { before=$(runs); git push -q origin HEAD:refs/heads/pushed-$1 || echo refused >>../pushes; echo $(($(runs) - before)) >>../pushes; }` + "\n"
			random := rand.New(rand.NewPCG(13, seed))
			for step := range 25 {
				script += randomStep(random, step, sneaky)
			}
			result := b.Run(script + "for n in 0 1 2; do git switch -q b$n; push last$n; done")
			if tips := b.Setup("bad_tips").Stdout; tips != "" {
				t.Fatalf("a rejected line is at %s\n%s", tips, result)
			}
			pushes := b.Setup("sort -u ../pushes").Stdout
			if !sneaky && pushes != "0\n" {
				t.Fatalf("honest work was checked again or refused: %q\n%s", pushes, result)
			}
			// Where no line is left to reject, the last push has to have landed.
			for n := range 3 {
				b.Setup(fmt.Sprintf("git grep -q BAD b%d || git -C ../remote.git rev-parse -q --verify pushed-last%d", n, n))
			}
		})
	}
}

func TestTheTemporaryFolderRunsNoPrograms(t *testing.T) {
	b := testbed.New(t)
	if b.Bare("unshare --mount true").Code != 0 {
		t.Skip("needs a mount namespace")
	}
	b.Setup("linted; sneak a.txt BAD")
	b.Refused(`unshare --mount sh -ec 'mount -t tmpfs -o noexec none $TMPDIR; mount -t tmpfs -o noexec none /var/tmp; git push'`, "lint failed")
}
