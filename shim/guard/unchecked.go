package guard

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/receipt"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
)

func sends(inv *argv.Invocation) bool { return inv.Is("push", "send-pack") && !inv.On("dry-run") }

// uncheckedSendPack is unchecked for the one way to push that asks no hook.
func uncheckedSendPack(f *facts.Facts) ([]Finding, error) {
	if !f.Inv.Is("send-pack") || f.Preview {
		return nil, nil
	}
	return uncheckedAmong(f, f.SendPackUpdates())
}

// unchecked finds work in a push that the commit hooks never passed, and has them run on it now.
func unchecked(f *facts.Facts) ([]Finding, error) { return uncheckedAmong(f, f.Inside.Updates) }

// doubtfulTip is a pushed commit whose receipts do not reach back to foreign work.
type doubtfulTip struct {
	git.Update
	frontier []string
}

func uncheckedAmong(f *facts.Facts, updates []git.Update) ([]Finding, error) {
	definition := f.CommitHooks()
	missing, err := f.MissingGates(hooks.CommitEvents)
	_, tracked := definition.InWorkTree(definition.Folder.Path) // so another branch may have hooks that this one lacks
	if err != nil || len(definition.Gates)+len(missing) == 0 && !tracked || f.Config().Bool("core.bare", false) && f.Repo().WorkTree == "" {
		return nil, err
	}
	doubtful, err := doubtfulTips(f, updates, len(missing) > 0)
	var findings []Finding
	for _, tip := range doubtful {
		id, judged := commitToJudge(f, tip.Update)
		standard := StandardAt(f, id, len(missing) > 0)
		if !judged || standard.Digest == "" && len(missing) == 0 {
			continue
		}
		work, err := f.Ledger().Outgoing(id, standard)
		if err != nil {
			return nil, err
		}
		if len(work.Unchecked()) == 0 {
			continue
		}
		findings = append(findings, checksChangedBy(f, work.Unchecked())...)
		finding := Finding{What: "this push holds " + text.Count(len(work.Unchecked()), "commit") + " that the hooks have not passed", Unchecked: work.Unchecked()}
		if f.Mode(config.Unchecked) == config.Observe {
			findings = append(findings, finding)
			continue
		}
		trial := TrialOf(f, id, branchOf(f, tip.Update))
		if f.Inside != nil && mayForce(f.Inv) && id == tip.New {
			trial.Replaced, trial.URL = tip.Update, f.Inside.URL
			if path := files.Resolve(f.Dir, trial.URL); files.Exists(path) { // the checkout is elsewhere
				trial.URL = path
			}
		}
		finding, err = CatchUp(f, work, trial, audit.AtPush)
		findings = append(findings, finding)
		if !finding.Inert || err != nil {
			return findings, err
		}
		f.Ledger().Assume(finding.Receipts)
	}
	if unread := f.Ledger().Unread(); unread != nil {
		f.Warn("receipts could not be read, so hooks may have run again: " + unread.Error())
	}
	return findings, cmp.Or(err, f.Err())
}

// StandardAt returns what the hooks check in a commit. While a gate is missing there is nothing to
// compare a receipt with, so any is accepted.
func StandardAt(f *facts.Facts, commit string, gateMissing bool) receipt.Standard {
	if gateMissing {
		return receipt.Standard{}
	}
	return f.Standard(f.TreeAt(commit))
}

// doubtfulTips asks git at most once about all the tips, and not at all where receipts lead to the remote's own tip.
func doubtfulTips(f *facts.Facts, updates []git.Update, gateMissing bool) ([]doubtfulTip, error) {
	var tips []doubtfulTip
	var frontiers []string
	for _, update := range updates {
		if update.New != "" && !strings.HasPrefix(update.Ref, "refs/heads/") {
			update.New = f.Object(update.New + "^{commit}").ID
		}
		if update.New == "" || f.IsDraftRef(update.Ref) {
			continue
		}
		standard := sync.OnceValue(func() receipt.Standard { return StandardAt(f, update.New, gateMissing) })
		tip := doubtfulTip{update, f.Ledger().Frontier(update.New, standard)}
		tips, frontiers = append(tips, tip), append(frontiers, tip.frontier...)
	}
	if len(frontiers) == 0 {
		return nil, nil
	}
	own, err := f.Ledger().Own(frontiers)
	isOwn := map[string]bool{}
	for _, commit := range own {
		isOwn[commit.ID] = true
	}
	return slices.DeleteFunc(tips, func(tip doubtfulTip) bool {
		return !slices.ContainsFunc(tip.frontier, func(commit string) bool { return isOwn[commit] })
	}), err
}

// commitToJudge returns the commit whose work stands for a pushed one. What git subtree splits
// off is a folder of HEAD, and only there do the hooks find the rest of the project. Tools keep
// notes and the like in histories of their own, outside branches and tags: those are not the project's work.
func commitToJudge(f *facts.Facts, update git.Update) (commit string, judged bool) {
	head := f.Repo().Head
	if head == "" || update.New == head || f.Answer(f.Git.Ask("merge-base", head, update.New), 1) != "" {
		return update.New, true
	}
	if !strings.HasPrefix(update.Ref, "refs/heads/") && !strings.HasPrefix(update.Ref, "refs/tags/") && strings.HasPrefix(update.Ref, "refs/") {
		return update.New, false
	}
	if strings.Contains(f.Ask("ls-tree", "-r", "-d", "--full-tree", head), " "+f.Object(update.New+"^{tree}").ID+"\t") {
		return head, true
	}
	return update.New, true
}

// branchOf returns the branch that a push takes its work from, or else the one that it goes to.
func branchOf(f *facts.Facts, update git.Update) string {
	if update.Source == "HEAD" && f.Repo().Branch != "" {
		return f.Repo().Branch
	}
	for _, ref := range []string{update.Source, update.Ref} {
		if branch, isBranch := strings.CutPrefix(ref, "refs/heads/"); isBranch {
			return branch
		}
	}
	return ""
}

// PlumbedReceipts returns one for the commit that a call, which plumbing lets through, puts on the branch.
func PlumbedReceipts(f *facts.Facts, how string) []receipt.Receipt {
	name := bareCommit(f.Inv)
	if name == "" {
		return nil
	}
	return []receipt.Receipt{{Commit: f.Commit(name), How: how, Bases: strings.Fields(f.Repo().Head)}}
}
