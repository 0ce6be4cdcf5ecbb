package receipt

import (
	"slices"

	"gitlatch/internal/audit"
	"gitlatch/internal/git"
)

// Derivation is a call in which git made commits out of others: a rebase, a pick or a revert.
type Derivation struct {
	Made     []git.Commit // newest first
	Sources  []git.Commit
	Reverted bool
}

// Derive returns receipts for those of the made commits that hold no line but what checked or
// foreign sources had. So an edit on the way, by whatever route, leaves its commit unchecked.
func (l *Ledger) Derive(d Derivation, standard Standard) ([]Receipt, error) {
	sources, hows, err := l.goodSources(d, standard)
	if err != nil {
		return nil, err
	}
	// An unchecked source may have the same line as a good one. Otherwise, git may have followed a rename.
	byFile := len(sources) < len(d.Sources)
	lines, err := ReadLines(l.Git, slices.Concat(sources, d.Made), byFile)
	if err != nil {
		return nil, err
	}
	checked, all, excuse := Pool{}, Pool{}, audit.Foreign
	for i, source := range sources {
		all.Add(lines[source.ID], d.Reverted)
		if !Excused(hows[i]) {
			checked.Add(lines[source.ID], d.Reverted)
		} else if hows[i] != audit.Foreign {
			excuse = hows[i]
		}
	}
	var receipts []Receipt
	for _, commit := range d.Made {
		change, read := lines[commit.ID]
		switch {
		case !read || !all.Take(change):
		case checked.Take(change):
			receipts = append(receipts, Receipt{Commit: commit.ID, How: audit.Derived, Digest: standard.Digest, Gates: standard.Gates, Bases: commit.Parents})
		default:
			receipts = append(receipts, Receipt{Commit: commit.ID, How: excuse, Bases: commit.Parents})
		}
	}
	return receipts, nil
}

// goodSources returns the sources whose own change is checked or foreign, each with its How.
func (l *Ledger) goodSources(d Derivation, standard Standard) (sources []git.Commit, hows []string, err error) {
	var doubtful []string
	for _, source := range d.Sources {
		if !l.Find(source.ID).Holds(standard) || len(source.Parents) > 1 {
			doubtful = append(doubtful, source.ID)
		}
	}
	isOwn := map[string]bool{}
	if len(doubtful) > 0 {
		own, err := l.Own(doubtful)
		if err != nil {
			return nil, nil, err
		}
		for _, commit := range own {
			isOwn[commit.ID] = commit.How != audit.Foreign || len(commit.Parents) > 1
		}
	}
	for _, source := range d.Sources {
		receipt := l.Find(source.ID)
		first := source.Parents[:min(1, len(source.Parents))]
		switch {
		case d.Reverted && len(first) > 0 && l.Find(first[0]).How == part:
			continue // a revert would bring back what its parent added
		case receipt.Holds(standard) && len(source.Parents) < 2: // a merge also brings its other side
			hows = append(hows, receipt.How)
		case isOwn[source.ID]:
			continue
		default:
			hows = append(hows, audit.Foreign)
		}
		sources = append(sources, git.Commit{ID: source.ID, Parents: first})
	}
	return sources, hows, nil
}
