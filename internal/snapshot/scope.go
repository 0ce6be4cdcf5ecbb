package snapshot

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// Subcommands that destroy no uncommitted work. add does replace staged content, but with a
// later version of it. A command that is not here is held, whether or not gitlatch knows it.
const harmlessCommands = `add backfill bugreport bundle citool clone commit-graph commit-tree config daemon
	diagnose diff-pairs difftool fast-import fetch fetch-pack for-each-repo format-patch fsck fsck-objects
	fsmonitor--daemon gc gui hash-object hook http-backend imap-send index-pack init init-db instaweb
	interpret-trailers last-modified mailinfo mailsplit maintenance merge-tree mergetool mktag mktree
	multi-pack-index notes pack-objects pack-redundant pack-refs prune prune-packed push receive-pack reflog
	refs remote repack replace replay repo request-pull send-email send-pack stage symbolic-ref tag
	unpack-file unpack-objects update-ref update-server-info whatchanged write-tree`

// Harmless reports whether a call is known to destroy no uncommitted work, stash or branch.
func Harmless(inv *argv.Invocation) bool {
	if inv.ReadOnly() || inv.Invalid && !inv.Doubtful || among(harmlessCommands, inv.Command) {
		return true
	}
	first := inv.Operand(0)
	switch inv.Command {
	case "apply":
		return inv.On("check", "stat", "numstat", "summary") && !inv.On("apply")
	case "branch":
		return inv.On("remotes") || !inv.On("D", "M", "C") && (!inv.On("force") || !inv.On("delete", "move", "copy"))
	case "checkout", "switch": // a new branch at HEAD
		return inv.On("b", "create") && len(inv.Operands) == 0 && !inv.Doubtful &&
			!inv.On("force", "discard-changes", "merge", "conflict", "recurse-submodules", "track", "patch", "pathspec-from-file")
	case "clean", "rm":
		return inv.On("dry-run")
	case "commit":
		return inv.On("dry-run", "all")
	case "lfs":
		return !among("checkout pull migrate dedup", first)
	case "mv":
		return !inv.On("force") || inv.On("dry-run")
	case "reset":
		return inv.On("soft") && !inv.On("hard", "mixed", "merge", "keep")
	case "sparse-checkout":
		return among("check-rules list", first)
	case "stash":
		return among("create store", inv.Verb)
	case "submodule":
		return first == "" || among("absorbgitdirs foreach init set-branch set-url status summary sync", first)
	case "update-index":
		return !slices.ContainsFunc(inv.Options, func(option argv.Option) bool {
			return !among("add again assume-unchanged chmod g ignore-submodules no-assume-unchanged no-skip-worktree q really-refresh refresh skip-worktree stdin z", option.Name)
		})
	case "worktree":
		return !among("remove prune", inv.Verb)
	}
	return strings.HasPrefix(inv.Command, "credential") || strings.HasPrefix(inv.Command, "remote-")
}

