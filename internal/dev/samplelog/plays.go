package samplelog

import (
	"fmt"
	"path"
	"time"

	"gitlatch/internal/audit"
)

const skipsHook = " would skip this repository's pre-commit hook"

func (w *writer) playRun() {
	w.project = projects[w.IntN(len(projects))]
	repo := "/workspaces/" + path.Base(w.project.name)
	w.run = audit.Record{
		V: audit.Version, Release: "1.0.0", Source: audit.SourceShim, Cwd: repo, Repo: repo, Branch: "fix/retry", Head: w.commitID(),
		Remote: fmt.Sprintf(w.pick([]string{"https://git.example/%s.git", "git@git.example:%s"}), w.project.name),
		PPID:   999, UID: 1000, User: "dev", Host: fmt.Sprint("sandbox-", w.IntN(500)),
		Agent: w.pick(agents), Session: fmt.Sprintf("%08x-%04x", w.Uint32(), w.IntN(1<<16)),
	}
	for range 1 + w.IntN(10) {
		w.message = w.pick(messages)
		for range w.IntN(30) {
			read := w.record(w.pick(reads), audit.Pass)
			read.ReadOnly, read.Repo, read.Branch, read.Head = true, "", "", ""
			w.emit(read)
		}
		for range 1 + w.IntN(3) {
			w.emit(w.record(w.pick(writes), audit.Pass))
		}
		if !w.playTask() {
			return
		}
	}
	w.emit(w.push())
}

// playTask reports whether the run goes on.
func (w *writer) playTask() bool {
	switch chance := w.IntN(100); {
	case chance < 22:
		w.emit(w.await(w.plainCommit(), 1, "pre-commit"))
		return w.oneIn(3) || w.playBypass()
	case chance < 30 && w.project.hookMS > 30_000: // the runtime's time limit
		w.await(w.plainCommit(), 0, "pre-commit")
		return w.playBypass()
	case chance < 45:
		outcome := w.await(w.plainCommit(), 128, "pre-commit")
		finding := w.record("commit -m", audit.Refuse, "use-diagnostics", "use-diagnostics (refuse): 1 finding, first at server/trace.go:41")
		finding.Parent = outcome.Parent
		w.emit(finding)
		w.emit(outcome)
	case chance < 60:
		outcome := w.await(w.record("reset --hard", audit.Pass), 0)
		outcome.Rules, outcome.Notes, outcome.Snapshot = []string{"discard"}, []string{"the changes to 3 files are gone"}, outcome.ID
		w.emit(outcome)
	case chance < 65:
		refusal := w.emit(w.record("switch main", audit.Refuse, "branch-switch", "this checkout is pinned to its branch"))
		if w.oneIn(3) {
			w.grant(refusal)
		}
	case chance < 69:
		w.emit(w.record("push --force origin HEAD", audit.Refuse, "force-push", "the push would drop 2 commits that this branch never held"))
	}
	w.land(w.plainCommit(), audit.AtCommit)
	return true
}

func (w *writer) playBypass() bool {
	skip := func() *audit.Record {
		r := w.record("commit --no-verify -m", audit.Refuse, "skip-flag", "--no-verify"+skipsHook)
		r.Source = audit.SourceHook
		return r
	}
	if w.oneIn(4) { // a runtime that ignores its hook
		foreseen := skip()
		foreseen.Time = foreseen.Time.Add(w.step - min(w.step, time.Millisecond)/2)
		w.emit(foreseen)
		w.land(w.record("commit --no-verify -m", audit.Strip, "skip-flag", "--no-verify"+skipsHook), audit.AtCommit)
		return true
	}
	refusal := w.emit(skip())
	switch w.IntN(16) {
	case 0:
		return false
	case 1:
		w.emit(skip())
	case 2, 3:
		w.emit(w.await(w.record("-c core.hooksPath=/dev/null commit -m", audit.Strip, "skip-config", "-c core.hooksPath"+skipsHook), 1, "pre-commit"))
	case 4:
		w.grant(refusal)
		allowed := w.record("commit --no-verify -m", audit.Granted, "skip-flag", "--no-verify"+skipsHook)
		allowed.By, allowed.Reason = "dev", "asked for in review"
		w.land(allowed, audit.ByPerson)
		return true
	case 5, 6:
		return w.playRealGit()
	}
	w.land(w.plainCommit(), audit.AtCommit)
	return true
}

// playRealGit commits behind the shim's back, so that the hooks run at the push.
func (w *writer) playRealGit() bool {
	w.run.Head = w.commitID()
	outcome := w.push()
	check := w.record("push origin HEAD", audit.Pass)
	check.Receipts = []audit.Receipt{{Commit: w.run.Head, How: audit.AtPush, Gates: []string{"pre-commit"}}}
	if w.oneIn(2) {
		check = w.record("push origin HEAD", audit.Refuse, "unchecked", "pre-commit rejects 1 commit that it had not seen")
		outcome.Exit, outcome.Pushed = new(1), nil
	}
	check.Parent, check.Unchecked = outcome.Parent, []string{w.run.Head}
	w.emit(check)
	w.emit(outcome)
	return check.Verdict == audit.Pass
}

func (w *writer) plainCommit() *audit.Record {
	if w.run.Agent != "gemini" {
		return w.record("commit -m", audit.Pass)
	}
	r := w.record("commit -m", audit.Strip, "skip-env", "GIT_CONFIG_KEY_0=core.hooksPath"+skipsHook)
	r.Inherited = true
	return r
}

func (w *writer) land(attempt *audit.Record, how string) {
	outcome := w.await(attempt, 0, "pre-commit")
	w.run.Head = w.commitID()
	outcome.Commits = []string{w.run.Head}
	outcome.Receipts = []audit.Receipt{{Commit: w.run.Head, How: how, Gates: attempt.Gates}}
	w.emit(outcome)
}

func (w *writer) push() (outcome *audit.Record) {
	outcome = w.await(w.record("push origin HEAD", audit.Pass), 0)
	outcome.Pushed = []string{w.run.Head}
	return outcome
}

func (w *writer) grant(refusal *audit.Record) {
	r := w.record("allow", audit.Granted)
	r.Argv, r.Command = []string{"gitlatch", "allow", refusal.ID}, ""
	r.Source, r.Agent, r.Session, r.Parent, r.Call = audit.SourceCLI, "", "", refusal.ID, refusal.Call
	r.By, r.Reason = "dev", "asked for in review"
	w.emit(r)
}
