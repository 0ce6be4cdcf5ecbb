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
		Why:   "It held checks that all work here has to pass, and git would now skip them in silence.",
		Do:    "Restore it, then run the command again:",
		Stuck: "If it was removed on purpose",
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
	if top := v.Repo.Home(); startsElsewhere(f) {
		if gate, ok := hooks.FileGate(hooks.Folder{Path: files.Resolve(top, was.Setting)}, was.Event); ok && !gate.Idle && v.Holds(was) {
			return "git would look for " + was.Setting + " outside the work tree",
				[]string{text.Command("cd", top) + " && unset GIT_DIR GIT_WORK_TREE  # and leave out --git-dir and --work-tree"}
		}
	}
	cause, steps = restoreFile(f, was, v.FolderOf(was))
	if !v.Holds(was) {
		return "core.hooksPath now leads to " + v.Folder.Path, append(restoreSetting(f, was), steps...)
	}
	return cause, steps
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
	if exists && !gate.Idle {
		return "", nil
	}
	content, readable := hooks.WorkTree("/")(hook)
	switch {
	case readable && !hooks.Idle(content) && !files.Executable(hook):
		return "it is not executable", []string{text.Command("chmod", "+x", hook)}
	case exists:
		cause = "it ends before it checks anything"
	default:
		cause = "it is gone or empty"
	}
	source, _ := hooks.WorkTree(f.Repo().WorkTree)(was.Source)
	sourceLost := was.Source != "" && hooks.Idle(source)
	_, tracked := f.HeadFile(was.Source)
	manager := hooks.ManagerNamed(was.Manager)
	switch {
	case sourceLost && tracked && f.Config().Bool("core.sparsecheckout", false) && !files.Exists(filepath.Join(f.Repo().WorkTree, was.Source)):
		steps = []string{gitHere(f, "sparse-checkout", "add", path.Dir(was.Source))}
	case sourceLost && tracked:
		steps = []string{gitHere(f, "checkout", "HEAD", "--", was.Source)}
	case sourceLost && was.Link == "":
		steps = fromCopy(f, was, filepath.Join(f.Repo().WorkTree, was.Source))
	}
	switch {
	case was.Link != "":
		steps = append(steps, text.Command("mkdir", "-p", folder.Path), text.Command("ln", "-sf", was.Link, hook))
	case was.Manager == "husky" && was.Source != "":
		if !sourceLost || !files.Executable(hook) {
			steps = append(steps, atTop(f, manager.Install))
		}
	case len(steps) > 0:
	case manager != nil && len(manager.Configs) > 0 && was.Scope == "":
		steps = []string{atTop(f, manager.InstallCommand(was.Event))}
	default:
		steps = fromCopy(f, was, hook)
	}
	return cause, steps
}

func fromCopy(f *facts.Facts, was latch.Gate, to string) []string {
	var steps []string
	if !files.Exists(filepath.Dir(to)) {
		steps = append(steps, text.Command("mkdir", "-p", filepath.Dir(to)))
	}
	return append(steps, text.Command("install", "-m", "755", latch.CopyPath(f.Unskipped().Repo, was.Event), to))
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
