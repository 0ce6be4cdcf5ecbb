package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gitlatch/internal/audit"
	"gitlatch/internal/dev/testbed"
)

// sameAsBare runs a script on bare git and then through the shim, which waits for each commit.
func sameAsBare(t *testing.T, setup, script string) string {
	b := bedWith(t, "none")
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	b.Setup(setup)
	rewind := checkpoint(b)
	want := b.Bare(script)
	rewind()
	got := b.Run(script)
	equal(t, "output", got.Stdout, want.Stdout)
	equal(t, "status", got.Code, want.Code)
	return got.Stdout
}

func TestWaiting_gitInheritsEverything(t *testing.T) {
	out := sameAsBare(t, `hook pre-commit 'echo through >&7; exec >>../seen; grep -E "^(SigIgn|Umask)" /proc/$PPID/status
		grep "open files" /proc/$PPID/limits; ls /proc/$$/fd; [ $(cut -d" " -f5 /proc/$PPID/stat) = $(cut -d" " -f5 /proc/$CALLER/stat) ] && echo same group
		tr "\0" "\n" </proc/$PPID/environ | grep -v "^PATH=\|^_=\|^CALLER="'`,
		`trap '' USR1 ALRM TSTP; ulimit -Sn 300; umask 027; echo message | CALLER=$$ git commit -qF - 7>&1 9<a.txt; cat ../seen; git log -1 --format=%s`)
	testbed.Contains(t, out, "through\n", "same group\n", "message\n")
}

const slowHook = `hook pre-commit 'echo $PPID >../started; for _ in $(seq 400); do [ ! -e ../go-on ] || exit 0; sleep 0.05; done'`

const startCommit = `set -m; git commit -qam x 2>/dev/null & until [ -s ../started ]; do sleep 0.02; done; sleep 0.1; `

func TestWaiting_signalsReachGit(t *testing.T) {
	for _, signal := range []string{"INT", "TERM", "HUP", "QUIT", "USR1", "PIPE", "KILL"} {
		t.Run(signal, func(t *testing.T) {
			out := sameAsBare(t, slowHook, "ulimit -c 0; "+startCommit+`kill -`+signal+` $!; wait $! 2>/dev/null; echo $?
				until [ ! -e /proc/$(cat ../started)/exe ]; do sleep 0.02; done; touch ../go-on; ls .git | grep lock; git log -1 --format=%s`)
			// The newest git ignores SIGPIPE while a hook runs, and then the shim has to live on too.
			if signal != "PIPE" || !testbed.GitAtLeast(2, 40) {
				testbed.Contains(t, out, "ahead\n")
			}
		})
	}
}

func TestWaiting_stopsAndGoesOnWithItsGroup(t *testing.T) {
	out := sameAsBare(t, slowHook, startCommit+`kill -TSTP -- -$!; wait $! 2>/dev/null; echo $?; until grep -q 'State:.T' /proc/$(cat ../started)/status; do sleep 0.02; done
		touch ../go-on; fg >/dev/null; echo $?; git log -1 --format=%s`)
	equal(t, "output", out, "148\n0\nx\n")
}

func TestWaiting_editorKeepsCtrlC(t *testing.T) {
	out := sameAsBare(t, `printf '#!/bin/sh\ntrap "echo edited >$1; sleep 1; exit 0" INT\nsleep 0.2; echo >../started; sleep 20\n' >../editor; chmod +x ../editor`,
		`set -m; GIT_EDITOR=../editor git commit -q & until [ -s ../started ]; do sleep 0.02; done; sleep 0.1; kill -INT -- -$!; wait $!; echo $?; git log -1 --format=%s`)
	equal(t, "output", out, "0\nedited\n")
}

// A shell cannot tell death by a signal from the status that stands for it.
func TestWaiting_diesOfGitsSignal(t *testing.T) {
	b := bedWith(t, "none")
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGSEGV, syscall.SIGUSR2} {
		b.Setup(fmt.Sprintf("rm -f .git/index.lock; hook pre-commit 'kill -%d $PPID'", signal))
		cmd := exec.Command("bash", "-c", "ulimit -c 0; exec git commit -qm x")
		cmd.Dir, cmd.Env = b.Repo, b.Environ()
		_ = cmd.Run()
		equal(t, "the signal", cmd.ProcessState.Sys().(syscall.WaitStatus).Signal(), signal)
		equal(t, "on record", b.Logged(audit.Outcome, "").Signal, int(signal))
	}
}

func TestOutcome_namesTheCommits(t *testing.T) {
	b := bedWith(t, "plain")
	b.Setup("published")
	for _, step := range []struct {
		line         string
		status       int
		made, pushed string // revisions, afterwards
	}{
		{"touch ../reject; git commit -qm rejected", 1, "", ""},
		{"rm ../reject; git commit -qm one", 0, "HEAD", ""},
		{"git commit -q --amend -m two", 0, "HEAD", ""},
		{"git rebase -q side", 0, "HEAD HEAD~1", ""},
		{"git revert --no-edit HEAD", 0, "HEAD", ""},
		{"git push -q", 0, "", "HEAD"},
		{"theirs c.txt 1; git pull -q", 0, "", ""},
		{"theirs c.txt 2; add a.txt 3; git pull -q --no-rebase --no-edit", 0, "HEAD", ""},
		{"git switch -q side; git merge -q main", 0, "", ""},
		{"git push -q origin side side~4:main", 1, "", "side"},
		{"touch ../reject; git push -q origin main", 1, "", ""},
	} {
		equal(t, step.line, b.Run(step.line).Code, step.status)
		outcome := b.Logged(audit.Outcome, "")
		ids := func(revisions string) []string { return strings.Fields(b.Setup("git rev-parse " + revisions).Stdout) }
		if *outcome.Exit != step.status || !slices.Equal(outcome.Commits, ids(step.made)) || !slices.Equal(outcome.Pushed, ids(step.pushed)) {
			t.Fatalf("%s: got %+v", step.line, outcome)
		}
		attempt := slices.IndexFunc(b.Records(), func(r audit.Record) bool { return r.ID == outcome.Parent && r.Awaited })
		if attempt < 0 {
			t.Fatalf("%s: no attempt for %+v", step.line, outcome)
		}
	}
}
