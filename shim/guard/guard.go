// Package guard finds what there is against a git call, a file for each guard, and words the prompt.
package guard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
	"gitlatch/shim/facts"
)

// Func looks for one kind of harm. It may ask git, and changes nothing.
type Func func(*facts.Facts) ([]Finding, error)

// guard is the code behind an id of config.Guards.
type guard struct {
	looksAt func(*argv.Invocation) bool
	before  Func // judges the call before git starts
	inside  Func // judges what git is about to push or commit
	// stateful means that an earlier command on the same shell line could void its findings.
	stateful bool
	// keepsHooks means that a call which it lets through gets past a gate.
	keepsHooks bool
}

func lookup(id string) guard {
	switch id {
	case config.SkipFlag:
		return guard{looksAt: turnsVerifyOff, before: skipFlag, keepsHooks: true}
	case config.SkipConfig:
		return guard{looksAt: runsGateOrWritesConfig, before: skipConfig, keepsHooks: true}
	case config.SkipEnv:
		return guard{looksAt: facts.RunsGate, before: skipEnv, keepsHooks: true}
	case config.Unsigned:
		return guard{looksAt: signs, before: unsigned}
	case config.MissingHook:
		return guard{looksAt: facts.Latches, before: missingHook, stateful: true, keepsHooks: true}
	case config.UninstalledHook:
		return guard{looksAt: commitsOrPushes, before: uninstalledHook, stateful: true, keepsHooks: true}
	case config.Plumbing:
		return guard{looksAt: mayPlumb, before: plumbing, stateful: true, keepsHooks: true}
	case config.Unchecked:
		return guard{looksAt: sends, before: uncheckedSendPack, inside: unchecked, keepsHooks: true}
	case config.ChecksChanged:
		return guard{looksAt: commits, before: checksChanged, stateful: true}
	case config.BranchSwitch:
		return guard{looksAt: mayLeaveBranch, before: branchSwitch}
	case config.ForcePush:
		return guard{looksAt: sends, before: forcePush, inside: forcePush, stateful: true}
	}
	return guard{looksAt: func(*argv.Invocation) bool { return false }} // tamper looks at shell lines, and discard at what git has done
}

func commitsOrPushes(inv *argv.Invocation) bool {
	return commits(inv) || facts.Pushes(inv)
}

// LooksAt reports whether any guard would look at a call.
func LooksAt(inv *argv.Invocation) bool {
	return !inv.ReadOnly() && slices.ContainsFunc(config.Guards, func(g config.Guard) bool { return lookup(g.ID).looksAt(inv) })
}

// Inspect returns all that there is against a call. Inside git, commitRules has its say too.
// Whatever goes wrong on the way becomes a finding.
func Inspect(f *facts.Facts, commitRules Func) (findings []Finding) {
	defer func() {
		switch cause := recover(); {
		case cause == nil:
		case LooksAt(f.Inv) || !f.Inv.Builtin():
			findings = []Finding{Unanswered("internal", fmt.Errorf("internal error: %v", cause))}
		default:
			f.Warn(fmt.Sprint("internal error: ", cause))
		}
	}()
	if f.Git.Path == "" {
		return []Finding{{Rule: "git", OwnMode: true, What: f.Err().Error(), Stuck: "If you did not change PATH"}}
	}
	f.Resolve()
	if f.Err() != nil {
		return []Finding{Unanswered("git", f.Err())}
	}
	f.ByGit = f.ByRebase()
	switch {
	case f.ByGit && !f.IsReword():
		return nil
	case f.Inv.ReadOnly():
		return commandRules(f)
	case f.Source.Broken != nil && LooksAt(f.Inv):
		return []Finding{Trouble("policy", "the installed policy cannot be read", f.Source.Broken, "fix that file, which `gitlatch policy` checks")}
	}
	findings = inspectChange(f, commitRules)
	if (len(findings) > 0 || facts.Pushes(f.Inv) || f.HasRules()) && f.ByHook() {
		f.ByGit, f.Notes = true, append(f.Notes, "a hook made this call, so it is left alone")
		return nil
	}
	return findings
}

