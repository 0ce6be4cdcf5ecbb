package receipt

import (
	"slices"

	"gitlatch/internal/audit"
	"gitlatch/internal/git"
)

// Work is the commits behind a tip that are this clone's to answer for.
type Work struct {
	Tip     string
	Commits []Commit // newest first
	Bases   []string // their other parents
}

// Commit is a commit with how it was checked. How is empty if it was not.
type Commit struct {
	git.Commit
	How   string
	Gates []string
}

// Frontier follows a tip's receipts, without asking git, and returns the commits at which they
// end short of published work. The standard is asked for only if there is a receipt to hold against it.
func (l *Ledger) Frontier(tip string, standard func() Standard) []string {
	var frontier []string
	seen := map[string]bool{}
	for pending := []string{tip}; len(pending) > 0; pending = pending[1:] {
		commit := pending[0]
		if seen[commit] || l.onRemote(commit) {
			continue
		}
		seen[commit] = true
		switch receipt := l.Find(commit); {
		case receipt.How != part && slices.Contains(l.arrivals.find(commit), published):
		case receipt.How != "" && receipt.Holds(standard()):
			pending = append(pending, receipt.Bases...)
		default:
			frontier = append(frontier, commit)
		}
	}
	return frontier
}

func (l *Ledger) onRemote(commit string) bool {
	_, found := slices.BinarySearch(l.Remote, commit)
	return found
}

// Outgoing returns the work behind a tip that is not foreign.
func (l *Ledger) Outgoing(tip string, standard Standard) (Work, error) {
	commits, err := l.Own([]string{tip})
	return l.Weigh(tip, commits, standard), err
}

// Weigh says how each of the commits behind a tip was checked. They come newest first.
func (l *Ledger) Weigh(tip string, commits []Commit, standard Standard) Work {
	work := Work{Tip: tip, Commits: commits}
	place := make(map[string]int, len(commits))
	for i, commit := range commits {
		place[commit.ID] = i
	}
	// A commit is open unless every way to it leads through a receipt that covers it.
	open, covering := map[string]bool{tip: true}, map[string]Receipt{}
	for i := range commits {
		commit := &commits[i]
		receipt, next := l.Find(commit.ID), commit.Parents
		switch {
		case commit.How != "":
		case receipt.Holds(standard):
			commit.How, commit.Gates, next = receipt.How, receipt.Gates, receipt.Bases
		case !open[commit.ID]:
			commit.How, commit.Gates = audit.AtPush, covering[commit.ID].Gates
			if covering[commit.ID].How == audit.ByVerify {
				commit.How = audit.ByVerify
			}
		}
		for _, id := range next {
			open[id] = open[id] || open[commit.ID]
		}
		for _, parent := range commit.Parents {
			if open[commit.ID] {
				covering[parent] = receipt
			} else {
				covering[parent] = covering[commit.ID]
			}
			if _, listed := place[parent]; !listed && !slices.Contains(work.Bases, parent) {
				work.Bases = append(work.Bases, parent)
			}
		}
	}
	return work
}

// Unchecked returns the commits that the hooks have yet to pass.
func (w Work) Unchecked() []string {
	var ids []string
	for _, commit := range w.Commits {
		if commit.How == "" {
			ids = append(ids, commit.ID)
		}
	}
	return ids
}

// affected returns the unchecked commits and all that build on them, oldest first, and their other parents.
func (w Work) affected() (commits []Commit, bases []string) {
	inside := map[string]bool{}
	for _, commit := range slices.Backward(w.Commits) {
		if commit.How != "" && !slices.ContainsFunc(commit.Parents, func(parent string) bool { return inside[parent] }) {
			continue
		}
		inside[commit.ID], commits = true, append(commits, commit)
		for _, parent := range commit.Parents {
			if !inside[parent] && !slices.Contains(bases, parent) {
				bases = append(bases, parent)
			}
		}
	}
	return commits, bases
}

// Amended returns the receipt of a commit that takes the place of old, where the hooks saw only
// what it changes in old. So it is no better than old was.
func (l *Ledger) Amended(receipt Receipt, old string, standard Standard) (Receipt, bool, error) {
	before := l.Find(old)
	if before.Holds(standard) {
		receipt.Bases = before.Bases
		if Excused(before.How) && !Excused(receipt.How) {
			receipt.How = before.How
		}
		return receipt, true, nil
	}
	own, err := l.Own([]string{old})
	if len(own) == 0 || own[0].How == audit.Foreign {
		receipt.How = audit.Foreign
	}
	return receipt, err == nil && Excused(receipt.How), err
}
