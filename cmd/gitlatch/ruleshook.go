package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/hooks"
	"gitlatch/internal/rules"
	"gitlatch/internal/sys/text"
	"gitlatch/shim"
)

// policyLoosened is the id under which a commit that loosens the repository's policy is logged.
const policyLoosened = "policy-loosened"

func rulesHookCommand() *cli.Command {
	return &cli.Command{
		Name:      "rules-hook",
		Usage:     "run the commit rules from inside git; the shim starts this",
		ArgsUsage: "HOOK DIGEST EVENT [amend]",
		Hidden:    true,
		Action:    func(c *cli.Context) error { return rulesHook(c.Args()) },
	}
}

func rulesHook(args cli.Args) error {
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	s, call, err := repoHere()
	if err != nil {
		return err
	}
	record := audit.New(audit.SourceShim, []string{"git", "commit"}, call.Dir, os.Getenv)
	record.Call, record.Parent = strings.TrimPrefix(args.Get(1), "none"), args.Get(2)
	record.Repo, record.Branch, record.Head = call.Repo().Root(), call.Repo().Branch, call.Repo().Head
	var refusals []shim.Finding
	if args.First() == hooks.PrePush {
		record.Argv[1] = "push"
		refusals, err = checkPush(s, call, record, string(input))
	} else if commit := newCommit(call, string(input)); commit != "" {
		refusals, err = checkCommit(s, call, record, commit, args.Get(3) == "amend")
	}
	if err != nil {
		record.Rules, record.Notes = append(record.Rules, "policy"), append(record.Notes, err.Error())
		refusals = []shim.Finding{{Rule: "policy", What: "the commit rules could not be checked", Details: strings.Split(err.Error(), "\n"),
			Do: "If a file is named, mend it; `gitlatch policy` checks it. Otherwise stop and tell the user."}}
	}
	if len(record.Rules) == 0 {
		return nil
	}
	if record.Command, record.Verdict = record.Argv[1], audit.Observe; len(refusals) > 0 {
		record.Verdict = audit.Refuse
	}
	if err := s.Log().Write(record); err != nil {
		warn(err.Error())
	}
	if len(refusals) == 0 {
		return nil
	}
	fmt.Fprint(os.Stderr, shim.Prompt(refusals, record.ID))
	return errReported
}

// newCommit returns the commit that a ref transaction moves HEAD to, if it does.
func newCommit(call *shim.Call, transaction string) string {
	for line := range strings.Lines(transaction) {
		fields := strings.Fields(line)
		if len(fields) == 3 && (fields[2] == "HEAD" || fields[2] == "refs/heads/"+call.Repo().Branch) &&
			fields[1] != call.Repo().Head && strings.Trim(fields[1], "0") != "" && !strings.HasPrefix(fields[1], "ref:") {
			return fields[1]
		}
	}
	return ""
}

// fire checks a change, and notes each firing in the record without the text that matched.
func fire(call *shim.Call, record *audit.Record, change rules.Change) ([]shim.Finding, error) {
	policy := call.Policy
	if file, _ := call.PolicyAt(change.Tip); file != nil { // a broken copy is reported once it is checked out
		policy = policy.With(file)
	}
	set, err := rules.Compile(policy.Rules)
	if err != nil {
		return nil, err
	}
	firings, err := set.Check(call.Git, change)
	for _, firing := range firings {
		record.AddRule(firing.Rule.ID, firing.Rule.Mode == config.Refuse || !rules.Refuses(firings))
		for place := range firing.All {
			place.Text = ""
			record.Notes = append(record.Notes, fmt.Sprintf("%s (%s): %s, first at %s", firing.Rule.ID, firing.Rule.Mode, text.Count(firing.Count, "finding"), place))
			break
		}
	}
	return rules.Findings(firings, config.Refuse), err
}

func checkCommit(s *shim.Shim, call *shim.Call, record *audit.Record, commit string, amends bool) ([]shim.Finding, error) {
	change, err := rules.Committed(call.Git, call.Repo(), commit)
	if err = cmp.Or(err, loadRules(s, call)); err != nil {
		return nil, err
	}
	refusals, err := fire(call, record, change)
	if len(refusals) > 0 {
		retry := []string{"git", "commit", "-C", commit[:12]}
		if amends {
			retry = append(retry, "--amend")
		}
		last := &refusals[len(refusals)-1]
		last.Else = "Your staged work and your message are kept. Make the change, git add the files, then run: " + text.Command(retry...)
		return refusals, err
	}
	if before, _ := call.PolicyAt("HEAD"); before != nil {
		after, _ := call.PolicyAt(commit)
		if lost := config.Loosened(before, after); len(lost) > 0 {
			record.Rules, record.Notes = append(record.Rules, policyLoosened), append(record.Notes, "this commit loosens "+text.List(lost))
		}
	}
	return nil, err
}

func checkPush(s *shim.Shim, call *shim.Call, record *audit.Record, input string) ([]shim.Finding, error) {
	changes, err := rules.Pushed(call.Git, input)
	if err = cmp.Or(err, loadRules(s, call)); err != nil {
		return nil, err
	}
	for _, change := range changes {
		refusals, err := fire(call, record, change)
		if len(refusals) > 0 {
			refusals[len(refusals)-1].Else = fmt.Sprintf("Nothing was pushed. Make the change in a further commit on top of %.12s, then push again.", change.Tip)
		}
		if len(refusals) > 0 || err != nil {
			return refusals, err
		}
	}
	return nil, nil
}

// loadRules loads the repository's policy as the shim does, but a copy with a bad pattern
// counts as unreadable too.
func loadRules(s *shim.Shim, call *shim.Call) error {
	s.Validate = rules.Validate
	err := call.LoadPolicy()
	if err != nil && !errors.Is(err, shim.ErrNoCopy) {
		warn("a copy of this repository's policy is not in force: " + err.Error())
		return nil
	}
	return err
}
