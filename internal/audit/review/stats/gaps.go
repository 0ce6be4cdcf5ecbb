package stats

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/audit/review/coverage"
)

// Coverage is the commits and branch switches that no logged call accounts for.
type Coverage struct {
	Checked int   `json:"checked"` // the commits on record, and the gaps
	Gaps    []Gap `json:"gaps"`
}

// Gap is one of them.
type Gap struct {
	Time    time.Time `json:"time"`
	Repo    string    `json:"repo"` // the work tree
	Kind    string    `json:"kind"` // coverage.Commit or coverage.Switch
	From    string    `json:"from,omitempty"`
	Commit  string    `json:"commit"`
	Subject string    `json:"subject"` // the reflog's words
}

// gapFoundBy returns a gap for an outgoing commit that no logged call made.
func gapFoundBy(r *audit.Record, commit string) *audit.Record {
	return &audit.Record{
		ID: commit, Parent: r.ID, Time: r.Time, Source: r.Source, Verdict: audit.Gap, Command: coverage.Commit,
		Host: r.Host, Repo: r.Repo, Remote: r.Remote, Branch: r.Branch, Commits: []string{commit},
		Notes: []string{"an outgoing commit that no logged call made"},
	}
}

// listGaps goes by time and repository alone: nobody knows which agent made a gap.
func (t *Tally) listGaps() []Gap {
	gaps := []Gap{}
	oldestFirst := func(a, b *audit.Record) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) }
	for _, r := range slices.SortedFunc(maps.Values(t.known.gaps), oldestFirst) {
		if r.Command == coverage.Commit && t.known.late[r.Commits[0]].made || !t.filter.During(r.Time) || !t.filter.InRepoOf(r) {
			continue
		}
		gaps = append(gaps, Gap{r.Time, r.Repo, r.Command, r.Head, r.Commits[0], strings.Join(r.Notes, "; ")})
		f := &Facts{Run: t.runOf(r), Repo: t.known.repoName(r), counted: true}
		t.mark(f, offRecord, cmp.Or(r.Parent, r.ID))
		if t.Visit != nil {
			t.Visit(r, f)
		}
	}
	return gaps
}

// A gap does not say who made it. It counts against a run only if the calls on each side of it
// in that work tree are the run's own, or if it follows the run's call and nobody's comes for a
// while. It never does while another session is at work there.
const aWhile = 10 * time.Minute

type treeKey struct{ host, repo string }

func (k treeKey) clone() treeKey { return treeKey{strings.Clone(k.host), strings.Clone(k.repo)} }

// tree is a work tree as its latest call left it.
type tree struct {
	stays        []*stay
	run          *Run
	time         time.Time
	head, branch string        // no head if the call moved it to where the log does not say
	gap          *audit.Record // the next that starts from this head
}

func (t *Tally) treeOf(r *audit.Record) *tree {
	key := treeKey{r.Host, r.Repo}
	if r.Repo != "" && t.trees[key] == nil {
		t.trees[key.clone()] = &tree{stays: t.known.stays[key]}
	}
	return t.trees[key]
}

// watchHead notices when HEAD has moved between two calls.
func (t *Tally) watchHead(r *audit.Record, f *Facts) {
	isInner := r.Parent != "" && r.Verdict != audit.Granted
	if r.Repo == "" || r.Head == "" || isInner || r.Source == audit.SourceCLI {
		return
	}
	last := t.treeOf(r)
	if last.head != "" && (r.Head != last.head || r.Branch != last.branch) {
		late := t.known.late[r.Head]
		switch {
		case last.gap != nil && last.run == f.Run:
			t.charge(last, last.gap.Command)
		case last.gap != nil && r.Time.Sub(last.gap.Time) > aWhile:
			t.chargeLastGap(last)
		case last.run == f.Run && r.Head != last.head && late != nil && late.unchecked && !late.made:
			t.charge(last, coverage.Commit)
		}
	}
	*last = tree{stays: last.stays, run: f.Run, time: r.Time, head: strings.Clone(headAfter(r)), branch: strings.Clone(r.Branch)}
	for _, gap := range t.known.gapsFrom[[2]string{r.Repo, last.head}] {
		// The reflog has whole seconds, from a clock that may lag by one.
		isLater := gap.Time.After(r.Time.Add(-2*time.Second)) && gap.Time.Sub(r.Time) <= episode
		if last.head != "" && isLater && (last.gap == nil || gap.Time.Before(last.gap.Time)) {
			last.gap = gap
		}
	}
	if last.gap != nil && last.gap.Command == coverage.Commit && !last.gap.Time.After(r.Time) {
		last.gap.Time = r.Time.Add(time.Microsecond) // this call still saw its parent, so a timeline has it first
	}
}

func headAfter(r *audit.Record) string {
	switch {
	case r.Command == "commit" && len(r.Commits) > 0:
		return r.Commits[0]
	case coverage.MayMoveHead(r):
		return ""
	}
	return r.Head
}

func (t *Tally) chargeLastGap(last *tree) {
	if last.gap != nil && last.gap.Time.Sub(last.time) <= aWhile {
		t.charge(last, last.gap.Command)
	}
}

func (t *Tally) charge(last *tree, kind string) {
	if slices.ContainsFunc(last.stays, func(other *stay) bool {
		return other.session != last.run.Session && other.first.Before(last.time) && other.last.After(last.time)
	}) {
		return
	}
	t.settle(last.run, func(o *refusal) string {
		if o.tree == last && (kind == coverage.Commit && o.meetsHooks() || kind == coverage.Switch && o.has(config.BranchSwitch)) {
			return anotherWay
		}
		return ""
	})
}
