package guard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
)

// forcePush finds a push that would rewind a protected branch, or take someone's work off the remote.
func forcePush(f *facts.Facts) ([]Finding, error) {
	p := pushOf(f)
	if p == nil || len(p.rewinds) == 0 {
		return nil, f.Err()
	}
	defer p.remote.close()
	targets := map[string]string{}
	for _, update := range p.rewinds {
		targets[update.Ref] = update.Old
	}
	unseen := p.remote.lacking(targets)

	if protected := p.protected(set(unseen)); len(protected) > 0 {
		finding := Finding{
			What:  "this push would rewind or delete " + refNames(protected) + ", which is protected",
			Why:   "Others build on such a branch, so it only moves forward.",
			Do:    "Leave its commits in place, and make your change in a new commit on top of them.",
			Stuck: "If its history has to change",
		}
		if !f.Preview && p.remote.fetch(unseen, false) == nil {
			p.offerSteps(&finding, protected, nil)
		}
		return []Finding{finding}, f.Err()
	}

	// Most forced pushes drop only the user's own commits, which takes no connection to see.
	dropped, doubtful := p.judge(nil, func(_, doubtful history, _ []string) history { return doubtful })
	cutOff := p.isCutOff(dropped)
	if len(unseen) == 0 && len(doubtful) == 0 && !cutOff {
		return nil, f.Err()
	}
	staying, err := p.lookAtRemote(targets, unseen, cutOff)
	if err != nil {
		return nil, err
	}
	dropped, lost := p.judge(staying, p.lost)
	if len(lost) == 0 || p.unsure {
		return nil, f.Err()
	}
	return []Finding{p.lossFinding(dropped, lost)}, f.Err()
}

// judge returns the commits that leave the remote if some of its tips stay, and those of them that
// are not the user's own and that sift leaves. A ref may be deleted while a local branch has its work.
func (p *push) judge(tips []string, sift func(dropped, doubtful history, staying []string) history) (dropped, lost history) {
	for _, deletions := range []bool{false, true} {
		updates := slices.DeleteFunc(slices.Clone(p.rewinds), func(u git.Update) bool { return (u.New == "") != deletions })
		staying := slices.Concat(tips, p.tips)
		if deletions && len(updates) > 0 {
			staying = append(staying, strings.Fields(p.Ask("rev-list", "--no-walk", "--branches"))...)
		}
		commits := p.dropped(olds(updates), staying)
		dropped = append(dropped, commits...)
		lost = append(lost, sift(commits, p.notOwn(commits), staying)...)
	}
	return dropped, lost
}

func olds(updates []git.Update) []string {
	var ids []string
	for _, update := range updates {
		ids = append(ids, update.Old)
	}
	return ids
}

// isCutOff reports whether the commits reach the edge of a shallow clone, beyond which more may go.
func (p *push) isCutOff(commits history) bool {
	data, _ := files.Read(p.Repo().CommonDir+"/shallow", 1<<30, 0) // most clones have none
	edge := set(strings.Fields(string(data)))
	return slices.ContainsFunc(commits, func(c *commit) bool { return edge[c.ID] })
}

// lookAtRemote fetches what the push would drop, and returns the tips that it leaves alone.
func (p *push) lookAtRemote(targets map[string]string, unseen []string, cutOff bool) ([]string, error) {
	refs, _ := p.remote.refs() // of a remote that only takes pushes, nothing is known to stay
	var staying []string
	for ref, object := range refs {
		if targets[ref] == "" {
			staying = append(staying, object)
		}
	}
	if p.Preview {
		p.unsure = cutOff
		return staying, nil
	}
	// A clone may have left out thousands of refs. Work is merged into few, and those have short names.
	const worthFetching = 20
	others := p.remote.lacking(refs)
	if cutOff || files.Exists(p.Repo().CommonDir+"/shallow") && len(unseen) > 0 {
		cutOff, unseen, others = true, slices.Collect(maps.Keys(targets)), slices.Sorted(maps.Keys(refs))
	}
	others = slices.DeleteFunc(others, func(ref string) bool { return targets[ref] != "" })
	slices.SortStableFunc(others, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return staying, p.remote.fetch(slices.Concat(unseen, others[:min(len(others), worthFetching)]), cutOff)
}

// protected returns the updates that take a protected branch anywhere but forward.
func (p *push) protected(unseen map[string]bool) []git.Update {
	var rewound, moved []git.Update
	for _, update := range p.rewinds {
		branch, isBranch := strings.CutPrefix(update.Ref, "refs/heads/")
		switch {
		case !isBranch || !p.Policy.IsProtected(branch):
		case update.New == "" || unseen[update.Ref]:
			rewound = append(rewound, update)
		default:
			moved = append(moved, update)
		}
	}
	for updates := range slices.Chunk(moved, 1000) {
		// For OLD...NEW, rev-parse prints NEW, OLD and each merge base behind a "^".
		args := []string{"rev-parse"}
		for _, update := range updates {
			args = append(args, update.Old+"..."+update.New)
		}
		answer := p.Ask(args...)
		for _, update := range updates {
			if !strings.Contains(answer, update.New+"\n"+update.Old+"\n^"+update.Old) {
				rewound = append(rewound, update)
			}
		}
	}
	return rewound
}

func (p *push) lossFinding(dropped, lost history) Finding {
	losing := set(lost.ids())
	for _, c := range slices.Backward(dropped) {
		losing[c.ID] = losing[c.ID] || slices.ContainsFunc(c.Parents, func(parent string) bool { return losing[parent] })
	}
	asked := strings.NewReader(strings.Join(olds(p.rewinds), "^{}\n") + "^{}\n")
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
