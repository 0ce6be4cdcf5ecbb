package read

import (
	"maps"
	"os"
	"slices"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/sys/proc"
)

// joiner makes one record of an attempt and its outcome, whichever comes first, and drops the
// records that it has had before.
type joiner struct {
	seen     keySet
	attempts map[string]*audit.Record // awaited, by id
	outcomes map[string]*audit.Record // by the id of an attempt that has not come yet
	host     string
}

func newJoiner() *joiner {
	host, _ := os.Hostname()
	return &joiner{attempts: map[string]*audit.Record{}, outcomes: map[string]*audit.Record{}, host: host}
}

func (j *joiner) add(r *audit.Record, line []byte, visit Visit) {
	if !j.seen.add(r.ID, r.Time.UnixMicro()) {
		// A copy that log --json made may know the end of a call that is open here.
		if j.attempts[r.ID] == nil || r.Exit == nil {
			return
		}
		delete(j.attempts, r.ID)
	}
	switch isOpen := r.Awaited && r.Exit == nil; {
	case r.Verdict == audit.Outcome && j.attempts[r.Parent] != nil:
		visit(join(j.attempts[r.Parent], r), nil)
		delete(j.attempts, r.Parent)
	case r.Verdict == audit.Outcome:
		j.outcomes[r.Parent] = Keep(r)
	case isOpen && j.outcomes[r.ID] != nil:
		visit(join(r, j.outcomes[r.ID]), nil)
		delete(j.outcomes, r.ID)
	case isOpen:
		j.checkAlive(r)
		j.attempts[r.ID] = Keep(r)
	default:
		if r.Exit != nil {
			j.seen.add(r.ID, joinedMark)
		}
		visit(r, line)
	}
}

// joinedMark stands in place of a time for a record that came with its outcome in it.
const joinedMark = -1

// checkAlive must run before the rest of the log is read: a call that is gone by then has
// written its outcome, if it ever will.
func (j *joiner) checkAlive(attempt *audit.Record) {
	attempt.Unfinished = audit.Killed
	if attempt.Host == j.host && proc.RunsGit(attempt.PID) {
		attempt.Unfinished = audit.Running
	}
}

// flush visits the halves that have no other half. With patient, running calls wait on.
func (j *joiner) flush(patient bool, visit Visit) {
	for _, id := range slices.Sorted(maps.Keys(j.attempts)) {
		attempt := j.attempts[id]
		if patient && attempt.Unfinished == audit.Running {
			j.checkAlive(attempt)
			continue
		}
		delete(j.attempts, id)
		visit(attempt, nil)
	}
	for _, id := range slices.Sorted(maps.Keys(j.outcomes)) {
		outcome := j.outcomes[id]
		if j.seen.add(id, joinedMark) {
			outcome.Time = outcome.Time.Add(-time.Duration(outcome.DurationMS) * time.Millisecond)
			visit(outcome, nil)
		}
	}
	clear(j.outcomes)
}

func join(r, outcome *audit.Record) *audit.Record {
	r.Unfinished = ""
	r.Exit, r.Signal, r.DurationMS = outcome.Exit, outcome.Signal, outcome.DurationMS
	r.Commits, r.Pushed = outcome.Commits, outcome.Pushed
	r.Receipts = append(r.Receipts, outcome.Receipts...)
	r.Unchecked = append(r.Unchecked, outcome.Unchecked...)
	r.Truncated = r.Truncated || outcome.Truncated
	for _, note := range outcome.Notes {
		if !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
	switch {
	case outcome.Snapshot != "":
		r.Snapshot = outcome.Snapshot
		if r.Verdict == audit.Pass || r.Verdict == audit.Observe {
			r.Verdict, r.Observed = audit.Snapshot, slices.Clone(r.Rules)
		}
	case r.Verdict == audit.Pass && len(outcome.Rules) > 0:
		r.Verdict = audit.Observe
	}
	for _, rule := range outcome.Rules {
		r.AddRule(rule, r.Verdict == audit.Snapshot || r.Verdict == audit.Observe)
	}
	return r
}
