package guard

import (
	"fmt"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/text"
)

// lossFinding names the commits that would be lost, and the refs that have them.
func (p *push) lossFinding(dropped, lost history) Finding {
	losing := set(lost.ids())
	for _, c := range slices.Backward(dropped) {
		losing[c.ID] = losing[c.ID] || slices.ContainsFunc(c.Parents, func(parent string) bool { return losing[parent] })
	}
	asked := git.Join(olds(p.rewinds), "^{}\n")
	var updates []git.Update
	for i, peeled := range git.Split(p.Answer(p.remote.git.Feed(asked, "cat-file", "--batch-check=%(objectname)")), "\n") {
		if losing[peeled] {
			updates = append(updates, p.rewinds[i])
		}
	}
	finding := Finding{
		What:  "this push would drop " + text.Count(len(lost), "commit") + " from " + refNames(updates),
		Why:   "That is someone else's work, or work that this clone never held, and its changes are in nothing that stays.",
		Do:    "Leave those commits in place: push only your own work, on top of them or to a branch of your own.",
		Stuck: "If they have to go",
	}
	const shown = 5
	for _, c := range lost[:min(len(lost), shown)] {
		finding.Details = append(finding.Details, fmt.Sprintf("%.10s %.72s (%s)", c.ID, c.subject, c.author))
	}
	if len(lost) > shown {
		finding.Details = append(finding.Details, "and "+text.Count(len(lost)-shown, "more commit"))
	}
	p.offerSteps(&finding, updates, lost)
	return finding
}

// offerSteps adds the commands that bring the remote's new work into the current branch. They never
// bring back a commit that this clone has taken out of its history, which may hold a secret.
func (p *push) offerSteps(finding *Finding, updates []git.Update, lost history) {
	if len(updates) != 1 || updates[0].New != p.Repo().Head || p.Repo().Branch == "" || p.Config().Get("remote."+p.remote.name+".fetch") == "" {
		return
	}
	update, remote := updates[0], p.remote.name
	branch, isBranch := strings.CutPrefix(update.Ref, "refs/heads/")
	if !isBranch || update.New == "" || !p.Preview && p.remote.address() != remote {
		return
	}
	dropped := p.dropped([]string{update.Old}, []string{update.New})
	arrived := dropped.without(func(c *commit) bool { return c.held })
	outgoing := map[string]bool{}
	for _, c := range p.log([]string{update.New, "^" + update.Old}) {
		outgoing[c.identity()] = true
	}
	// Where one side has rewritten the other's commits, it is not known which of them holds the secret.
	if slices.ContainsFunc(arrived, func(c *commit) bool { return len(c.Parents) == 0 || outgoing[c.identity()] }) {
		return
	}
	isMerge := func(c *commit) bool { return len(c.Parents) > 1 }
	const fewEnough = 20
	switch {
	case len(arrived) == len(dropped):
		// Unlike a plain rebase, a pull does not replay commits that someone has purged from the remote.
		finding.Do = "Put your work on top of what is there, then push without force:"
		finding.Steps = []string{gitHere(p.Facts, "pull", "--rebase", "--autostash", remote, branch), gitHere(p.Facts, "push", remote, "HEAD:"+branch)}
	case len(lost) > 0 && len(lost) <= fewEnough && slices.Equal(lost.ids(), arrived.ids()) && !slices.ContainsFunc(lost, isMerge):
		picks := lost.ids()
		slices.Reverse(picks)
		finding.Do = "Copy those commits onto your rewritten branch, then push again:"
		finding.Steps = []string{
			gitHere(p.Facts, "fetch", "--refmap=", remote, branch),
			gitHere(p.Facts, append([]string{"cherry-pick", "--allow-empty"}, picks...)...),
			gitHere(p.Facts, "push", "--force-with-lease="+branch+":"+update.Old, remote, "HEAD:"+branch),
		}
	}
}

func refNames(updates []git.Update) string {
	const shown = 3
	var names []string
	for _, update := range updates[:min(len(updates), shown)] {
		names = append(names, strings.TrimPrefix(update.Ref, "refs/heads/"))
	}
	if len(updates) > shown {
		names = append(names, text.Count(len(updates)-shown, "more ref"))
	}
	return text.List(names)
}
