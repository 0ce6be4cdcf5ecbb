package coverage

import (
	"slices"
	"strconv"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// The kinds of gap.
const (
	Commit = "commit"
	Switch = "switch"
)

// actions is a set of the words with which git begins a reflog entry.
type actions uint16

const (
	commit actions = 1 << iota
	checkout
	merge
	pull
	rebase
	cherryPick
	revert
	am
	reset
	other // update-ref, a library, or GIT_REFLOG_ACTION
)

var actionNamed = map[string]actions{"commit": commit, "checkout": checkout, "merge": merge, "pull": pull,
	"rebase": rebase, "cherry-pick": cherryPick, "revert": revert, "am": am, "reset": reset}

// written says which entries each subcommand makes. With --continue, some run git commit.
var written = map[string]actions{
	"commit": commit, "checkout": checkout, "switch": checkout, "bisect": checkout, "stash": checkout,
	"merge": merge | commit, "pull": pull, "rebase": rebase, "cherry-pick": cherryPick | commit,
	"revert": revert | commit, "am": am, "reset": reset, "update-ref": other, "symbolic-ref": other,
	"fast-import": other,
}

// entry is one move of HEAD.
type entry struct {
	seconds                int64
	place                  int64 // among the entries of that second
	commit, parent, before string
	subject                string
	covered                bool
}

func (e *entry) action() actions {
	if action, known := actionNamed[e.subject[:strings.IndexAny(e.subject+":", " :")]]; known {
		return action
	}
	return other
}

// kind is "" for a move that makes no commit and stays on its branch.
func (e *entry) kind() string {
	label, rest, _ := strings.Cut(e.subject, ": ")
	switch action := e.action(); {
	case action == checkout:
		if from, to, _ := strings.Cut(strings.TrimPrefix(rest, "moving from "), " to "); from != to {
			return Switch
		}
	case action == commit:
		return Commit
	case action == reset, e.commit == e.before, action == other && e.before == "", label == "push",
		strings.HasPrefix(strings.ToLower(rest), "fast-forward"), strings.HasPrefix(rest, "checkout "),
		strings.HasSuffix(label, "abort)"), strings.HasSuffix(label, "--abort"), strings.HasSuffix(label, "(reset)"):
	default:
		return Commit
	}
	return ""
}

// pause returns for how many seconds the call that made the entry may go on to make the next.
func (e *entry) pause() int64 {
	label, _, _ := strings.Cut(e.subject, ": ")
	switch action := e.action(); {
	case strings.HasSuffix(label, "(finish)"), strings.HasSuffix(label, "(abort)"):
	case action == rebase, action == pull && strings.HasSuffix(label, ")"):
		return int64(Lookback.Seconds())
	case action&(cherryPick|revert|am) != 0:
		return 60
	}
	return 0
}

// workTrees lists the repository's work trees that are still there.
func workTrees(client git.Client, root string) ([]string, error) {
	out, err := client.In(root).Output("worktree", "list", "--porcelain")
	trees := []string{root}
	for line := range strings.Lines(out) {
		tree, isPath := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "worktree ")
		if isPath && !files.Same(tree, root) && files.Exists(tree+"/.git") {
			trees = append(trees, tree)
		}
	}
	return trees, err
}

// reflog returns the moves of a work tree's HEAD, oldest first.
func reflog(client git.Client, tree string) ([]entry, error) {
	// log.showSignature would start a program that the repository's config names.
	out, err := client.In(tree).Output("log", "--walk-reflogs", "--no-show-signature", "--ignore-missing", "--date=unix",
		"--encoding=UTF-8", "--format=%gd%x00%H%x00%P%x00%gs", "HEAD", "--")
	var entries []entry
	before := ""
	for _, line := range slices.Backward(git.Split(out, "\n")) {
		if fields := strings.Split(line, "\x00"); len(fields) == 4 {
			seconds, _ := strconv.ParseInt(strings.Trim(fields[0], "HEAD@{}"), 10, 64)
			parent, _, _ := strings.Cut(fields[2], " ")
			next := entry{seconds: seconds, commit: fields[1], parent: parent, before: before, subject: fields[3]}
			if last := len(entries) - 1; last >= 0 && entries[last].seconds == seconds {
				next.place = entries[last].place + 1
			}
			entries = append(entries, next)
			before = fields[1]
		}
	}
	return entries, err
}
