package guard

import (
	"slices"
	"strconv"
	"strings"

	"gitlatch/internal/git"
)

// commit is what it takes to tell whose a commit is, and whether another is a rewrite of it.
type commit struct {
	git.Commit
	author, email string
	mailmapped    string // the author's address by .mailmap
	authored      string
	committer     string
	committed     int64
	subject       string
	held          bool
}

// history lists commits, children first.
type history []*commit

// identity is what a rebase, a pick and a history filter keep of a commit.
func (c *commit) identity() string { return c.email + "\x00" + c.authored + "\x00" + c.subject }

func (p *push) log(revisions []string, options ...string) history {
	const format = "--format=%H %P%x00%an%x00%ae%x00%aE%x00%at%x00%ce%x00%ct%x00%s"
	var commits history
	for line := range strings.Lines(p.remote.revList(revisions, slices.Concat(options, git.InOrder, []string{format})...)) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 8)
		if len(fields) < 8 { // rev-list's own heading
			continue
		}
		ids := strings.Fields(fields[0])
		committed, _ := strconv.ParseInt(fields[6], 10, 64)
		commits = append(commits, &commit{
			Commit: git.Commit{ID: ids[0], Parents: ids[1:]},
			author: fields[1], email: strings.ToLower(fields[2]), mailmapped: strings.ToLower(fields[3]), authored: fields[4],
			committer: strings.ToLower(fields[5]), committed: committed, subject: fields[7],
		})
	}
	return commits
}

// dropped returns the history of olds less that of staying, and notes what this clone has held of it.
func (p *push) dropped(olds, staying []string) history {
	if len(olds) == 0 {
		return nil
	}
	revisions := slices.Concat(olds, git.Not(staying...))
	commits := p.log(revisions)
	if len(commits) == 0 {
		return nil
	}
	neverHeld := set(strings.Fields(p.remote.revList(append(revisions, git.Not(p.Held()...)...))))
	for _, c := range commits {
		c.held = !neverHeld[c.ID]
	}
	return commits
}

// notOwn returns the commits that this user may not simply drop. Parallel agents share one
// address, so a commit is the user's own only if this clone has held it too.
func (p *push) notOwn(commits history) history {
	if len(commits) == 0 {
		return nil
	}
	own := map[string]bool{strings.ToLower(p.Config().Get("user.email")): true}
	for _, query := range []*git.Query{p.Git.Ask("var", "GIT_AUTHOR_IDENT"), p.Git.Ask("var", "GIT_COMMITTER_IDENT")} {
		_, rest, _ := strings.Cut(p.Answer(query, 128), "<")
		email, _, _ := strings.Cut(rest, ">")
		own[strings.ToLower(email)] = true
	}
	delete(own, "")
	isOwn := func(c *commit) bool { return c.held && (own[c.email] || own[c.mailmapped]) }
	others := commits.without(isOwn)
	if slices.ContainsFunc(others, func(c *commit) bool { return c.held }) {
		// A tool such as jj has an identity of its own, which shows on the new tips that it pushes.
		tips := set(p.tips)
		for _, c := range p.log(slices.Concat(p.tips, git.Not(olds(p.rewinds)...)), "--not", "--remotes") {
			own[c.committer] = own[c.committer] || tips[c.ID] && !others.hasRewrite(c)
		}
	}
	return others.without(isOwn)
}

// hasRewrite reports whether c is one of the commits after a history filter, which keeps even the committer.
func (h history) hasRewrite(c *commit) bool {
	return slices.ContainsFunc(h, func(old *commit) bool { return old.authored == c.authored && old.filteredTo(c) })
}

func (c *commit) filteredTo(other *commit) bool {
	return c.identity() == other.identity() && c.committer == other.committer && c.committed == other.committed
}

// lost returns those of some dropped commits whose changes do not live on in the history of staying.
func (p *push) lost(dropped, doubtful history, staying []string) history {
	if len(doubtful) == 0 {
		return nil
	}
	shared := p.Answer(p.remote.git.Start(append([]string{"merge-base", "--octopus"}, dropped.tips()...)...), 1)
	since := slices.Concat(staying, git.Not(strings.Fields(shared)...))
	successors := p.log(since)
	doubtful = doubtful.without(rewrittenAmong(successors))
	if len(doubtful) == 0 {
		return nil
	}

	changes := p.patchIDs(doubtful.ids())
	kept := map[string]bool{}
	keep := func(patches map[string][]string) {
		for _, ids := range patches {
			for _, id := range ids {
				kept[id] = true
			}
		}
	}
	isKept := func(patch string) bool { return kept[patch] }
	keep(p.patchIDs(p.touchingSameFiles(since, doubtful)))
	doubtful = doubtful.without(func(c *commit) bool {
		cleanMerge := len(c.Parents) > 1 && len(changes[c.ID]) == 0
		return cleanMerge || slices.ContainsFunc(changes[c.ID], isKept)
	})
	if len(doubtful) == 0 {
		return nil
	}

	// A squash has the net change of a range, and so have the pushed commits after fixups.
	fresh := p.log(slices.Concat(p.tips, git.Not(dropped.tips()...)), "--not", "--remotes")
	keep(p.patchIDs(fresh.ranges(fresh.tips())))
	var squashed []string
	for tip, patches := range p.patchIDs(dropped.ranges(slices.Concat(dropped.tips(), doubtful.tips()))) {
		if slices.ContainsFunc(patches, isKept) {
			squashed = append(squashed, tip)
		}
	}
	within := dropped.reachable(squashed...)
	return doubtful.without(func(c *commit) bool { return within[c.ID] })
}

