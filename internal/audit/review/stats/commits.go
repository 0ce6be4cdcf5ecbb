package stats

import (
	"slices"
	"strings"

	"gitlatch/internal/audit"
)

// The states of a commit.
const (
	checkedAtCommit = "checked_at_commit"
	checkedAtPush   = "checked_at_push"
	checkedByVerify = "checked_by_verify"
	derived         = "derived"
	rejected        = "rejected"
	rejectedAtPush  = "rejected_at_push"
	byPerson        = "let_past_by_person"
	byPolicy        = "let_past_by_policy"
	unchecked       = "unchecked"
	noHooks         = "no_hooks"
)

// CommitStates lists what can become of a commit.
var CommitStates = []Term{
	{checkedAtCommit, "checked at the commit", "The hooks passed it when it was made."},
	{checkedAtPush, "checked at the push", "It had no receipt, so the hooks ran before it left, and passed it."},
	{checkedByVerify, "checked by verify", "It had no receipt, and gitlatch verify ran the hooks, which passed it."},
	{derived, "derived", "Git made it from checked work or others' work, as in a clean rebase or merge."},
	{rejected, "rejected", "git commit had something to commit and hooks to pass, and failed."},
	{rejectedAtPush, "rejected at the push", "It had no receipt, and the hooks did not pass it at a push or in gitlatch verify."},
	{byPerson, "let past by a person", "A person granted an exception."},
	{byPolicy, "let past by the policy", "The policy let its hooks be skipped, as on a draft branch or in observe mode."},
	{unchecked, "unchecked", "Its hooks have not run. They will when it is pushed, unless the policy only observes."},
	{noHooks, "without hooks", "The call that made it had no hook to run."},
}

var stateByReceipt = map[string]string{
	audit.AtCommit: checkedAtCommit, audit.AtPush: checkedAtPush, audit.ByVerify: checkedByVerify,
	audit.Derived: derived, audit.Foreign: derived, audit.ByPerson: byPerson, audit.ByPolicy: byPolicy,
}

// Commit is a commit and its state. A rejected one has no id.
type Commit struct {
	ID, State string
}

// receiptState returns "" if the record has no receipt for a commit.
func receiptState(r *audit.Record, id string) string {
	for _, receipt := range r.Receipts {
		if receipt.Commit == id {
			return stateByReceipt[receipt.How]
		}
	}
	return ""
}

// madeCommits returns what a call made, as it stood then.
func madeCommits(r *audit.Record) (commits []Commit) {
	for _, id := range r.Commits {
		state := receiptState(r, id)
		switch {
		case state != "":
		case len(r.Gates) == 0 && len(r.Unchecked) == 0:
			state = noHooks
		case r.Truncated && len(r.Receipts) > 0: // its receipt was cut from the record
			state = receiptState(r, r.Receipts[len(r.Receipts)-1].Commit)
		default:
			state = unchecked
		}
		if state != "" {
			commits = append(commits, Commit{id, state})
		}
	}
	return commits
}

// lateCommits returns those that a push or verify ran the hooks for, or let past.
func lateCommits(r *audit.Record) (commits []Commit) {
	for _, receipt := range r.Receipts {
		state := stateByReceipt[receipt.How]
		if state != "" && state != checkedAtCommit && state != derived && !slices.Contains(r.Commits, receipt.Commit) {
			commits = append(commits, Commit{receipt.Commit, state})
		}
	}
	for _, id := range r.Unchecked {
		switch {
		case receiptState(r, id) != "", slices.Contains(r.Commits, id):
		case r.Verdict == audit.Refuse:
			commits = append(commits, Commit{id, rejectedAtPush})
		case r.Truncated && len(commits) > 0: // its receipt was cut from the record
			commits = append(commits, Commit{id, commits[0].State})
		default:
			commits = append(commits, Commit{id, unchecked})
		}
	}
	return commits
}

// findCommits counts each commit once, at the last record that dealt with it.
func (t *Tally) findCommits(r *audit.Record, f *Facts) {
	for _, commit := range madeCommits(r) {
		late := t.known.late[commit.ID]
		if late != nil {
			late.made = true
			if !late.unchecked && commit.State != unchecked { // a granted push excuses what needed no excuse
				late.event = ""
			}
		}
		if late == nil || late.event == "" {
			f.Commits = append(f.Commits, commit)
		}
		if f.counted {
			t.made++
		}
	}
	for _, commit := range lateCommits(r) {
		late := t.known.late[commit.ID]
		if late.event == r.ID {
			f.Commits = append(f.Commits, commit)
		}
		if late.unchecked && !late.made && !late.listed {
			t.known.addGap(gapFoundBy(r, commit.ID))
		}
	}
	if wasRejected(r) {
		f.Commits = append(f.Commits, Commit{State: rejected})
	}
}

func wasRejected(r *audit.Record) bool {
	return r.Command == "commit" && len(r.Gates) > 0 && len(r.Commits) == 0 && r.Exit != nil && *r.Exit == 1 &&
		!slices.Contains(r.Notes, audit.NothingToCommit)
}

// Hooks is how long the commits, or the pushes, of a repository with hooks took.
type Hooks struct {
	Repo      string `json:"repo"`
	Command   string `json:"command"`
	Calls     int    `json:"calls"`
	Killed    int    `json:"killed"`
	MedianMS  int64  `json:"median_ms"`
	SlowestMS int64  `json:"slowest_ms"`

	durations []int64
}

func wasKilled(r *audit.Record) bool { return r.Unfinished == audit.Killed || r.Signal != 0 }

func (t *Tally) timeHooks(r *audit.Record, f *Facts) {
	f.Timed = (r.Command == "commit" || r.Command == "push") && len(r.Gates) > 0 && (r.Exit != nil || wasKilled(r))
	if !f.Timed {
		return
	}
	hooks := t.hooks[[2]string{f.Repo, r.Command}]
	if hooks == nil {
		hooks = &Hooks{Repo: f.Repo, Command: strings.Clone(r.Command)}
		t.hooks[[2]string{hooks.Repo, hooks.Command}] = hooks
	}
	hooks.Calls++
	if wasKilled(r) {
		hooks.Killed++
	}
	if r.Exit != nil {
		hooks.durations = append(hooks.durations, r.DurationMS)
	}
}

func (h *Hooks) finish() {
	if n := len(h.durations); n > 0 {
		slices.Sort(h.durations)
		h.MedianMS, h.SlowestMS = h.durations[n/2], h.durations[n-1]
	}
	h.durations = nil
}
