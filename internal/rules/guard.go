package rules

import (
	"cmp"
	"fmt"

	"gitlatch/config"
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
	changes, err := Pushed(f.Git, f.Inside.Updates)
	if err != nil {
		return nil, err
	}
	var all []guard.Finding
	for _, change := range changes {
		retry := fmt.Sprintf("Nothing was pushed. Make the change in a further commit on top of %.12s, then push again.", change.Tip)
		findings, refuses, err := fire(f, change, retry)
		all = append(all, findings...)
		if refuses || err != nil {
			return all, err
		}
	}
	return all, nil
}

func guardCommit(f *facts.Facts, commit string) ([]guard.Finding, error) {
	change, err := Committed(f.Git, f.Repo(), commit)
	if err != nil {
		return nil, err
	}
	retry := []string{"git", "commit", "-C", commit[:12]}
	if f.Inv.On("amend") {
		retry = append(retry, "--amend")
	}
	findings, refuses, err := fire(f, change, "Your staged work and your message are kept. Make the change, git add the files, then run: "+text.Command(retry...))
	before, _ := f.PolicyAt("HEAD")
	if refuses || err != nil || before == nil {
		return findings, err
	}
	after, _ := f.PolicyAt(commit)
	if lost := config.Loosened(before, after); len(lost) > 0 {
		findings = append(findings, guard.Finding{Rule: policyLoosened, Mode: config.Observe, OwnMode: true, What: "this commit loosens " + text.List(lost)})
	}
	return findings, nil
}

// fire checks a change. The log gets each firing without the text that matched.
func fire(f *facts.Facts, change Change, retry string) (findings []guard.Finding, refuses bool, err error) {
	policy := f.Policy
	if file, _ := f.PolicyAt(change.Tip); file != nil { // a broken copy is reported once it is checked out
		policy = policy.With(file)
	}
	set, err := Compile(policy.Rules)
	if err != nil {
		return nil, false, err
	}
	firings, err := set.Check(f.Git, change)
	findings = append(Findings(firings, config.Observe), Findings(firings, config.Refuse)...)
	if Refuses(firings) {
		findings[len(findings)-1].Else = retry
	}
	return findings, Refuses(firings), cmp.Or(f.Err(), err)
}
