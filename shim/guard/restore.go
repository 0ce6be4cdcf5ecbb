package guard

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/hooks/latch"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
)

// restoring words the refusal for latched gates that are gone, with the commands that restore them.
func restoring(f *facts.Facts, gone []latch.Gate) Finding {
	finding := Finding{
		Why:    "It held checks that all work here has to pass, and git would now skip them in silence.",
		Do:     "Restore it, then run the command again:",
		Stuck:  "If it was removed on purpose",
		Resort: "run `gitlatch latch --reset`",
	}
	var gates []hooks.Gate
	var causes []string
	for _, was := range gone {
		cause, steps := restore(f, was)
		gates, causes = append(gates, hooks.Gate{Event: was.Event}), append(causes, cause)
		for _, step := range steps {
			if !slices.Contains(finding.Steps, step) {
				finding.Steps = append(finding.Steps, step)
			}
		}
		if was.Scope == "global" {
			finding.Do = "If HOME or XDG_CONFIG_HOME was changed for this command, run it without that. Otherwise restore the hook:"
		}
	}
	finding.What = fmt.Sprintf("this repository's %s would not run: %s", hookNames(gates), strings.Join(slices.Compact(causes), "; "))
	return finding
}

func restore(f *facts.Facts, was latch.Gate) (cause string, steps []string) {
	v := f.Unskipped()
	if was.Name != "" {
		return "hook." + was.Name + " is turned off or gone", restoreConfigHook(f, was)
	}
	top := v.Repo.Home()
	inMain := hooks.Folder{Path: files.Resolve(top, was.Setting), Top: top}
	gate, exists := hooks.FileGate(inMain, was.Event)
	switch {
	case !v.Holds(was):
		_, steps = restoreFile(f, was, v.FolderOf(was))
		return "core.hooksPath now leads to " + v.Folder.Path, append(restoreSetting(f, was), steps...)
	case !exists || gate.Idle:
	case startsElsewhere(f):
		return "git would look for " + was.Setting + " outside the work tree",
			[]string{text.Command("cd", top) + " && unset GIT_DIR GIT_WORK_TREE  # and leave out --git-dir and --work-tree"}
	case was.Source == "" && was.Scope != "" && !files.Same(inMain.Path, v.Folder.Path): // such as .git/hooks
		return was.Setting + " leads to it only from the main checkout", []string{gitHere(f, "config", "--local", "core.hooksPath", inMain.Path)}
	}
	return restoreFile(f, was, v.Folder)
}

func startsElsewhere(f *facts.Facts) bool {
	return !f.Repo().Inside || f.Inv.HasGlobal("--git-dir") || f.Inv.HasGlobal("--work-tree") ||
		len(f.Inv.Variables("GIT_DIR", "GIT_WORK_TREE")) > 0
}

// restoreSetting removes what overrides the latched core.hooksPath, and sets it if it is gone.
func restoreSetting(f *facts.Facts, was latch.Gate) []string {
	var steps []string
	out := f.Answer(f.Git.For(f.Inv.Without(f.Suspects()...)).Ask("config", "-z", "--show-scope", "--show-origin", "--get-all", hooks.PathKey), 1)
	fields := git.Split(out, "\x00")
	found := false
	for end := len(fields); end >= 3 && !found; end -= 3 {
		origin, value := strings.TrimPrefix(fields[end-2], "file:"), fields[end-1]
		found = was.Scope != "" && value == was.Setting
		if !found {
			steps = append(steps, gitHere(f, "config", "--file", origin, "--fixed-value", "--unset-all", "core.hooksPath", value))
		}
	}
	if !found && was.Scope != "" {
		steps = append(steps, gitHere(f, "config", "--"+was.Scope, "core.hooksPath", was.Setting))
	}
	return slices.Compact(steps)
}

