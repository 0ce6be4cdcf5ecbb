// Package coverage holds a repository's reflog against the audit log, to find the commits and
// branch switches that did not come through the shim.
package coverage

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/read"
	"gitlatch/internal/git"
)

// Lookback is how long before a reflog entry the call that made it may have started.
const Lookback = time.Hour

// Gap is a move of HEAD that no logged call accounts for.
type Gap struct {
	Time    time.Time `json:"time"`
	Repo    string    `json:"repo"` // the work tree
	Kind    string    `json:"kind"` // Commit or Switch
	From    string    `json:"from,omitempty"`
	Commit  string    `json:"commit"`
	Subject string    `json:"subject"` // the reflog's words
}

// Result is what a check found.
type Result struct {
	WorkTrees int   `json:"work_trees"`
	Checked   int   `json:"checked"` // commits and switches, the gaps among them
	Gaps      []Gap `json:"gaps"`
}

// Gaps returns the gaps, oldest first, in every work tree of the repository at root. It looks
// back to since, or to the local log's first record if that is later. git is real git.
func Gaps(client git.Client, logDir, root string, since time.Time) ([]Gap, error) {
	var calls Calls
	reader := read.Reader{Dir: logDir, Here: root, Since: since.Add(-Lookback)}
	if err := reader.Read(func(r *audit.Record, _ []byte) { calls.Add(r) }); err != nil {
		return nil, err
	}
	result, err := calls.Check(client, root, &read.Filter{Since: since}, reader.Began)
	return result.Gaps, err
}

// Calls collects the logged calls that can move HEAD.
type Calls struct {
	byTree  map[string][]call
	checked map[string]bool
}

type call struct {
	micros  int64
	head    uint64
	writes  actions
	refused bool
	slow    bool // a commit that asks the user before it takes the time
	dated   bool // the reflog has GIT_COMMITTER_DATE, not the time
	used    bool
}

var seed = maphash.MakeSeed()

func hash(object string) uint64 { return maphash.String(seed, object) }

// Add takes note of a record.
func (c *Calls) Add(r *audit.Record) {
	if r.ReadOnly || r.Repo == "" || r.Agent == audit.Doctor {
		return
	}
	if c.byTree == nil {
		c.byTree = map[string][]call{}
	}
	calls, known := c.byTree[r.Repo]
	if Needs(r) {
		c.byTree[r.Repo] = append(calls, call{
			micros: r.Time.UnixMicro(), head: hash(r.Head), writes: written[r.Command], refused: r.Verdict == audit.Refuse,
			slow:  slices.ContainsFunc(r.Argv, picksHunks),
			dated: slices.ContainsFunc(r.Env, func(entry string) bool { return strings.HasPrefix(entry, "GIT_COMMITTER_DATE=") }),
		})
	} else if !known {
		c.byTree[r.Repo] = nil
	}
}

// Needs reports whether a check depends on a record. The runtime hook sees a call ahead of
// time, so only its refusals say anything.
func Needs(r *audit.Record) bool {
	return !r.ReadOnly && written[r.Command] != 0 && (r.Source != audit.SourceHook || r.Verdict == audit.Refuse)
}

func picksHunks(word string) bool {
	bundle := len(word) > 1 && word[0] == '-' && word[1] != '-'
	return word == "--patch" || word == "--interactive" || bundle && strings.Contains(word, "p")
}

// Repos returns the work trees that the records name.
func (c *Calls) Repos() []string { return slices.Sorted(maps.Keys(c.byTree)) }

// Check looks at those work trees of a repository that no earlier check did. began is the time
// of the log's first record: what is older cannot be on it.
func (c *Calls) Check(client git.Client, root string, filter *read.Filter, began time.Time) (Result, error) {
	var result Result
	if began.IsZero() || c.checked[root] {
		return result, nil
	}
	if c.checked == nil {
		c.checked = map[string]bool{}
	}
	trees, err := workTrees(client, root)
	if err != nil {
		return result, err
	}
	for _, tree := range trees {
		if c.checked[tree] {
			continue
		}
		c.checked[tree] = true
		entries, err := reflog(client, tree)
		if err != nil {
			return result, err
		}
		account(entries, c.byTree[tree])
		found := Result{WorkTrees: 1}
		for _, e := range entries {
			if when := time.Unix(e.seconds, 0).UTC(); e.kind() != "" && e.seconds >= began.Unix() && filter.During(when) {
				if found.Checked++; !e.covered {
					found.Gaps = append(found.Gaps, Gap{when, tree, e.kind(), cmp.Or(e.before, e.parent), e.commit, audit.Redact(e.subject)})
				}
			}
		}
		result.Add(found)
	}
	return result, nil
}

// Add takes in another result, and leaves the gaps oldest first.
func (r *Result) Add(more Result) {
	r.WorkTrees, r.Checked, r.Gaps = r.WorkTrees+more.WorkTrees, r.Checked+more.Checked, append(r.Gaps, more.Gaps...)
	slices.SortStableFunc(r.Gaps, func(a, b Gap) int { return a.Time.Compare(b.Time) })
}

// account marks the entries that a call made. A call makes one, or starts a sequence of them.
func account(entries []entry, calls []call) {
	slices.SortFunc(calls, func(a, b call) int { return cmp.Compare(a.micros, b.micros) })
	byHead := map[uint64][]int{}
	for i, c := range calls {
		byHead[c.head] = append(byHead[c.head], i)
	}
	sequenceEnds := map[actions]int64{}
	for i := range entries {
		e := &entries[i]
		action := e.action()
		candidates := byHead[hash(e.before)]
		if e.parent != e.before && (action == commit || i == 0) {
			candidates = slices.Concat(candidates, byHead[hash(e.parent)])
		}
		for _, at := range candidates {
			if c := &calls[at]; !c.used && c.mayHaveMade(e, action) && !overtaken(calls[at:], e) {
				c.used, e.covered = true, true
				break
			}
		}
		e.covered = e.covered || e.seconds < sequenceEnds[action]
		if delete(sequenceEnds, action); e.covered {
			sequenceEnds[action] = e.seconds + e.pause()
		}
	}
}

// mayHaveMade relies on this: git commit takes the time for its reflog entry before it runs
// hooks or the editor. So a rejected commit does not hide one that goes round the shim later.
func (c *call) mayHaveMade(e *entry, action actions) bool {
	patience := Lookback
	switch {
	case c.writes == commit && !c.slow:
		patience = 5 * time.Second
	case action == checkout:
		patience = time.Minute
	}
	delay := time.Duration(e.seconds-c.micros/1e6) * time.Second
	// git reads a coarser clock, which may still show the second before.
	return !c.refused && (action == other || c.writes&action != 0) && (c.dated || -time.Second <= delay && delay <= patience)
}

// overtaken reports whether the first of the calls is a commit that came to nothing: before
// the entry was made, another was tried with HEAD still in the same place.
func overtaken(calls []call, e *entry) bool {
	return len(calls) > 1 && calls[0].writes == commit && calls[1].writes == commit &&
		calls[1].head == calls[0].head && calls[1].micros/1e6 <= e.seconds
}
