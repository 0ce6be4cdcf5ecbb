package guard

import (
	"slices"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
)

func commits(inv *argv.Invocation) bool { return inv.Is("commit") && facts.Commits(inv) }

// checksChanged finds a commit that edits or removes a tracked gate, or its manager's config.
func checksChanged(f *facts.Facts) ([]Finding, error) {
	watched := checkFiles(f)
	if len(watched) == 0 || f.Repo().Head == "" || f.IsCheckpoint() {
		return nil, f.Err()
	}
	// With paths, git commits those from the work tree, and what else is staged only under --include.
	inv, named := f.Inv, len(f.Inv.Operands) > 0
	fromWorkTree := inv.On("all", "patch", "interactive", "pathspec-from-file")
	var changed []string
	for path, state := range statusOf(f, f.Git.With("--no-literal-pathspecs"), topPaths(watched)) {
		staged, edited := state[0] != ' ' && state[0] != 'A', state[1] != ' ' && state[0] != 'A'
		if staged && (!named && !inv.On("only") || inv.On("include")) || edited && fromWorkTree {
			changed = append(changed, path)
		}
	}
	if named {
		for path, state := range statusOf(f, f.Git, inv.Operands) {
			if state[0] != 'A' && slices.Contains(watched, path) {
				changed = append(changed, path)
			}
		}
	}
	merging := files.Exists(f.Repo().GitDir + "/MERGE_HEAD")
	changed = slices.DeleteFunc(changed, func(path string) bool {
		theirs := merging && f.Object("MERGE_HEAD:"+path).ID == f.Object(":0:"+path).ID
		now, _ := hooks.WorkTree(f.Repo().WorkTree)(path)
		if !fromWorkTree && !named {
			now = f.Object(":0:" + path).Content
		}
		return theirs || hooks.SameSettings(path, f.Object(f.Repo().Head+":"+path).Content, now)
	})
	return changingChecks("this commit", changed, "Leave those files as they were, and commit the rest."), f.Err()
}

// checksChangedBy is checksChanged for commits that were made some other way.
func checksChangedBy(f *facts.Facts, commits []string) []Finding {
	watched := checkFiles(f)
	if len(watched) == 0 {
		return nil
	}
	args := append([]string{"diff-tree", "--stdin", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=a", "--"}, topPaths(watched)...)
	var changed []string
	var commit string
	for _, word := range git.Split(f.Answer(f.Git.With("--no-literal-pathspecs").Feed(git.Lines(commits), args...)), "\x00") {
		if git.IsID(word) {
			commit = word
		} else if !hooks.SameSettings(word, f.Object(commit+"^:"+word).Content, f.Object(commit+":"+word).Content) {
			changed = append(changed, word)
		}
	}
	return changingChecks("this push", changed, "Make the commits again with those files as they were: a further commit would not do.")
}

func changingChecks(subject string, paths []string, advice string) []Finding {
	if len(paths) == 0 {
		return nil
	}
	slices.Sort(paths)
	return []Finding{{
		Rule:  config.ChecksChanged,
		What:  subject + " changes what this repository's hooks check, in " + text.List(slices.Compact(paths)),
		Why:   "Here, the checks are changed only with a person's consent.",
		Do:    advice,
		Stuck: "If they have to change",
	}}
}

// checkFiles returns the files, from the top, that decide what the gates check or did when they were latched.
func checkFiles(f *facts.Facts) []string {
	view, tree := f.Configured(), hooks.WorkTree(f.Repo().WorkTree)
	var paths []string
	for _, source := range view.Definition(hooks.Events...).Sources(tree) {
		if !source.Named {
			paths = append(paths, source.Path)
		}
	}
	for _, declared := range f.Uninstalled(tree) {
		paths = append(paths, declared.Manager.ConfigPaths(hooks.Events...)...)
	}
	if latched, err := f.Latch(); err == nil { // missing-hook tells of a damaged latch
		for _, gate := range latched.Gates {
			paths = append(paths, gate.Source)
			if manager := hooks.ManagerNamed(gate.Manager); manager != nil {
				paths = append(paths, manager.ConfigPaths(hooks.Events...)...)
			}
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

func topPaths(paths []string) []string {
	var pathspec []string
	for _, path := range paths {
		pathspec = append(pathspec, ":(top,literal)"+path)
	}
	return pathspec
}

// statusOf returns git status's two letters for each changed path among some.
func statusOf(f *facts.Facts, client git.Client, pathspec []string) map[string]string {
	states := map[string]string{}
	args := append([]string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules", "--"}, pathspec...)
	for _, entry := range git.Split(f.Answer(client.Ask(args...), 128), "\x00") { // a pathspec that git rejects, it rejects in the commit too
		states[entry[len("XY "):]] = entry[:2]
	}
	return states
}
