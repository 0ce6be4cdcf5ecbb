package snapshot

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// holdBranches notes them all: git deletes a branch's reflog with it.
func (h *Held) holdBranches() error {
	tips, err := branchTips(h.repoGit())
	if git.Exited(err, 128) { // deleting a damaged branch is its repair, and the others are still listed
		err = nil
	}
	named := map[string]bool{}
	for _, word := range h.call.Inv.Operands {
		named[word] = true
	}
	// A word such as @{-1} may mean any of them.
	all := slices.ContainsFunc(h.call.Inv.Operands, func(word string) bool { return strings.Contains(word, "@") || word == "-" })
	upstreams := map[string]string{}
	for _, entry := range h.call.Config {
		upstreams[entry.Key] = entry.Value
	}
	for name, commit := range tips {
		if all || named[name] {
			h.branches = append(h.branches, branch{name, commit, upstreams["branch."+name+".remote"], upstreams["branch."+name+".merge"]})
		}
	}
	return err
}

// repoGit is aimed at the repository of the stashes and branches, even if the call removes its own worktree.
func (h *Held) repoGit() git.Client { return inRepository(h.store.Git, h.gitDir) }

func inRepository(client git.Client, gitDir string) git.Client {
	return client.In(gitDir).With("--git-dir="+gitDir, "--work-tree="+gitDir)
}

func branchTips(client git.Client) (map[string]string, error) {
	out, err := client.Output("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads")
	tips := map[string]string{}
	for _, line := range git.Split(out, "\n") {
		commit, name, _ := strings.Cut(line, " ")
		tips[name] = commit
	}
	return tips, err
}

func stashList(client git.Client) ([]stash, error) {
	out, err := client.Output("log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "--ignore-missing", "refs/stash", "--")
	var all []stash
	for _, line := range git.Split(out, "\n") {
		commit, subject, _ := strings.Cut(line, " ")
		all = append(all, stash{commit, subject})
	}
	if git.Exited(err, 128) {
		return all, nil
	}
	return all, err
}

// StashNamed spells out the entry that a call means by a number, or by nothing.
func StashNamed(inv *argv.Invocation) string {
	name := inv.Operand(0)
	if inv.Verb == "branch" {
		name = inv.Operand(1)
	}
	if strings.Trim(name, "0123456789") == "" {
		return "stash@{" + cmp.Or(name, "0") + "}"
	}
	return name
}

// holdStash notes the entries that must not vanish unseen. One's own entry that is popped is
// not among them if all its changes are then in the work tree.
func (h *Held) holdStash() (err error) {
	inv := h.call.Inv
	drops := inv.Is("stash drop", "stash clear")
	dropsStaged := inv.Is("stash pop") && !inv.On("index") && h.hasStagedVersion(StashNamed(inv))
	if drops || dropsStaged || h.hasWorktrees() {
		h.stashes, err = stashList(h.repoGit())
	}
	if len(h.stashes) > 0 {
		h.latestStash = h.stashes[0].commit
	}
	if !drops && !dropsStaged {
		pops := inv.Is("stash pop", "stash branch")
		h.stashes = slices.DeleteFunc(h.stashes, func(s stash) bool { return !pops || h.otherOwner(s) == "" })
	}
	if err != nil || drops || h.store.Repo.WorkTree == "" {
		return err
	}
	return h.survey(checkoutOf(h.store.Repo), h.scopeOf(h.call))
}

// hasStagedVersion reports whether an entry's index has a file that is neither as in its base nor as in its work tree.
func (h *Held) hasStagedVersion(entry string) bool {
	out, err := h.repoGit().Output("diff", "--name-only", "--no-renames", "--end-of-options", entry+"^2", entry+"^1", entry, "--")
	return out != "" || err != nil && !git.Exited(err, 128)
}

func (h *Held) hasWorktrees() bool { return files.Exists(h.gitDir + "/worktrees") }

// makesSharedStash reports whether the call may add an entry that other worktrees see.
func (h *Held) makesSharedStash() bool {
	inv := h.call.Inv
	return inv != nil && inv.Command == "stash" && among("push save", cmp.Or(inv.Verb, "push")) && h.hasWorktrees()
}

// owners has a file for each entry of the stash, with the worktree that made it.
func (h *Held) owners() string { return h.gitDir + "/gitlatch/stash-owners" }

// otherOwner returns the worktree that made an entry, unless it is this one or unknown. Without
// a record it goes by the branch in the entry's subject.
func (h *Held) otherOwner(s stash) string {
	recorded, err := files.Read(h.owners()+"/"+s.commit, 1<<16, 0)
	owner := string(recorded)
	if err != nil {
		for _, other := range worktreesOf(h.gitDir) {
			head, _ := files.Read(other.gitDir+"/HEAD", 4096, 0)
			name := strings.TrimSpace(strings.TrimPrefix(string(head), "ref: refs/heads/"))
			if strings.HasPrefix(s.subject, "WIP on "+name+":") || strings.HasPrefix(s.subject, "On "+name+":") {
				owner = other.workTree
			}
		}
	}
	if owner == h.about.Checkout {
		return ""
	}
	return owner
}

// recordOwner is only for a later message, so its failure stops nothing.
func (h *Held) recordOwner() {
	now, err := stashList(h.repoGit())
	if err != nil || len(now) == 0 || files.MakeDir(h.owners()) != nil {
		return
	}
	for _, name := range readNames(h.owners(), 0) {
		if !slices.ContainsFunc(now, func(s stash) bool { return s.commit == name }) {
			_ = os.Remove(h.owners() + "/" + name)
		}
	}
	if record := h.owners() + "/" + now[0].commit; now[0].commit != h.latestStash && !files.Exists(record) {
		_ = files.Replace(record, []byte(h.about.Checkout), 0o644)
	}
}

// settleRefs keeps the stashes that are gone, and the branches whose commits no ref has now.
func (h *Held) settleRefs() (notes []string) {
	if h.makesSharedStash() {
		h.recordOwner()
	}
	if len(h.stashes) > 0 {
		now, _ := stashList(h.repoGit())
		h.stashes = slices.DeleteFunc(h.stashes, func(s stash) bool { return slices.Contains(now, s) })
	}
	for _, s := range h.stashes {
		if owner := h.otherOwner(s); owner != "" {
			notes = append(notes, fmt.Sprintf("the stash %q was made in another worktree, %s", s.subject, owner))
		}
	}
	if len(h.branches) == 0 {
		return notes
	}
	var tips []string
	for _, b := range h.branches {
		tips = append(tips, b.commit)
	}
	out, err := h.repoGit().Feed(git.Lines(tips), "rev-list", "--ignore-missing", "--stdin", "--not", "--exclude=refs/stash", "--all").Output()
	unreachable := map[string]bool{}
	for commit := range strings.FieldsSeq(out) {
		unreachable[commit] = true
	}
	if err != nil { // then every branch counts that is not where it was
		now, _ := branchTips(h.repoGit())
		gone := missing(h.repoGit(), tips)
		for _, b := range h.branches {
			unreachable[b.commit] = unreachable[b.commit] || now[b.name] != b.commit && !gone[b.commit]
		}
	}
	h.branches = slices.DeleteFunc(h.branches, func(b branch) bool { return !unreachable[b.commit] })
	return notes
}
