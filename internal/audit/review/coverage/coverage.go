// Package coverage holds a repository's reflog against the audit log, to find the commits and
// branch switches that did not come through the shim, and puts those gaps on record.
package coverage

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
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

// Check gathers the logged calls that can move HEAD, and then the reflogs.
type Check struct {
	calls    map[string][]call  // by work tree
	reflogs  map[string][]entry // likewise
	recorded map[string]bool    // the gaps in the log, by id
	first    audit.Record       // the oldest that names a head
}

// NewCheck returns an empty check.
func NewCheck() *Check {
	return &Check{calls: map[string][]call{}, reflogs: map[string][]entry{}, recorded: map[string]bool{}}
}

type call struct {
	start, end int64 // in the reflog's seconds; no end if the log has none
	head       uint64
	writes     actions
	dated      bool // the reflog has GIT_COMMITTER_DATE, not the time
	used       bool
}

var seed = maphash.MakeSeed()

func hash(object string) uint64 { return maphash.String(seed, object) }

// MayMoveHead reports whether a call can have left an entry in the reflog. The runtime hook sees
// a call ahead of time, so its records say nothing.
func MayMoveHead(r *audit.Record) bool {
	failed := r.Unfinished == audit.Killed || r.Exit != nil && *r.Exit != 0
	if r.Command == "commit" && failed && len(r.Commits) == 0 {
		return false
	}
	return !r.ReadOnly && written[r.Command] != 0 && r.Source == audit.SourceShim && r.Verdict != audit.Refuse
}

// Add takes note of a record, as a read.Visit.
func (c *Check) Add(r *audit.Record, _ []byte) {
	if r.ReadOnly || r.Repo == "" || r.Agent == audit.Doctor {
		return
	}
	if r.Verdict == audit.Gap {
		c.recorded[strings.Clone(r.ID)] = true
		return
	}
	if c.first.Head == "" || r.Time.Before(c.first.Time) {
		c.first = audit.Record{Time: r.Time, Repo: r.Repo, Head: r.Head}
	}
	calls := c.calls[r.Repo]
	if MayMoveHead(r) {
		next := call{start: r.Time.Unix(), head: hash(r.Head), writes: written[r.Command]}
		next.dated = slices.ContainsFunc(r.Env, func(entry string) bool { return strings.HasPrefix(entry, "GIT_COMMITTER_DATE=") })
		if r.Exit != nil {
			next.end = r.Time.Add(time.Duration(r.DurationMS)*time.Millisecond).Unix() + preparation
		}
		calls = append(calls, next)
	}
	c.calls[strings.Clone(r.Repo)] = calls
}

// preparation is how many seconds may pass between a call's record and the start of git.
const preparation = 30

// Repos returns the work trees that the records name.
func (c *Check) Repos() []string { return slices.Sorted(maps.Keys(c.calls)) }

// Reflogs returns how many have been read.
func (c *Check) Reflogs() int { return len(c.reflogs) }

// ReadReflogs reads those of a repository's work trees.
func (c *Check) ReadReflogs(client git.Client, root string) error {
	if _, done := c.reflogs[root]; done {
		return nil
	}
	trees, err := workTrees(client, root)
	if err != nil {
		return err
	}
	for _, tree := range trees {
		entries, err := reflog(client, tree)
		if err != nil {
			return err
		}
		c.reflogs[tree] = entries
	}
	return nil
}

