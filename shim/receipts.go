package shim

import (
	"slices"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/receipt"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
)

// StoreReceipts writes those that a ruling has come by, for work that its hooks have just passed, or that it lets past.
func (r *Ruling) StoreReceipts() {
	for _, finding := range r.Findings {
		if finding.Rule == config.Plumbing && !finding.OwnMode && r.Verdict != audit.Refuse && receipt.Excused(r.Receipt) {
			finding.Receipts = guard.PlumbedReceipts(r.Facts, r.Receipt)
		}
		if len(finding.Receipts) == 0 {
			continue
		}
		if err := r.Facts.Ledger().Store(finding.Receipts); err != nil {
			r.Facts.Warn("the hooks will run on this work again, since its receipt could not be stored: " + err.Error())
		}
	}
}

// hooksAtStart is what the commit hooks were set to check when git started.
type hooksAtStart struct {
	receipt.Standard
	needed  bool // receipts matter in this repository
	working bool // so that a commit which lands has passed them
}

func lookAtHooks(f *facts.Facts) hooksAtStart {
	definition := f.CommitHooks()
	start := hooksAtStart{Standard: f.Standard(hooks.WorkTree(f.Repo().WorkTree))}
	start.needed = start.Digest != "" || len(f.Policy.Rules) > 0
	start.working = len(start.Gates) > 0 && !definition.MayGiveUp(f.Inv.Env.Get("PATH")) &&
		len(definition.OffSettings(f.Inv.Env.Get("XDG_CONFIG_HOME"))) == 0
	return start
}

// receiptsFor returns the receipts of the commits that the call has made, newest first.
func (c *call) receiptsFor(made []git.Commit) ([]receipt.Receipt, error) {
	f := c.Facts
	if len(made) == 0 || f.Err() != nil || !c.hooks.needed && !receipt.Excused(c.Receipt) {
		return nil, nil
	}
	var receipts []receipt.Receipt
	first, later := made[len(made)-1], made[:len(made)-1]
	switch {
	case f.Inv.Is("commit") || facts.Commits(f.Inv) && c.start.Staged:
		gated, earned, err := c.gatedReceipt(first)
		if err != nil {
			return nil, err
		}
		made = later
		if earned {
			receipts = append(receipts, gated)
		}
	case f.Inv.Is("merge", "pull") && len(first.Parents) > 1 && first.Parents[0] == f.Repo().Head:
		// git merges only from a clean index, so no edit can be in it.
		made, receipts = later, append(receipts, receipt.Receipt{Commit: first.ID, How: audit.Derived, Bases: first.Parents})
	case c.start.Staged: // a rebase commits what is staged with no hook, in a new commit or in place of HEAD
		made = slices.DeleteFunc(slices.Clone(made), c.start.FollowsOrReplacesHead)
	}
	if len(made) == 0 {
		return receipts, nil
	}
	derivation, err := f.Derivation(c.start, made)
	if err != nil || len(derivation.Sources) == 0 {
		return receipts, err
	}
	f.Ledger().Assume(receipts)
	derived, err := f.Ledger().Derive(derivation, c.hooks.Standard)
	return append(derived, receipts...), err
}

// gatedReceipt returns that of a commit which git has put to the commit hooks, or was let past them.
func (c *call) gatedReceipt(commit git.Commit) (gated receipt.Receipt, earned bool, err error) {
	gated = receipt.Receipt{Commit: commit.ID, How: c.Receipt, Bases: commit.Parents}
	switch {
	case c.Receipt == audit.AtCommit && c.hooks.working:
		gated.Digest, gated.Gates = c.hooks.Digest, c.hooks.Gates
	case !receipt.Excused(c.Receipt):
		return gated, false, nil
	}
	head := c.Facts.Repo().Head
	if c.Facts.Inv.On("amend") {
		return c.Facts.Ledger().Amended(gated, head, c.hooks.Standard)
	}
	// Had a hook moved the branch further, the oldest new commit would still have to follow HEAD.
	return gated, len(commit.Parents) == 0 || commit.Parents[0] == head, nil
}

// notePushed keeps the tips that have reached a remote, which has no tracking refs if it is only
// a URL. It returns the log's receipts for what a person let past.
func (c *call) notePushed(updates []git.Update) []audit.Receipt {
	var tips []string
	var granted []audit.Receipt
	for _, update := range updates {
		if !c.Facts.IsDraftRef(update.Ref) {
			tips = append(tips, update.New)
		}
		if c.Grant != nil {
			granted = append(granted, audit.Receipt{Commit: update.New, How: audit.ByPerson})
		}
	}
	if c.hooks.needed {
		_ = c.Facts.Ledger().NotePublished(tips) // without it, a hook may run once more
	}
	return granted
}

func withoutReceipt(commits []string, receipts []audit.Receipt) []string {
	has := map[string]bool{}
	for _, receipt := range receipts {
		has[receipt.Commit] = true
	}
	return slices.DeleteFunc(slices.Clone(commits), func(commit string) bool { return has[commit] })
}