// rewrittenAmong returns the test of whether a commit lives on with a change that had to differ:
// this clone filtered it, or rebased it through a conflict. An amended commit is neither.
func rewrittenAmong(successors history) func(*commit) bool {
	byIdentity := map[string]history{}
	for _, c := range successors {
		byIdentity[c.identity()] = append(byIdentity[c.identity()], c)
	}
	return func(c *commit) bool {
		return c.held && slices.ContainsFunc(byIdentity[c.identity()], func(next *commit) bool {
			return c.filteredTo(next) || next.committed >= c.committed && !slices.Equal(next.Parents, c.Parents)
		})
	}
}

// patchIDs returns git's digests of the changes of commits, or of ranges given as "TIP BASE", by
// commit or tip. A commit that changes nothing has none. Without context, a rebase keeps the digest.
func (p *push) patchIDs(changes []string) map[string][]string {
	if len(changes) == 0 {
		return nil
	}
	diff := p.diffTree(changes, "--cc", "-U0", "--full-index")
	out := p.Answer(p.remote.git.Feed(diff, "patch-id", "--stable"))
	p.diffEnded(diff.Close())
	patches := map[string][]string{}
	for line := range strings.Lines(out) {
		patch, id, _ := strings.Cut(strings.TrimSpace(line), " ")
		patches[id] = append(patches[id], patch)
	}
	return patches
}

func (p *push) diffTree(changes []string, options ...string) *git.Query {
	args := append([]string{"diff-tree", "--stdin", "--root", "-r", "--no-renames", "--ignore-submodules=none"}, options...)
	return p.remote.git.Feed(git.Lines(changes), args...)
}

// diffEnded leaves a preview to the shim where a partial clone lacks the blobs.
func (p *push) diffEnded(err error) {
	if p.Preview && git.Exited(err, 128) {
		p.unsure = true
	} else {
		p.Fail(err)
	}
}

// touchingSameFiles spares the diffs of a long history that has nothing to do with some commits.
func (p *push) touchingSameFiles(revisions []string, commits history) []string {
	out, err := p.diffTree(commits.ids(), "--no-commit-id", "--name-only", "-z").Output()
	p.diffEnded(err)
	paths := git.Split(out, "\x00")
	slices.Sort(paths)
	paths = slices.Compact(paths)
	options := []string{"--no-merges", "--full-history", "--"}
	const quickToMatch = 100
	if len(paths) <= quickToMatch {
		for _, path := range paths {
			options = append(options, ":(top,literal)"+path)
		}
	}
	return strings.Fields(p.remote.revList(revisions, options...))
}

func (h history) without(unwanted func(*commit) bool) history {
	return slices.DeleteFunc(slices.Clone(h), unwanted)
}

func (h history) ids() []string {
	var ids []string
	for _, c := range h {
		ids = append(ids, c.ID)
	}
	return ids
}

// tips returns the commits that are no parent of another.
func (h history) tips() []string {
	parents := map[string]bool{}
	for _, c := range h {
		for _, parent := range c.Parents {
			parents[parent] = true
		}
	}
	return h.without(func(c *commit) bool { return parents[c.ID] }).ids()
}

// reachable returns some commits, those below them in the list, and their parents.
func (h history) reachable(tips ...string) map[string]bool {
	reached := set(tips)
	for _, c := range h {
		if reached[c.ID] {
			for _, parent := range c.Parents {
				reached[parent] = true
			}
		}
	}
	return reached
}

// ranges returns "TIP BASE" for each commit outside the list that a tip builds on.
func (h history) ranges(tips []string) []string {
	listed := set(h.ids())
	var ranges []string
	for tip := range set(tips) {
		for id := range h.reachable(tip) {
			if !listed[id] {
				ranges = append(ranges, tip+" "+id)
			}
		}
	}
	return ranges
}

func set(items []string) map[string]bool {
	all := make(map[string]bool, len(items))
	for _, item := range items {
		all[item] = true
	}
	return all
}