func restoreFile(f *facts.Facts, was latch.Gate, folder hooks.Folder) (cause string, steps []string) {
	hook := filepath.Join(folder.Path, was.Event)
	gate, exists := hooks.FileGate(folder, was.Event)
	content, readable := hooks.WorkTree("/")(hook)
	install, installs := installer(f, was)
	switch {
	case exists && !gate.Idle && (gate.Runner == "" || files.Exists(gate.Runner) || !installs):
		return "", nil
	case exists && !gate.Idle:
		return "", []string{install}
	case readable && !hooks.Idle(content) && !files.Executable(hook):
		return "it is not executable", []string{text.Command("chmod", "+x", hook)}
	case exists:
		cause = "it ends before it checks anything"
	default:
		cause = "it is gone or empty"
	}
	steps = restoreSource(f, was)
	hasGenerated := files.Executable(hook) || files.Exists(folder.Path+"/_") // a stub, or the runner of husky 8
	switch {
	case was.Link != "":
		steps = append(steps, text.Command("mkdir", "-p", folder.Path), text.Command("ln", "-sf", was.Link, hook))
	case installs && (len(steps) == 0 || !hasGenerated):
		steps = append(steps, install)
	case len(steps) == 0:
		steps = fromCopy(f, was, hook)
	}
	return cause, steps
}

// restoreSource brings back a script of the work tree, if that is what was lost.
func restoreSource(f *facts.Facts, was latch.Gate) []string {
	workTree, manager := hooks.WorkTree(f.Repo().WorkTree), hooks.ManagerNamed(was.Manager)
	if manager.IsConfig(was.Source) && manager.AskingConfig(workTree, path.Dir(was.Source), was.Event) == "" {
		return []string{gitHere(f, "stash", "push", "--", was.Source)} // it may hold other changes
	}
	source, _ := workTree(was.Source)
	if was.Source == "" || !hooks.Idle(source) {
		return nil
	}
	file := filepath.Join(f.Repo().WorkTree, was.Source)
	switch _, tracked := f.HeadFile(was.Source); {
	case tracked && f.Config().Bool("core.sparsecheckout", false) && !files.Exists(file):
		return []string{gitHere(f, "sparse-checkout", "add", path.Dir(was.Source))}
	case tracked:
		return []string{gitHere(f, "checkout", "HEAD", "--", was.Source)}
	case was.Link == "":
		return fromCopy(f, was, file)
	}
	return nil
}

// installer returns the manager's command that would put a gate back just where it was latched.
func installer(f *facts.Facts, was latch.Gate) (command string, ok bool) {
	manager := hooks.ManagerOf(was.Manager, was.Setting)
	if manager == nil {
		return "", false
	}
	workTree := f.Repo().WorkTree
	declared := hooks.Declaration{Manager: manager, Path: was.Source, Events: []string{was.Event}, WorkTree: workTree}
	if len(manager.Folders) > 0 {
		declared.Setting = was.Setting
		// A script that needs no runner only mentions the manager.
		script, _ := hooks.WorkTree("/")(latch.CopyPath(f.Unskipped().Repo, was.Event))
		return atTop(f, declared.Install()), hooks.IsStubFolder(was.Setting) || hooks.SourcesRunner(script)
	}
	// For a config in another place, or a program that is not here, the latch's copy serves better.
	configured := manager.IsConfig(was.Source) || manager.Declared(hooks.WorkTree(workTree))
	return atTop(f, declared.Install()), was.Scope == "" && configured && declared.Present(f.Inv.Env.Get("PATH"))
}

func fromCopy(f *facts.Facts, was latch.Gate, to string) []string {
	var steps []string
	if !files.Exists(filepath.Dir(to)) {
		steps = append(steps, text.Command("mkdir", "-p", filepath.Dir(to)))
	}
	from := latch.CopyPath(f.Unskipped().Repo, was.Event)
	if !files.Exists(from) && was.Source != "" { // a new worktree has latched nothing yet
		from = filepath.Join(f.Repo().Home(), was.Source)
	}
	return append(steps, text.Command("install", "-m", "755", from, to))
}

func restoreConfigHook(f *facts.Facts, was latch.Gate) []string {
	config, prefix := f.Unskipped().Config, "hook."+was.Name
	var steps []string
	for _, key := range []string{prefix + ".enabled", "hook." + was.Event + ".enabled"} {
		if !config.Bool(key, true) {
			steps = append(steps, gitHere(f, "config", key, "true"))
		}
	}
	if hooks.Idle(config.Get(prefix + ".command")) {
		steps = append(steps, gitHere(f, "config", prefix+".command", was.Setting))
	}
	if config.Get(prefix+".event") != was.Event {
		steps = append(steps, gitHere(f, "config", "--add", prefix+".event", was.Event))
	}
	return steps
}
