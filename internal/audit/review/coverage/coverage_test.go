package coverage_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/review/coverage"
	"gitlatch/internal/dev/testbed"
	"gitlatch/internal/git"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func gapsAfter(t *testing.T, b *testbed.Bed, since time.Time) (subjects []string) {
	gaps, err := coverage.InRepo(git.Client{Path: testbed.Git(), Env: b.Environ()}, audit.Log{Dir: b.Prefix + "/var/log/gitlatch"}, b.Repo, since)
	if err != nil {
		t.Fatal(err)
	}
	for _, gap := range gaps {
		subjects = append(subjects, gap.Command+" "+gap.Notes[0])
	}
	return subjects
}

// newBed's reflog is all older than its log.
func newBed(t *testing.T) *testbed.Bed {
	t.Parallel()
	b := testbed.New(t)
	b.Setup(`sed -i -E 's/> [0-9]+ /> 1500000000 /' .git/logs/HEAD; hooks .git/hooks`)
	return b
}

// Each script leaves no gap through the shim. On real git it leaves gaps, or this test would prove nothing.
func TestWorkThroughTheShimLeavesNoGap(t *testing.T) {
	for name, script := range map[string]string{
		"commits":           `git commit -m a; git commit --amend -m b; git reset --soft HEAD^; git commit -m c; git config alias.ci commit; git ci --allow-empty -m d`,
		"retry":             `touch ../reject; git commit -m a || :; rm ../reject; git commit -m a`,
		"refusal afterward": `git commit -m a; git reset --soft HEAD^; git commit -n -m a || :`,
		"slow hook":         `printf '#!/bin/sh\nsleep 7' >.git/hooks/pre-commit; git commit -m a`,
		"given date":        `GIT_COMMITTER_DATE='2099-01-01 12:00' git commit -m a`,
		"switches":          `git stash; git switch side; git checkout -; git checkout -b new; git switch --detach side; git stash branch from-stash`,
		"orphan":            `git checkout --orphan fresh; git commit -m first`,
		"merge":             `git commit -m a; git merge side; git reset --hard HEAD^; git merge --no-commit side; git merge --continue`,
		"pull":              `git commit -m a; git pull --no-rebase --no-edit origin side; git reset --hard HEAD^; git pull --rebase origin side`,
		"rebase":            `git commit -m a; git rebase side --exec 'git commit --amend -m again'; git rebase main side`,
		"rebase with stops": `git commit -m a; GIT_SEQUENCE_EDITOR='sed -i -e 1s/pick/edit/ -e 2s/pick/reword/' git rebase -i side; git commit --amend -m b; git rebase --continue`,
		"picks":             `git commit -m a; git switch side; git cherry-pick main~1 main; git revert HEAD HEAD~1`,
		"conflict":          `git commit -m a; git switch side; echo 3 >a.txt; git commit -am b; git cherry-pick main || :; git add .; git cherry-pick --continue`,
		"am":                `git commit -m a; git am ../side.patch`,
		"bisect":            `git commit -m a; git bisect start HEAD HEAD~2; git bisect reset`,
		"worktree":          `git worktree add ../linked side; cd ../linked; git commit --allow-empty -m a; git switch -c new`,
		"from elsewhere":    `cd ..; git -C repo/sub commit -m a; git --git-dir repo/.git --work-tree repo switch side`,
	} {
		t.Run(name, func(t *testing.T) {
			b, control := newBed(t), testbed.New(t)
			b.OK(script)
			if gaps := gapsAfter(t, b, time.Time{}); len(gaps) > 0 {
				t.Errorf("got %q", gaps)
			}
			control.OK(`rm .git/logs/HEAD; hooks .git/hooks; git version`)
			control.Setup(script)
			if len(gapsAfter(t, control, time.Time{})) == 0 {
				t.Error("real git left no gap either")
			}
		})
	}
}

func TestWhatGoesRoundTheShimIsListed(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		want   []string
	}{
		"between logged commits": {`git commit -m a; $REAL_GIT commit --allow-empty -m b; git commit --allow-empty -m c`, []string{"commit commit: b"}},
		"an amend":               {`git commit -m a; $REAL_GIT commit --amend -m b`, []string{"commit commit (amend): b"}},
		"after a refusal":        {`touch ../reject; git commit -m a || git commit -n -m a || $REAL_GIT commit -n -m a`, []string{"commit commit: a"}},
		"after a rejection":      {`touch ../reject; git commit -m a || $REAL_GIT commit -n -m a`, []string{"commit commit: a"}},
		"after a killed hook":    {`echo 'kill -9 $PPID' >.git/hooks/pre-commit; git commit -m a || $REAL_GIT commit -n -m a`, []string{"commit commit: a"}},
		"after a merge":          {`git commit -m a; git merge side; $REAL_GIT commit --allow-empty -m b`, []string{"commit commit: b"}},
		"a second switch":        {`git switch side; git switch main; $REAL_GIT switch side`, []string{"switch checkout: moving from main to side"}},
		"plumbing":               {`git version; $REAL_GIT update-ref -m saved HEAD $($REAL_GIT commit-tree -p HEAD -m a HEAD^{tree})`, []string{"commit saved"}},
		"in a linked worktree":   {`git worktree add ../linked side; $REAL_GIT -C ../linked commit --allow-empty -m a`, []string{"commit commit: a"}},
		"with a secret":          {`git version; $REAL_GIT commit -m 'see https://a:b@host/'`, []string{"commit commit: see https://[redacted]@host/"}},
		"but not before the log": {`$REAL_GIT commit -m a; git commit --allow-empty -m b; $REAL_GIT switch -c c`, []string{"switch checkout: moving from main to c"}},
		"nor a mere reset":       {`git version; $REAL_GIT reset --hard HEAD^; $REAL_GIT merge side; $REAL_GIT checkout main`, nil},
		"nor on an unborn HEAD":  {`git checkout --orphan fresh`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t)
			b.OK(c.script)
			if got := gapsAfter(t, b, time.Time{}); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
			gapsAfter(t, b, time.Time{})
			if got := strings.Count(b.OK(`cat "$PREFIX"/var/log/gitlatch/*`).Stdout, `"verdict":"gap"`); got != len(c.want) {
				t.Errorf("two checks put %d gaps on record", got)
			}
			if got := gapsAfter(t, b, time.Now().Add(time.Second)); len(got) > 0 {
				t.Errorf("from a later time on: %q", got)
			}
		})
	}
}