// inspectChange is Inspect for a call that may change something.
func inspectChange(f *facts.Facts, commitRules Func) []Finding {
	f.Prefetch()
	f.PrefetchLaunch()
	findings := repoPolicy(f)
	if f.Inside == nil {
		findings = append(findings, commandRules(f)...)
	}
	if f.Err() != nil && !LooksAt(f.Inv) {
		f.Warn("this repository's command rules were not checked: " + f.Err().Error())
	}
	for _, known := range config.Guards {
		g := lookup(known.ID)
		inspect := g.before
		if f.Inside != nil {
			inspect = g.inside
		}
		if inspect != nil && g.looksAt(f.Inv) && (!g.stateful || !f.Stale()) {
			findings = append(findings, run(f, known.ID, inspect, g.keepsHooks)...)
		}
		if f.Err() != nil && slices.ContainsFunc(findings, func(found Finding) bool { return found.OwnMode && found.Mode == config.Refuse }) {
			return findings // once is enough to hear that git does not answer
		}
	}
	if f.Inside != nil && commitRules != nil {
		findings = append(findings, run(f, "policy", commitRules, false)...)
	}
	return append(findings, readyToLaunch(f)...)
}

// run labels a guard's findings. An error takes their place: it refuses, unless the guard only observes.
func run(f *facts.Facts, id string, inspect Func, keepsHooks bool) []Finding {
	var found []Finding
	var err error
	if f.Repo() != nil && f.Err() == nil {
		found, err = inspect(f)
	}
	if err := cmp.Or(f.Err(), err); err != nil {
		failed := Unanswered(id, err)
		failed.OwnMode = f.Mode(id) != config.Observe
		return []Finding{failed}
	}
	for i := range found {
		finding := &found[i]
		finding.Rule = cmp.Or(finding.Rule, id)
		finding.SkipsHooks = keepsHooks && !finding.Inert && finding.Rule == id
		finding.Inherited = finding.Strippable() && !slices.ContainsFunc(finding.Remove, f.Typed)
	}
	return found
}

// repoPolicy loads the repository's policy. A broken file holds up only commits and pushes, so
// that all else can go on to make the repair.
func repoPolicy(f *facts.Facts) []Finding {
	switch err := f.LoadPolicy(); {
	case err == nil || f.Err() != nil:
	case errors.Is(err, facts.ErrNoCopy) && commitsOrPushes(f.Inv):
		finding := Trouble("policy", "this repository's "+config.RepoFile+" cannot be read", err, "")
		finding.Do = "Fix that file in the work tree, then run the command again. `gitlatch policy` checks it."
		return []Finding{finding}
	case commitsOrPushes(f.Inv) || LooksAt(f.Inv) && !git.Exited(err, 128): // a partial clone has yet to fetch the file
		first, _, _ := strings.Cut(err.Error(), "\n")
		f.Warn("a copy of this repository's policy is not in force: " + first)
	}
	return nil
}

// readyToLaunch refuses a call whose nested calls would go unseen, or whose commit rules are not known.
func readyToLaunch(f *facts.Facts) []Finding {
	if f.Line != nil || f.Inside != nil {
		return nil
	}
	nests := f.Nests()
	if nests {
		f.ExecPath()
	}
	standIn := f.Source.Install.ExecDir + "/git"
	switch {
	case f.Err() != nil && (nests || f.HasRules()):
		return []Finding{Unanswered("git", f.Err())}
	case nests && !files.Executable(standIn):
		return []Finding{{Rule: "install", OwnMode: true, What: "gitlatch is not installed whole: " + standIn + " is missing", Repair: "install gitlatch again"}}
	}
	return nil
}
