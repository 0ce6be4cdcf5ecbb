package snapshot

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// survey notes a checkout's uncommitted work, and that of the submodules which the call may enter.
func (h *Held) survey(c *checkout, s scope) error {
	c.scope = s
	c.aim(h.store.Git)
	c.git = c.git.With(h.quiet...)
	h.checkouts = append(h.checkouts, c)
	c.whole = !s.editsOnly
	if s.careful && !h.call.Reversible {
		if safe, err := c.isSafeSwitch(s); safe || err != nil {
			return err
		}
	}
	status := c.startStatus(s.only)
	var listing *git.Query
	if s.indexOnly {
		listing = c.startListing(s.only, "--cached")
	} else if !s.editsOnly {
		listing = c.startListing(s.only, "--cached", "--others", "--directory")
	}
	rows, err := readStatus(status)
	if listing != nil {
		var unlisted error
		c.listing, unlisted = listing.Output()
		err = cmp.Or(err, unlisted)
	}
	if git.Exited(err, 128) { // the call may be the repair, so it runs with all the files held
		c.whole, c.listing = false, ""
		if s.indexOnly || s.editsOnly {
			return nil
		}
		return c.noteTrees([]string{"."})
	}
	if err != nil {
		return err
	}
	if err := c.noteStatus(rows, s); err != nil || s.editsOnly {
		return err
	}
	c.pending = readPending(c.gitDir)
	if !s.indexOnly {
		if err := cmp.Or(c.noteHidden(), c.noteUntracked(s), h.surveySubmodules(c, s)); err != nil {
			return err
		}
	}
	if c.has((*entry).unmerged) || len(c.pending) > 0 && c.has((*entry).isWork) {
		c.autoMerge, err = c.resolve("AUTO_MERGE")
	}
	return err
}

// isSafeSwitch reports whether git protects all work by itself, which spares a status. It does not
// protect an ignored file that is in the way, nor staged content where a file and a folder swap places.
func (c *checkout) isSafeSwitch(s scope) (bool, error) {
	err := c.findNamed(s.words)
	if err != nil || len(c.named) == 0 && len(s.files) > 0 || s.merges && len(c.named) != 1 {
		return false, err
	}
	var base *git.Query
	if s.merges && c.named[0] != c.before.commit {
		base = c.git.Start("merge-base", "HEAD", c.named[0])
	}
	reach, err := c.reach()
	if base != nil && !c.fastForwards(base) || git.Exited(err, 128) {
		return false, nil
	}
	c.whole = false // the switch was meant, so undo leaves it
	return !c.swaps && len(c.inTheWay(reach)) == 0, err
}

// fastForwards reports whether merging the named commit only moves HEAD, or does nothing.
func (c *checkout) fastForwards(mergeBase *git.Query) bool {
	base, _ := mergeBase.Output()
	return base == c.before.commit+"\n" || base == c.named[0]+"\n"
}

func (c *checkout) noteStatus(rows []row, s scope) error {
	var others []string         // what stands in the place of a tracked file
	hidden := map[string]bool{} // status calls these clean, whatever is in the file
	for _, name := range c.listed("hSs") {
		hidden[name] = true
	}
	for _, r := range rows {
		e := &entry{work: untouched, index: r.index, setIndex: true, unlikeHead: r.staged != '.'}
		e.intended = r.unstaged == 'A' && !e.unmerged()
		clean := r.unstaged == '.' && len(r.index) > 0
		e.staged = strings.IndexByte("AMT", r.staged) >= 0 && !e.unmerged() && !isGitlink(r.index[0]) &&
			!s.editsOnly && (!s.indexOnly || !clean || hidden[r.name])
		c.paths[r.name] = e
		info := c.occupant(r.name)
		switch {
		case s.indexOnly:
		case info != nil && info.IsDir() && r.submodule:
		case clean:
			e.work = asIndexed
		case info != nil && !info.IsDir():
			c.noteFile(r.name, info)
			e.inPlace = e.unmerged() // rerere and merge tools write into the file
		default:
			e.work = absent
			others = append(others, r.name)
		}
	}
	if s.editsOnly {
		return nil
	}
	return c.noteTrees(c.inTheWay(others))
}

// noteHidden finds edits to files marked assume-unchanged or skip-worktree, which status passes over.
func (c *checkout) noteHidden() error {
	var present, others []string
	for _, name := range c.listed("hSs") {
		if info := c.occupant(name); info != nil && !info.IsDir() {
			present = append(present, name)
		} else if info != nil || c.blocker(name) != "" {
			others = append(others, name)
		}
	}
	c.sparse = slices.DeleteFunc(c.listed("Ss"), func(name string) bool { return c.occupant(name) != nil })
	if len(present)+len(others) == 0 {
		return nil
	}
	index, err := c.readIndex(slices.Concat(present, others))
	if err != nil {
		return err
	}
	for _, name := range present {
		if len(index[name]) == 0 || fileIsBlob(c.abs(name), objectOf(index[name][0])) {
			continue
		}
		if c.paths[name] == nil {
			c.paths[name] = &entry{index: index[name], setIndex: true}
		}
		c.noteFile(name, c.occupant(name))
	}
	others = slices.DeleteFunc(others, func(name string) bool { return slices.ContainsFunc(index[name], isGitlink) })
	for _, name := range others {
		if c.paths[name] == nil {
			c.paths[name] = &entry{index: index[name], setIndex: true}
		}
		c.paths[name].work = absent
	}
	return c.noteTrees(c.inTheWay(others))
}

func (h *Held) surveySubmodules(c *checkout, s scope) error {
	if !s.submodules || s.sweeps != sweepAll && !files.Exists(c.abs(".gitmodules")) {
		return nil
	}
	out, err := c.startListing(s.only, "--stage").Output()
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for line := range strings.SplitSeq(out, "\x00") {
		facts, name, _ := strings.Cut(line[min(len(line), len("H ")):], "\t")
		if !isGitlink(facts) || seen[name] || !c.realFolder(name) {
			continue
		}
		seen[name] = true
		if err := h.surveySubmodule(c, name, objectOf(facts), s); err != nil {
			return err
		}
	}
	return nil
}

func (h *Held) surveySubmodule(parent *checkout, name, commit string, s scope) error {
	var repo *git.Repo
	link := parent.occupant(path.Join(name, ".git"))
	if link != nil {
		var err error
		repo, err = h.store.Git.In(parent.abs(name)).StartRepo("").Wait()
		if err != nil && !git.Exited(err, 128) {
			return err
		}
	}
	// Without a repository that outlives it, a submodule is a folder like any other.
	if repo == nil || repo.WorkTree != parent.abs(name) || link.IsDir() && s.sweeps == sweepAll {
		return parent.noteTrees([]string{name})
	}
	inner := scope{submodules: true, removes: s.removes, words: []string{commit}}
	for _, tree := range parent.named {
		if pinned, err := parent.resolve(tree + ":" + name); err == nil && pinned != "" {
			inner.words = append(inner.words, pinned)
		}
	}
	if s.removes {
		inner.sweeps = sweepAll
	}
	c := checkoutOf(repo)
	c.kind = submodule
	return h.survey(c, inner)
}

// resolve asks afresh, since the answer differs before and after the call.
func (c *checkout) resolve(revision string) (string, error) {
	out, err := c.git.Output("rev-parse", "-q", "--verify", revision)
	if git.Exited(err, 1, 128) {
		return "", nil
	}
	return strings.TrimSpace(out), err
}
