package snapshot

import (
	"os"
	"runtime"
	"testing"

	"gitlatch/internal/realgit"
	"gitlatch/internal/testbed"
)

func TestSurvey_readsAnOrdinarySourceFromTheFiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("git is always asked")
	}
	b := testbed.New(t)
	b.Setup("git reset -q --hard; echo mine > side.txt")
	git, _ := realgit.Find("", b.Environ(), b.Repo)
	git.Path = b.Root + "/no-diff"
	if err := os.WriteFile(git.Path, []byte("#!/bin/sh\ncase $* in *diff-tree*) exit 3;; esac; exec $REAL_GIT \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	repo, _ := git.StartRepo("").Wait()
	if plan, err := Survey(git, repo, Overwrite{Source: "side", Index: true, Work: true}); err != nil || plan.Summary() != "the changes to side.txt" {
		t.Errorf("got %+v (%v)", plan, err)
	}
}
