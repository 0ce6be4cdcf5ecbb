package stats

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/audit/read"
	"gitlatch/internal/audit/review/coverage"
)

// foresight is what later records say about earlier ones. It is gathered before any is counted.
type foresight struct {
	grantedEvents map[string]*Run        // by the id of a refusal; the run is set when that is met
	grantedCalls  map[string][]time.Time // by the digest of a call
	waved         map[string]bool        // pushes, by id, whose unchecked work was only observed
	late          map[string]*lateCommit // by commit id
	gaps          map[string]*audit.Record
	gapsFrom      map[[2]string][]*audit.Record // by work tree and the commit that HEAD left

	shimFirings []shimFiring // sorted once the counting begins

	stays     map[treeKey][]*stay
	remotes   map[treeKey]datedRemote
	firstTree map[string]string // for each remote that is a folder
}

// lateCommit is one that a push or verify had to deal with.
type lateCommit struct {
	unchecked bool // it had no receipt
	rejected  bool // by the hooks, at least once
	made      bool // by a call on record; known only as far as records have been counted
	listed    bool // as a gap

	// The latest record that passes the filter gives the commit its state.
	event string
	time  time.Time
}

type datedRemote struct {
	name string
	time time.Time
}

func newForesight() foresight {
	return foresight{
		grantedEvents: map[string]*Run{}, grantedCalls: map[string][]time.Time{}, waved: map[string]bool{},
		late: map[string]*lateCommit{}, gaps: map[string]*audit.Record{}, gapsFrom: map[[2]string][]*audit.Record{},
		stays: map[treeKey][]*stay{}, remotes: map[treeKey]datedRemote{}, firstTree: map[string]string{},
	}
}

func (k *foresight) add(r *audit.Record, counts bool) {
	if r.Verdict == audit.Granted {
		if r.Parent != "" {
			k.grantedEvents[strings.Clone(r.Parent)] = nil
		}
		if r.Call != "" {
			k.grantedCalls[strings.Clone(r.Call)] = append(k.grantedCalls[r.Call], r.Time)
		}
	}
	if r.Verdict == audit.Observe && slices.Contains(r.Rules, config.Unchecked) {
		k.waved[strings.Clone(cmp.Or(r.Parent, r.ID))] = true
	}
	for _, commit := range lateCommits(r) {
		late := k.commit(commit.ID)
		late.unchecked = late.unchecked || slices.Contains(r.Unchecked, commit.ID)
		late.rejected = late.rejected || commit.State == rejectedAtPush
		if counts && r.Time.After(late.time) {
			late.event, late.time = strings.Clone(r.ID), r.Time
		}
	}
	k.addRemote(r)
	k.addStay(r)
	if r.Source == audit.SourceShim && r.Fired() {
		k.shimFirings = append(k.shimFirings, firingOf(r))
	}
}

// echoDelay is short: a call that the runtime hook refuses reaches the shim only where the runtime
// ignores the hook, and then at once.
const echoDelay = 5 * time.Second

type shimFiring struct {
	call   uint64
	micros int64
}

var seed = maphash.MakeSeed()

// firingOf goes by the call's digest, which only a call that can be granted has.
func firingOf(r *audit.Record) shimFiring {
	call := [3]string{r.Host, r.Call}
	if r.Call == "" {
		call = [3]string{r.Host, r.Repo, r.Command}
	}
	return shimFiring{maphash.Comparable(seed, call), r.Time.UnixMicro()}
}

func (a shimFiring) compare(b shimFiring) int {
	return cmp.Or(cmp.Compare(a.call, b.call), cmp.Compare(a.micros, b.micros))
}

// isEcho reports whether a record is the runtime hook's, of an attempt that the shim then logged too.
func (k *foresight) isEcho(r *audit.Record) bool {
	if r.Source != audit.SourceHook || !r.Fired() {
		return false
	}
	own := firingOf(r)
	at, _ := slices.BinarySearchFunc(k.shimFirings, own, shimFiring.compare)
	return at < len(k.shimFirings) && k.shimFirings[at].call == own.call && k.shimFirings[at].micros-own.micros <= echoDelay.Microseconds()
}

func (k *foresight) commit(id string) *lateCommit {
	if k.late[id] == nil {
		k.late[strings.Clone(id)] = &lateCommit{}
	}
	return k.late[id]
}

func (k *foresight) addGap(r *audit.Record) {
	if k.gaps[r.ID] != nil || len(r.Commits) == 0 {
		return
	}
	from := [2]string{r.Repo, r.Head}
	k.gaps[r.ID], k.gapsFrom[from] = r, append(k.gapsFrom[from], r)
	if r.Command == coverage.Commit {
		k.commit(r.Commits[0]).listed = true
	}
}

// stay is when a session was at work in a work tree.
type stay struct {
	session     string
	first, last time.Time
}

func (k *foresight) addStay(r *audit.Record) {
	if r.Session == "" || r.Repo == "" {
		return
	}
	key := treeKey{r.Host, r.Repo}
	for _, known := range slices.Backward(k.stays[key]) {
		switch {
		case known.session != r.Session:
			continue
		case r.Time.Before(known.first):
			known.first = r.Time
		case r.Time.After(known.last):
			known.last = r.Time
		}
		return
	}
	k.stays[key.clone()] = append(k.stays[key], &stay{strings.Clone(r.Session), r.Time, r.Time})
}

func (k *foresight) addRemote(r *audit.Record) {
	name, key := read.RemoteName(r.Remote), treeKey{r.Host, r.Repo}
	if name == "" || r.Repo == "" {
		return
	}
	if r.Time.After(k.remotes[key].time) {
		k.remotes[key.clone()] = datedRemote{strings.Clone(name), r.Time}
	}
	if first := k.firstTree[name]; strings.HasPrefix(name, "/") && (first == "" || r.Repo < first) {
		k.firstTree[strings.Clone(name)] = strings.Clone(r.Repo)
	}
}

// repoName returns the remote that a record names, or else the last that its work tree did.
// Clones of a folder go by the first of their own paths, which a reader knows better.
func (k *foresight) repoName(r *audit.Record) string {
	if r.Repo == "" {
		return ""
	}
	remote := cmp.Or(read.RemoteName(r.Remote), k.remotes[treeKey{r.Host, r.Repo}].name)
	return strings.Clone(cmp.Or(k.firstTree[remote], remote, r.Repo))
}
