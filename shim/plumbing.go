package shim

import (
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
)

func mayPlumb(inv *argv.Invocation) bool { return inv.Is("send-pack") || bareCommit(inv) != "" }

// bareCommit returns the operand that a call would move a branch to, if it is an object's id.
// A commit that no ref holds has no other name.
func bareCommit(inv *argv.Invocation) string {
	var target string
	switch {
	case inv.Is("update-ref") && !inv.On("d"):
		target = inv.Operand(1)
	case inv.Is("reset") && len(inv.Operands) == 1 && inv.Separator != 0 && !inv.On("patch"),
		inv.Is("merge") && len(inv.Operands) == 1,
		inv.Is("checkout") && inv.On("B"),
		inv.Is("switch") && inv.On("force-create"):
		target = inv.Operand(0)
	}
	if id, _, _ := strings.Cut(target, "^"); len(id) < 4 || strings.Trim(strings.ToLower(id), "0123456789abcdef") != "" {
		return ""
	}
	return target
}

// plumbing finds the two ways in which plumbing does a porcelain's job without its gates.
func plumbing(c *Call) []Finding {
	if c.Inv.Is("send-pack") {
		if gates := hooks.For(c.Gates(), []string{hooks.PrePush}); len(gates) > 0 && !c.Inv.On("dry-run") {
			return []Finding{{
				What:  "send-pack would push past this repository's pre-push hook",
				Why:   "The hook holds checks that every push from here has to pass.",
				Do:    "Use git push, and fix what the hook reports:",
				Steps: []string{text.Command(append([]string{"git", "push"}, c.Inv.Operands...)...)},
			}}
		}
		return nil
	}
	if !c.movesOwnBranch() || !c.holdsUncheckedWork(c.commitNamed(bareCommit(c.Inv))) {
		return nil
	}
	gates := hooks.For(c.Gates(), commitEvents)
	if len(gates) == 0 {
		return nil
	}
	return []Finding{{
		What:  "this would put the staged work on the branch without this repository's " + hookNames(gates),
		Why:   "The commit was made with plumbing, so no hook has checked it.",
		Do:    "Commit the staged work with the same message, and fix what the hook reports:",
		Steps: []string{c.gitHere("commit", "-C", bareCommit(c.Inv))},
	}}
}

func (c *Call) movesOwnBranch() bool {
	if c.Inv.Is("update-ref") {
		return slices.Contains([]string{"HEAD", "refs/heads/" + c.Repo().Branch}, c.Inv.Operand(0))
	}
	return true
}

// holdsUncheckedWork reports whether a commit has just what is staged, and came from nowhere.
func (c *Call) holdsUncheckedWork(commit string) bool {
	head := c.Repo().Head
	if commit == "" || !c.holds("diff-index", "--cached", "--quiet", commit, "--") ||
		head != "" && (c.peel(head, "commit") == "" || c.holds("diff-index", "--cached", "--quiet", head, "--")) {
		return false
	}
	known := []string{"rev-list", "-1", commit, "--not", "--all", "--reflog"}
	for _, name := range []string{"FETCH_HEAD", "ORIG_HEAD"} {
		if files.Exists(c.Repo().GitDir+"/"+name) && c.commitNamed(name) != "" {
			known = append(known, name)
		}
	}
	return c.ask(append(known, "--")...) != ""
}
