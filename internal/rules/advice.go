package rules

import (
	"fmt"
	"slices"
	"strings"

	"gitlatch/config"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
)

// refused returns the findings of the rules that refuse, and whether there are any on messages and on branches.
func refused(firings []Firing) (all []Finding, message, branch bool) {
	for _, firing := range firings {
		if firing.Rule.Mode == config.Refuse {
			all = append(all, firing.Findings...)
			message = message || firing.Rule.On == config.OnMessage
			branch = branch || firing.Rule.On == config.OnBranch
		}
	}
	return all, message, branch
}

// afterCommit says how to go on from a refused commit.
func afterCommit(f *facts.Facts, commit Commit, firings []Firing) string {
	all, message, branch := refused(firings)
	if branch && (len(commit.Parents) > 1 || len(commit.Brought) > 0) {
		return "Nothing was committed. git cannot switch branches in the middle of this: keep a copy of your edits, abort it, and begin again on another branch."
	}
	var steps []string
	if branch {
		steps = append(steps, "move to another branch with git switch -c")
	}
	if slices.ContainsFunc(all, func(found Finding) bool { return found.Path != "" }) {
		steps = append(steps, "make the change and stage it")
	}
	if message {
		return "Your work is kept. Now " + strings.Join(append(steps, "commit again with another message."), ", then ")
	}
	return "Your work and your message are kept. Now " + strings.Join(append(steps, "run: "+retry(f, commit.ID)), ", then ")
}

// contentOptions are those of git commit that -C does not take from the commit that it names.
var contentOptions = []string{"all", "include", "only", "patch", "interactive", "amend", "allow-empty", "allow-empty-message",
	"gpg-sign", "pathspec-from-file", "pathspec-file-nul"}

// retry returns the same call, with the message of the refused commit. git has put the index back,
// so without -a or the paths it would leave work out.
func retry(f *facts.Facts, commit string) string {
	words := []string{"git"}
	if started := f.Repo().Root() + "/" + f.Env.Get("GIT_PREFIX"); !files.Same(started, f.CallerDir()) {
		words = append(words, "-C", strings.TrimSuffix(started, "/"))
	}
	if !f.Inv.Is("commit") {
		return text.Command(append(words, f.Inv.Command, "--continue")...)
	}
	words = append(words, "commit")
	for _, name := range contentOptions {
		if option, _ := f.Inv.Last(name); option.On {
			words = append(words, strings.TrimSuffix("--"+name+"="+option.Value, "="))
		}
	}
	words = append(words, "-C", commit[:12])
	if len(f.Inv.Operands) > 0 {
		words = append(append(words, "--"), f.Inv.Operands...)
	}
	return text.Command(words...)
}

// AfterRange says how to go on from commits that break rules. HEAD is at head, which need not be their tip.
func AfterRange(work Work, tip, head string, firings []Firing) string {
	all, _, branch := refused(firings)
	var advice []string
	if branch {
		advice = append(advice, "Use another branch.")
	}
	lasting := map[string]bool{}
	for _, found := range all {
		if found.Lasting {
			lasting[found.Commit] = true
		}
	}
	switch {
	case len(lasting) > 0:
		advice = append(advice, "A further commit would leave this in the history.", rewrite(work, tip, head, lasting))
	case slices.ContainsFunc(all, func(found Finding) bool { return found.Path != "" }):
		advice = append(advice, fmt.Sprintf("Make the change in a further commit on top of %.12s.", tip))
	}
	return strings.Join(advice, " ")
}

// rewrite gives the simplest step that makes some of the commits again and loses no work.
func rewrite(work Work, tip, head string, faulty map[string]bool) string {
	oldest, straight, next := 0, true, tip
	for i, commit := range work.Commits {
		if faulty[commit.ID] {
			oldest = i
		}
	}
	for _, commit := range work.Commits[:oldest+1] {
		straight = straight && commit.ID == next && len(commit.Parents) == 1
		next = append(slices.Clone(commit.Parents), "--root")[0]
	}
	where := "To rewrite it,"
	if tip != head {
		where = fmt.Sprintf("To rewrite it, switch to the branch at %.12s, and", tip)
	}
	switch {
	case oldest == 0 && work.Commits[0].ID == tip:
		return where + " stage any change and run: git commit --amend"
	case straight:
		return fmt.Sprintf("%s make the last %s again. This keeps their work staged: git reset --soft %.12s", where, text.Count(oldest+1, "commit"), next)
	}
	return fmt.Sprintf("%s edit the commits that are named above: git rebase --interactive --rebase-merges %.12s", where, next)
}