// Gaps returns the gaps in a filter's span, oldest first. It goes back no further than the log
// that reader has read. If that is the local log, the new gaps are written to it.
func (c *Check) Gaps(reader *read.Reader, filter *read.Filter, log audit.Log) (gaps []*audit.Record, err error) {
	isLocal := len(reader.Paths) == 0
	if isLocal {
		err = reader.Read(c.Add) // the calls that began since the log was read
	}
	for _, tree := range slices.Sorted(maps.Keys(c.reflogs)) {
		account(c.reflogs[tree], c.calls[tree])
		for _, e := range c.since(reader.Began, tree) {
			if !e.covered && e.kind() != "" && filter.During(time.Unix(e.seconds, 0)) {
				gaps = append(gaps, e.gap(tree))
			}
		}
	}
	slices.SortStableFunc(gaps, func(a, b *audit.Record) int { return a.Time.Compare(b.Time) })
	for _, gap := range gaps {
		// A call under sudo is in root's file, which this user cannot read.
		mayBeAnothers := reader.OthersUntil.After(gap.Time.Add(-Lookback))
		if isLocal && !c.recorded[gap.ID] && !mayBeAnothers && gap.Time.Before(time.Now()) && err == nil {
			err = log.Write(gap)
		}
	}
	return gaps, err
}

// since returns the entries of a reflog that are not older than the log. Within its first second,
// that is what came after the head that its first record saw.
func (c *Check) since(began time.Time, tree string) []entry {
	if began.IsZero() {
		return nil
	}
	entries := slices.Clone(c.reflogs[tree])
	if c.first.Repo == tree && c.first.Time.Equal(began) {
		seen := slices.IndexFunc(entries, func(e entry) bool { return e.commit == c.first.Head && e.seconds <= began.Unix() })
		entries = entries[seen+1:]
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return e.seconds < began.Unix() })
}

// gap returns a record whose id and time are the same whoever finds it, so that it counts once.
func (e *entry) gap(tree string) *audit.Record {
	r := audit.New(audit.SourceCLI, []string{}, tree, func(string) string { return "" })
	digest := sha256.Sum256(fmt.Appendln(nil, r.Host, tree, e.seconds, e.place, e.commit, e.subject))
	r.ID, r.Time, r.Verdict = fmt.Sprintf("%x", digest[:6]), time.Unix(e.seconds, e.place*1000).UTC(), audit.Gap
	r.Command, r.Repo, r.Head = e.kind(), tree, cmp.Or(e.before, e.parent)
	r.Commits, r.Notes = []string{e.commit}, []string{audit.Redact(e.subject)}
	return r
}

// InRepo returns the gaps since a time in every work tree of the repository at root.
func InRepo(client git.Client, log audit.Log, root string, since time.Time) ([]*audit.Record, error) {
	check := NewCheck()
	reader := read.Reader{Dir: log.Dir, Here: root, Since: since.Add(-Lookback)}
	if err := errors.Join(reader.Read(check.Add), check.ReadReflogs(client, root)); err != nil {
		return nil, err
	}
	return check.Gaps(&reader, &read.Filter{Since: since}, log)
}

// account marks the entries that a call made. A call makes one, or starts a sequence of them.
func account(entries []entry, calls []call) {
	slices.SortStableFunc(calls, func(a, b call) int { return cmp.Compare(a.start, b.start) })
	byHead := map[uint64][]*call{}
	for i := range calls {
		byHead[calls[i].head] = append(byHead[calls[i].head], &calls[i])
	}
	sequenceEnds := map[actions]int64{}
	for i := range entries {
		e := &entries[i]
		action := e.action()
		candidates := byHead[hash(e.before)]
		if e.parent != e.before && (action == commit || i == 0) {
			candidates = slices.Concat(candidates, byHead[hash(e.parent)])
		}
		e.covered = e.seconds < sequenceEnds[action]
		for _, c := range candidates {
			if !c.used && c.mayHaveMade(e, action) {
				c.used, e.covered = true, true
				break
			}
		}
		delete(sequenceEnds, action)
		if e.covered {
			sequenceEnds[action] = e.seconds + e.pause()
		}
	}
}

func (c *call) mayHaveMade(e *entry, action actions) bool {
	patience := Lookback
	if action == checkout {
		patience = time.Minute
	}
	end := cmp.Or(c.end, c.start+int64(patience.Seconds()))
	// git reads a coarser clock, which may still show the second before.
	return (action == other || c.writes&action != 0) && (c.dated || c.start-1 <= e.seconds && e.seconds <= end)
}
