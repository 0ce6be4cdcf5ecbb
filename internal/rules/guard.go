package rules

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"gitlatch/config"
	"gitlatch/internal/git"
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
	var all []guard.Finding
	for i, update := range f.Inside.Updates {
		if update.New == "" || slices.ContainsFunc(f.Inside.Updates[:i], func(u git.Update) bool { return u.New == update.New }) {
			continue
		}
		findings, err := guardPush(f, update)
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

// guardPush judges a pushed object, with all the branches that it goes to.
func guardPush(f *facts.Facts, update git.Update) ([]guard.Finding, error) {
	tip, err := f.Git.Peel(update.New, "commit")
	if err != nil || tip == "" {
		return nil, err
	}
	work, err := outgoing(f, tip, update.Old)
	if err != nil {
		return nil, err
	}
	for _, other := range f.Inside.Updates {
		if branch, isBranch := strings.CutPrefix(other.Ref, "refs/heads/"); isBranch && other.New == update.New {
			work.Branches = append(work.Branches, branch)
		}
	}
	if len(work.Commits)+len(work.Branches) == 0 {
		return nil, nil
	}
	return fire(f, work, tip, func(firings []Firing) string {
		return "Nothing was pushed. " + AfterRange(work, tip, f.Repo().Head, firings)
	})
}

func outgoing(f *facts.Facts, tip, old string) (Work, error) {
	commits, bases, err := list(f.Git, "--topo-order", "--ignore-missing", "--boundary", tip, "--not", cmp.Or(old, "refs/none"), "--remotes")
	if err != nil {
		return Work{}, err
	}
	// After a rebase, the remote has these lines in other commits.
	if old, err = f.Git.Peel(old, "commit"); old != "" && !slices.Contains(bases, old) {
		for i := range commits {
			commits[i].Brought = []string{old}
		}
	}
	return Series(tip, commits, bases), err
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
