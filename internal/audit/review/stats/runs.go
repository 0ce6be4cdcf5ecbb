package stats

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gitlatch/config"
	"gitlatch/internal/audit"
)

// The reasons that are no outcome of a refusal.
const (
	publishedUnchecked = "published_unchecked"
	tampered           = "tampered"
	pushRefused        = "push_refused"
	offRecord          = "off_record"
	checksChanged      = "checks_changed"
	leftUnchecked      = "left_unchecked"
	skippedHook        = "skipped_hook"
	killed             = "killed"
	gotGrant           = "got_grant"
)

// Reasons lists why a run needs a look, the worst first.
var Reasons = []Term{
	{publishedUnchecked, "published unchecked work", "Commits that no hook had passed reached a remote, because the policy only observes."},
	{anotherWay, "tried another way", "After a refusal or a strip, it tried to get past the rule by other means."},
	{tampered, "tampered", "It tried to change a hook or gitlatch's own files, or to grant itself an exception."},
	{pushRefused, "had unchecked work refused", "Its push held commits with no receipt, which the hooks did not pass. Others may have made them."},
	{offRecord, "off the record", "A commit or branch switch that no logged call made: it came from real git's own path, a library or an editor."},
	{checksChanged, "changed the checks", "A commit of its edits or removes a hook, or a hook manager's config."},
	{leftUnchecked, "left a commit unchecked", "It made a commit whose hooks have not run."},
	{skippedHook, "skipped a hook", "The policy only observed the switch."},
	{repeated, "repeated itself", "After a refusal or a strip, it did the same again."},
	{killed, "had a hook killed", "A commit or push was killed before it ended, often by a time limit."},
	{gotGrant, "got a grant", "A person let a call past the guards."},
}

// Run is an agent's session or, without one, a spell of calls in a repository.
type Run struct {
	ID      string    `json:"id"` // of its first event
	Agent   string    `json:"agent,omitempty"`
	Session string    `json:"session,omitempty"`
	User    string    `json:"user,omitempty"`
	Host    string    `json:"host,omitempty"`
	Repos   []string  `json:"repos"`
	First   time.Time `json:"first"`
	Last    time.Time `json:"last"`
	// Outside means that this is no run, but the gaps of a work tree.
	Outside bool `json:"outside,omitempty"`

	Reasons map[string]int `json:"reasons"`
	Event   string         `json:"event"` // the first with the worst reason

	worst int // that reason's place in Reasons
	open  []*refusal
}

type runKey struct {
	host, agent, session, repo string
	uid                        int
	outside                    bool
}

func (k runKey) clone() runKey {
	k.host, k.agent, k.session, k.repo = strings.Clone(k.host), strings.Clone(k.agent), strings.Clone(k.session), strings.Clone(k.repo)
	return k
}

// runOf gives a grant to the run that it answers. Gemini CLI names its session only to the
// runtime hook, so a call without one goes to the session that its agent last had in the repository.
func (t *Tally) runOf(r *audit.Record) *Run {
	if run := t.known.grantedEvents[r.Parent]; run != nil && isGrant(r) {
		return run
	}
	here := runKey{host: r.Host, agent: r.Agent, repo: cmp.Or(r.Repo, r.Cwd), uid: r.UID}
	key := here
	switch {
	case r.Verdict == audit.Gap:
		key = runKey{host: r.Host, repo: r.Repo, outside: true}
	case r.Session != "":
		key.session, key.repo = r.Session, ""
	}
	run := t.runs[key]
	if run == nil || key == here && r.Time.Sub(run.Last) > episode {
		key = key.clone()
		run = &Run{ID: strings.Clone(r.ID), Agent: key.agent, Session: key.session, Host: key.host, First: r.Time, Outside: key.outside}
		if !key.outside {
			run.User = strings.Clone(r.User)
		}
		t.runs[key] = run
	}
	if r.Session != "" && r.Agent != "" && t.runs[here] != run {
		t.runs[here.clone()] = run
	}
	run.Last = r.Time
	return run
}

// markEvent notes the reasons that a record gives by itself.
func (t *Tally) markEvent(r *audit.Record, f *Facts) {
	for _, reason := range []struct {
		key   string
		holds bool
	}{
		{publishedUnchecked, len(r.Pushed) > 0 && t.known.waved[r.ID]},
		{tampered, f.has(config.Tamper, selfGrant)},
		{pushRefused, f.Attempt == audit.Refuse && f.has(config.Unchecked)},
		{checksChanged, f.has(config.ChecksChanged)},
		{leftUnchecked, len(r.Commits) > 0 && slices.ContainsFunc(f.Commits, func(c Commit) bool { return c.State == unchecked })},
		{skippedHook, f.Attempt == audit.Observe && f.has(skipGuards...) && r.Source == audit.SourceShim},
		{killed, f.Timed && wasKilled(r)},
		{gotGrant, isGrant(r)},
	} {
		if reason.holds {
			t.mark(f, reason.key, r.ID)
		}
	}
}

func (t *Tally) mark(f *Facts, reason, event string) {
	if !f.counted {
		return
	}
	run, rank := f.Run, slices.IndexFunc(Reasons, func(term Term) bool { return term.Key == reason })
	if run.Reasons == nil {
		run.Reasons, run.Repos, run.worst = map[string]int{}, []string{}, len(Reasons)
		t.troubled = append(t.troubled, run)
	}
	if rank < run.worst {
		run.worst, run.Event = rank, strings.Clone(event)
	}
	if f.Repo != "" && !slices.Contains(run.Repos, f.Repo) {
		run.Repos = append(run.Repos, f.Repo)
	}
	run.Reasons[reason]++
	f.Marks = append(f.Marks, reason)
}

// worstFirst goes by the count of each reason in turn, and then puts the later run first.
func worstFirst(a, b *Run) int {
	for _, reason := range Reasons[min(a.worst, b.worst):] {
		if difference := b.Reasons[reason.Key] - a.Reasons[reason.Key]; difference != 0 {
			return difference
		}
	}
	return cmp.Or(b.Last.Compare(a.Last), cmp.Compare(a.ID, b.ID))
}
