package guard

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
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
	if err := p.remote.fetch(slices.Concat(unseen, others[:min(len(others), worthFetching)]), cutOff); err != nil {
		return nil, err
	}
	if len(unseen) > 0 && len(p.remote.lacking(targets)) > 0 {
		return nil, errors.New("the remote changed meanwhile")
	}
	return staying, nil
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
