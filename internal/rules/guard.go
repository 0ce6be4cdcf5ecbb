package rules

import (
	"cmp"
	"slices"
	"strings"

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
	settled  bool     // its commits need no judging of their own
	notes    bool     // git words and lays out its commits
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
			byID[id] = &pushed{commit: id, notes: true}
			tips = append(tips, byID[id])
			ids = append(ids, id)
		}
		byID[id].notes = byID[id].notes && strings.HasPrefix(update.Ref, "refs/notes/")
		if branch, isBranch := strings.CutPrefix(update.Ref, "refs/heads/"); isBranch {
			byID[id].branches = append(byID[id].branches, branch)
		}
		byID[id].replaces = append(byID[id].replaces, strings.Fields(commitOf(update.Old))...)
	}
	if len(tips) < 2 {
		return tips, f.Err()
	}
	// One question rules out old tags, and those in the history of another tip, which is judged anyway.
	own, err := f.Ledger().Own(ids)
	isOwn, isBehind := map[string]bool{}, map[string]bool{}
	for _, commit := range own {
		isOwn[commit.ID] = true
		for _, parent := range commit.Parents {
			isBehind[parent] = true
		}
	}
	for _, tip := range tips {
		tip.settled = !isOwn[tip.commit] || isBehind[tip.commit] && len(tip.branches) == 0
	}
	return tips, cmp.Or(f.Err(), err)
}

func guardPush(f *facts.Facts, tip *pushed) ([]guard.Finding, error) {
	var work Work
	if !tip.settled {
		outgoing, err := f.Outgoing(tip.commit)
		if err != nil {
			return nil, err
		}
		// After a rebase, the remote has the same lines in the commits that it is about to lose.
		dropped := slices.DeleteFunc(tip.replaces, func(old string) bool { return slices.Contains(outgoing.Bases, old) })
		var commits []Commit
		for _, commit := range outgoing.Commits {
			if commit.How != audit.Foreign {
				excused := tip.notes || commit.How == audit.ByPerson
				commits = append(commits, Commit{ID: commit.ID, Parents: commit.Parents, Brought: dropped, Excused: excused})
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
		work.Commits[0].Parents, err = f.Git.Parents(commit)
		if err != nil {
			return nil, err
		}
	}
	return fire(f, work, commit, func(firings []Firing) string { return afterCommit(f, work.Commits[0], firings) })
}

// fire checks work under the rules of the checkout and of its own tip.
func fire(f *facts.Facts, work Work, tip string, advise func([]Firing) string) ([]guard.Finding, error) {
	work.IsDraft = f.Policy.IsDraft
	j := &judge{Work: work, git: f.Git}
	firings, err := j.apply(f.Policy)
	if err != nil {
		return nil, err
	}
	// Where the diff shows that the tip has HEAD's policy, git need not be asked for it.
	if d := j.diffs[span{base: f.Repo().Head, tip: tip}]; d != nil && d.base != "" && !d.has(config.RepoFile) {
		tip = "HEAD"
	}
	var findings []guard.Finding
	file, broken := f.PolicyAt(tip)
	if broken != nil {
		problem, _, _ := strings.Cut(broken.Error(), "\n")
		what := "a copy of this repository's policy is not in force: " + problem
		findings = append(findings, guard.Finding{Mode: config.Observe, OwnMode: true, What: what, Note: what})
	} else if file != nil && len(f.Policy.With(file).Rules) > len(f.Policy.Rules) {
		firings, err = j.apply(f.Policy.With(file))
	}
	if f.Inside.Commit != "" {
		forgetCommit(firings)
	}
	findings = slices.Concat(findings, worded(firings, config.Observe), worded(firings, config.Refuse))
	if Refuses(firings) {
		findings[len(findings)-1].Else = advise(firings)
	}
	if f.Inside.Commit != "" && !refuses(f, findings) {
		findings = append(findings, loosened(f, file)...)
	}
	return findings, cmp.Or(f.Err(), err)
}

func (j *judge) apply(policy *config.Policy) ([]Firing, error) {
	set, err := Compile(policy.Rules)
	if err != nil {
		return nil, err
	}
	return j.check(set)
}

// forgetCommit is for a commit that does not come about, whose id would only confuse.
func forgetCommit(firings []Firing) {
	for _, firing := range firings {
		for i := range firing.Findings {
			firing.Findings[i].Commit = ""
		}
	}
}

// loosened puts on record what HEAD's policy asks for and a new commit's does not.
func loosened(f *facts.Facts, after *config.Policy) []guard.Finding {
	before, _ := f.PolicyAt("HEAD") // a broken copy asked for nothing
	if before == nil || before == after {
		return nil
	}
	lost := config.Loosened(before, after)
	if len(lost) == 0 {
		return nil
	}
	return []guard.Finding{{Rule: policyLoosened, Mode: config.Observe, OwnMode: true, What: "this commit loosens " + text.List(lost)}}
}
