package snapshot

import (
	"os"
	"runtime"
	"testing"

	"gitlatch/internal/dev/testbed"
	"gitlatch/internal/git"
)

func TestSurvey_readsAnOrdinarySourceFromTheFiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("git is always asked")
	}
	b := testbed.New(t)
	b.Setup("git reset -q --hard; echo mine > side.txt")
	client, _ := git.Find("", b.Environ(), b.Repo)
	client.Path = b.Root + "/no-diff"
	if err := os.WriteFile(client.Path, []byte("#!/bin/sh\ncase $* in *diff-tree*) exit 3;; esac; exec $REAL_GIT \"$@\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	repo, _ := client.StartRepo("").Wait()
	if plan, err := Survey(client, repo, Overwrite{Source: "side", Index: true, Work: true}); err != nil || plan.Summary() != "the changes to side.txt" {
		t.Errorf("got %+v (%v)", plan, err)
	}
}
