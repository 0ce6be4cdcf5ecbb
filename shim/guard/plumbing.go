package guard

import (
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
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
func plumbing(f *facts.Facts) ([]Finding, error) {
	if f.Inv.Is("send-pack") {
		if gates := hooks.For(f.Configured().Gates, []string{hooks.PrePush}); len(gates) > 0 && !f.Inv.On("dry-run") {
			return []Finding{{
				What:  "send-pack would push past this repository's pre-push hook",
				Why:   "The hook holds checks that every push from here has to pass.",
				Do:    "Use git push, and fix what the hook reports:",
				Steps: []string{text.Command(append([]string{"git", "push"}, f.Inv.Operands...)...)},
			}}, f.Err()
		}
		return nil, f.Err()
	}
	if !movesOwnBranch(f) || !imitatesCommit(f, f.Commit(bareCommit(f.Inv))) {
		return nil, f.Err()
	}
	gates := hooks.For(f.Configured().Gates, hooks.CommitEvents)
	if len(gates) == 0 {
		return nil, f.Err()
	}
	return []Finding{{
		What:  "this would put the staged work on the branch without this repository's " + hookNames(gates),
		Why:   "The commit was made with plumbing, so no hook has checked it.",
		Do:    "Commit the staged work with the same message, and fix what the hook reports:",
		Steps: []string{gitHere(f, "commit", "-C", bareCommit(f.Inv))},
	}}, f.Err()
}

func movesOwnBranch(f *facts.Facts) bool {
	if f.Inv.Is("update-ref") {
		return slices.Contains([]string{"HEAD", "refs/heads/" + f.Repo().Branch}, f.Inv.Operand(0))
	}
	return true
}

// imitatesCommit reports whether a commit is new, has HEAD as its one parent, and has just what is staged.
// Tools that rewrite history make other commits, and the push checks those.
func imitatesCommit(f *facts.Facts, commit string) bool {
	head := f.Repo().Head
	if commit == "" || !f.Holds("diff-index", "--cached", "--quiet", commit, "--") ||
		head != "" && (f.Peel(head, "commit") == "" || f.Holds("diff-index", "--cached", "--quiet", head, "--")) {
		return false
	}
	if f.Ask("rev-parse", commit+"^@") != head {
		return false
	}
	known := []string{"rev-list", "-1", commit, "--not", "--all", "--reflog"}
	for _, name := range []string{"FETCH_HEAD", "ORIG_HEAD"} {
		if files.Exists(f.Repo().GitDir+"/"+name) && f.Commit(name) != "" {
			known = append(known, name)
		}
	}
	return f.Ask(append(known, "--")...) != ""
}