func among(list, word string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// scope is how much of a checkout is looked at. Its zero value is right for any call that writes
// files from trees. The rest either saves time, or covers a command that deletes untracked files.
type scope struct {
	indexOnly    bool     // the call writes no file
	editsOnly    bool     // only a hook writes files
	careful      bool     // git stops before it overwrites anything but an ignored file
	merges       bool     // and is careful only if it fast-forwards
	only         []string // the call stays below these paths
	files        []string // paths that the call names, which it may write whether or not they are tracked
	sweeps       sweep
	submodules   bool // the call may enter them
	removes      bool // and take them away
	words        []string
	history      bool // it may check out any commit between HEAD and the words
	fromRoot     bool // or any before them
	runsPrograms bool // which may delete untracked files of their own, and that is not the call's doing
}

// sweep says which untracked files a call may delete or overwrite, wherever they are.
type sweep int

const (
	noSweep sweep = iota
	sweepSubfolders
	sweepAll
)

func (h *Held) scopeOf(call Call) scope {
	inv, config := call.Inv, call.Config
	s := scope{words: h.revisionWords(call), files: h.literalPaths(call, inv.Operands)}
	s.history = inv.Is("rebase", "cherry-pick", "revert", "bisect") || slices.ContainsFunc(s.words, isRange)
	recurses := inv.On("recurse-submodules") || !inv.Off("recurse-submodules") && config.Bool("submodule.recurse", false)
	s.submodules = recurses || !inv.Builtin() || inv.Is("rm", "submodule--helper")
	allLiteral := len(s.files) == len(inv.Operands) && !inv.On("pathspec-from-file")
	switches := !recurses && !inv.Doubtful && !inv.On("force", "discard-changes", "merge", "conflict", "patch", "pathspec-from-file")

	if inv.On("prefix") || inv.Value("strategy") == "subtree" || strings.HasPrefix(inv.Value("strategy-option"), "subtree") {
		s.sweeps = sweepAll // the paths are not those of the tree
	}

	switch inv.Command {
	case "am":
		if inv.On("3way", "continue", "resolved", "skip") || config.Bool("am.threeway", false) { // a patch names no tree
			s.sweeps = sweepAll
		}
	case "apply":
		s.indexOnly = inv.On("cached")
	case "bisect":
		s.runsPrograms = true
	case "checkout":
		s.careful = switches && inv.Separator < 0 && len(inv.Operands) < 2 && len(s.files) == len(inv.Operands) &&
			!slices.ContainsFunc(s.files, func(name string) bool { return files.Exists(h.store.Repo.WorkTree + "/" + name) })
		if inv.Separator == 0 && allLiteral {
			s.only, s.words = s.files, nil
		}
	case "commit":
		s = scope{editsOnly: true}
	case "merge": // a true merge that fails cleans up with reset --hard
		s.merges = !inv.On("ff-only")
		if s.merges && len(s.words) == 1 { // git may make a merge commit for a tag, which so names two objects
			s.words = append(s.words, s.words[0]+"^{commit}")
		}
		s.careful = switches && len(inv.Operands) < 2 && !inv.Off("ff") && !inv.On("abort", "continue", "autostash", "strategy") &&
			config.Bool("merge.ff", true) && !config.Bool("merge.autostash", false) && config.Get("branch."+h.store.Repo.Branch+".mergeoptions") == "" &&
			(inv.Operand(0) != "FETCH_HEAD" || !fetchedSeveral(h.store.Repo))
	case "mv":
		s.words = nil
		if allLiteral && len(s.files) > 1 {
			target := s.files[len(s.files)-1]
			for _, moved := range s.files[:len(s.files)-1] {
				s.files = append(s.files, path.Join(target, path.Base(moved)))
			}
			s.only = s.files
		}
	case "read-tree":
		s.indexOnly = !inv.On("u")
	case "rebase":
		s.fromRoot, s.runsPrograms = inv.On("root"), inv.On("exec", "interactive", "continue", "skip")
	case "reset":
		s.indexOnly = !inv.On("hard", "merge", "keep") && !inv.Doubtful
	case "restore", "rm":
		s.indexOnly = inv.On("staged", "cached") && !inv.On("worktree")
		s.removes = inv.Is("rm")
		if allLiteral && !inv.On("source", "staged") {
			s.only, s.words = s.files, nil
		}
	case "sparse-checkout": // it deletes the ignored files in folders that leave the cone
		s.sweeps = sweepSubfolders
	case "submodule", "submodule--helper":
		s.removes = slices.Contains(inv.Operands, "deinit")
	case "switch":
		s.careful = switches
	case "update-index":
		s.indexOnly = true
	}
	if s.only != nil && inv.Is("mv", "rm") {
		s.only = append(slices.Clone(s.only), ".gitmodules")
	}
	return s
}

// literalPaths returns, from the top, those words that can only mean one path in the work tree.
func (h *Held) literalPaths(call Call, words []string) []string {
	if call.Inv.HasGlobal("--icase-pathspecs") || call.Inv.Env.Get("GIT_ICASE_PATHSPECS") != "" {
		return nil
	}
	var names []string
	for _, word := range words {
		name, inside := files.Within(h.store.Repo.WorkTree, files.Resolve(h.startDir, word))
		if inside && word != "" && word[0] != ':' && !strings.ContainsAny(word, `*?[\`) && !filepath.IsAbs(word) {
			names = append(names, name)
		}
	}
	return names
}

// revisionWords returns what the call may mean as a commit or tree.
func (h *Held) revisionWords(call Call) []string {
	inv := call.Inv
	words := slices.Clone(inv.Operands)
	if inv.Separator >= 0 && inv.Is("checkout", "reset") {
		words = words[:inv.Separator]
	}
	if inv.Is("restore", "rm") {
		words = nil
	}
	if value := inv.Value("source", "onto"); value != "" {
		words = append(words, value)
	}
	first := inv.Operand(0)
	switch {
	case first == "-" && len(words) > 0:
		words[0] = "@{-1}"
	case inv.Is("checkout", "switch") && len(words) == 1: // git guesses a remote's branch
		for _, entry := range call.Config {
			if remote, name := git.Subsection(entry.Key, "remote"); name == "fetch" {
				words = append(words, "refs/remotes/"+remote+"/"+first)
			}
		}
	case inv.Is("revert") && first != "":
		for _, word := range inv.Operands {
			words = append(words, word+"^")
		}
	case inv.Is("stash apply", "stash pop", "stash branch"):
		words = append(words, StashNamed(inv))
	}
	if inv.On("abort") {
		words = append(words, "ORIG_HEAD")
	} else if inv.Is("merge", "rebase") && first == "" {
		words = append(words, "@{upstream}") // last, since git stops reading if there is none
	}
	return words
}

// fetchedSeveral reports whether FETCH_HEAD stands for more than one commit to merge.
func fetchedSeveral(repo *git.Repo) bool {
	fetched, _ := files.Read(repo.GitDir+"/FETCH_HEAD", 1<<16, 0)
	return strings.Count(string(fetched), "\t\t") > 1
}

func isRange(word string) bool { return strings.Contains(word, "..") && !strings.Contains(word, "../") }
