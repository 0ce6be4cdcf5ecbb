package rules

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
)

// policyLoosened is the id under which a commit that loosens the repository's policy is logged.
const policyLoosened = "policy-loosened"

// Guard runs the commit rules on what git is about to commit or push.
func Guard(f *facts.Facts) ([]guard.Finding, error) {
	if f.Inside.Commit != "" {
		return guardCommit(f, f.Inside.Commit)
	}
	tips, err := pushedTips(f)
	if err != nil {
		return nil, err
	}
	var all []guard.Finding
	for _, tip := range tips {
		findings, err := guardPush(f, tip)
		all = append(all, findings...)
		if err != nil || refuses(f, findings) {
			return all, err
		}
	}
	return all, nil
}

func refuses(f *facts.Facts, findings []guard.Finding) bool {
	return !f.Policy.Observing && slices.ContainsFunc(findings, func(found guard.Finding) bool { return found.Mode == config.Refuse })
}

// pushed is a commit that a push sends, perhaps to several refs.
type pushed struct {
	commit   string
	branches []string
	replaces []string // the commits that those refs have now, as far as this clone knows them
	foreign  bool
}

func pushedTips(f *facts.Facts) ([]*pushed, error) {
	var tips []*pushed
	var ids []string
	byID := map[string]*pushed{}
	commitOf := func(object string) string {
		if object == "" {
			return ""
		}
		return f.Object(object + "^{commit}").ID
	}
	for _, update := range f.Inside.Updates {
		id := commitOf(update.New)
		if id == "" {
			continue
		}
		if byID[id] == nil {
			byID[id] = &pushed{commit: id}
			tips = append(tips, byID[id])
			ids = append(ids, id)
		}
		if branch, isBranch := strings.CutPrefix(update.Ref, "refs/heads/"); isBranch {
			byID[id].branches = append(byID[id].branches, branch)
		}
		byID[id].replaces = append(byID[id].replaces, strings.Fields(commitOf(update.Old))...)
	}
	if len(tips) < 2 {
		return tips, f.Err()
	}
	// One question rules out all the old tags.
	own, err := f.Ledger().Own(ids)
	for _, tip := range tips {
		tip.foreign = true
	}
	for _, commit := range own {
		if tip := byID[commit.ID]; tip != nil {
			tip.foreign = false
		}
	}
	return tips, cmp.Or(f.Err(), err)
}

func guardPush(f *facts.Facts, tip *pushed) ([]guard.Finding, error) {
	var work Work
	if !tip.foreign {
		outgoing, err := f.Outgoing(tip.commit)
		if err != nil {
			return nil, err
		}
		// After a rebase, the remote has the same lines in the commits that it is about to lose.
		dropped := slices.DeleteFunc(tip.replaces, func(old string) bool { return slices.Contains(outgoing.Bases, old) })
		var commits []Commit
		for _, commit := range outgoing.Commits {
			if commit.How != audit.Foreign {
				commits = append(commits, Commit{ID: commit.ID, Parents: commit.Parents, Brought: dropped, Excused: commit.How == audit.ByPerson})
			}
		}
		work = Series(tip.commit, commits, outgoing.Bases)
	}
	work.Branches = tip.branches
	if len(work.Commits)+len(work.Branches) == 0 {
		return nil, nil
	}
	return fire(f, work, tip.commit, func(firings []Firing) string {
		return "Nothing was pushed. " + AfterRange(work, tip.commit, f.Repo().Head, firings)
	})
}

func guardCommit(f *facts.Facts, commit string) ([]guard.Finding, error) {
	work, err := Staged(f.Git, f.Repo())
	if err != nil {
		return nil, err
	}
	work.Commits[0].ID = commit
	if !f.Inv.Is("commit") || f.Inv.On("amend") { // then it need not stand on HEAD
		if work.Commits[0].Parents, err = f.Git.Parents(commit); err != nil {
			return nil, err
		}
	}
	findings, err := fire(f, work, commit, func(firings []Firing) string { return afterCommit(f, work.Commits[0], firings) })
	before, _ := f.PolicyAt("HEAD") // a broken copy asked for nothing
	if err != nil || refuses(f, findings) || before == nil {
		return findings, err
	}
	after, _ := f.PolicyAt(commit) // fire has told of a broken copy
	if lost := config.Loosened(before, after); len(lost) > 0 {
		findings = append(findings, guard.Finding{Rule: policyLoosened, Mode: config.Observe, OwnMode: true, What: "this commit loosens " + text.List(lost)})
	}
	return findings, nil
}

// fire checks work under the rules of the checkout and of its own tip.
func fire(f *facts.Facts, work Work, tip string, advise func([]Firing) string) ([]guard.Finding, error) {
	work.IsDraft = f.Policy.IsDraft
	var firings []Firing
	var err error
	check := func(rules []config.Rule) {
		var set *Set
		if set, err = Compile(rules); err == nil {
			firings, err = set.Check(f.Git, work)
		}
	}
	// The tip seldom has further rules, so the check does not wait to hear of them.
	var checking sync.WaitGroup
	checking.Go(func() { check(f.Policy.Rules) })
	file, broken := f.PolicyAt(tip)
	checking.Wait()

	var findings []guard.Finding
	if broken != nil {
		problem, _, _ := strings.Cut(broken.Error(), "\n")
		what := "a copy of this repository's policy is not in force: " + problem
		findings = append(findings, guard.Finding{Mode: config.Observe, OwnMode: true, What: what, Note: what})
	} else if file != nil && len(f.Policy.With(file).Rules) > len(f.Policy.Rules) {
		check(f.Policy.With(file).Rules)
	}
	if f.Inside.Commit != "" { // it does not come about, so its id would only confuse
		for _, firing := range firings {
			for i := range firing.Findings {
				firing.Findings[i].Commit = ""
			}
		}
	}
	findings = slices.Concat(findings, worded(firings, config.Observe), worded(firings, config.Refuse))
	if Refuses(firings) {
		findings[len(findings)-1].Else = advise(firings)
	}
	return findings, cmp.Or(f.Err(), err)
}
