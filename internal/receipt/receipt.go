// Package receipt keeps track of which commits the commit hooks have passed, and runs the hooks
// on those that they have not.
package receipt

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"gitlatch/internal/audit"
	"gitlatch/internal/git"
)

// Receipt says that the change from Bases to Commit needs no further run of the hooks, and why.
type Receipt struct {
	Commit string
	How    string // audit.AtCommit or one of its kin
	// Digest and Gates are those of the Standard that it passed. Without a digest it holds under any.
	Digest string
	Gates  []string
	// Bases are its parents, or where the hooks ran on several commits at once, what those build on.
	Bases []string
}

// part is the How of a commit that passed only together with later ones. What it adds may not
// pass by itself, so a pick of it is not checked work, even once a remote has it.
const part = "part"

// Standard is what the commit hooks check. The zero value accepts every receipt.
type Standard struct {
	Digest string   // of their scripts and config
	Gates  []string // their events
}

// Holds reports whether the receipt is good under a standard.
func (r Receipt) Holds(standard Standard) bool {
	if r.How == part || r.How == "" {
		return false
	}
	lacksGate := slices.ContainsFunc(standard.Gates, func(event string) bool { return !slices.Contains(r.Gates, event) })
	return r.Digest == "" || standard.Digest == "" || r.Digest == standard.Digest && !lacksGate
}

// Excused reports whether a How is that of work which the hooks did not pass, and which is not to be blamed.
func Excused(how string) bool {
	return how == audit.Foreign || how == audit.ByPerson || how == audit.ByPolicy
}

// Ledger is what a repository knows about where its commits come from.
type Ledger struct {
	Git    git.Client
	Repo   *git.Repo
	Config git.Config
	// IsDraft, if set, tells the branches on which a remote may hold unchecked work.
	IsDraft func(branch string) bool
	// Remote holds the tips that a push has found on its remote.
	Remote []string

	receipts, arrivals journal
}

// Open returns a repository's ledger. It holds the last 25,000 receipts at least.
func Open(client git.Client, repo *git.Repo, config git.Config) *Ledger {
	return &Ledger{
		Git: client.With("--no-replace-objects"), Repo: repo, Config: config, // a push sends the real objects
		receipts: journal{path: repo.StateDir() + "/receipts", full: 4 << 20},
		arrivals: journal{path: repo.StateDir() + "/arrivals", full: 256 << 10},
	}
}

// Unread says why a file of the ledger could not be read. Its entries count as missing.
func (l *Ledger) Unread() error { return errors.Join(l.receipts.err, l.arrivals.err) }

// none stands for an empty word.
const none = "-"

// Find returns a commit's latest receipt, or the zero value.
func (l *Ledger) Find(commit string) Receipt {
	words := l.receipts.find(commit)
	if len(words) != 4 {
		return Receipt{}
	}
	list := func(word string) []string {
		return slices.DeleteFunc(strings.Split(word, ","), func(item string) bool { return item == none })
	}
	receipt := Receipt{Commit: commit, How: words[0], Digest: strings.Trim(words[1], none), Gates: list(words[2]), Bases: list(words[3])}
	if slices.ContainsFunc(receipt.Bases, func(base string) bool { return !git.IsID(base) }) {
		return Receipt{}
	}
	return receipt
}

func (r Receipt) entry() []string {
	return []string{r.Commit, r.How, cmp.Or(r.Digest, none), cmp.Or(strings.Join(r.Gates, ","), none), cmp.Or(strings.Join(r.Bases, ","), none)}
}

// Assume has the ledger count receipts that are yet to be stored.
func (l *Ledger) Assume(receipts []Receipt) {
	for _, receipt := range receipts {
		l.receipts.remember(receipt.Commit, strings.Join(receipt.entry()[1:], " "))
	}
}

// Store writes receipts, given newest first.
func (l *Ledger) Store(receipts []Receipt) error {
	var entries [][]string
	for _, receipt := range slices.Backward(receipts) {
		entries = append(entries, receipt.entry())
	}
	return l.receipts.add(entries)
}

// Logged returns the log's copies. There, a part has the How late, since it passed with the first.
func Logged(receipts []Receipt, late string) []audit.Receipt {
	var copies []audit.Receipt
	for _, receipt := range receipts {
		entry := audit.Receipt{Commit: receipt.Commit, How: receipt.How, Gates: receipt.Gates}
		if receipt.How == part {
			entry.How, entry.Gates = late, receipts[0].Gates
		}
		copies = append(copies, entry)
	}
	return copies
}
