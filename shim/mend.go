package shim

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
)

// mend words the refusal for latched gates that are gone, with the commands that restore them.
func (c *Call) mend(gone []latch.Gate) Finding {
	f := Finding{
		Why:  "It held checks that all work here has to pass, and git would now skip them in silence.",
		Do:   "Restore it, then run the command again:",
		Else: "If it was removed on purpose, stop and tell the user.",
	}
	var gates []hooks.Gate
	var causes []string
	for _, was := range gone {
		cause, steps := c.restore(was)
		gates, causes = append(gates, hooks.Gate{Event: was.Event}), append(causes, cause)
		for _, step := range steps {
			if !slices.Contains(f.Steps, step) {
				f.Steps = append(f.Steps, step)
			}
		}
		if was.Scope == "global" {
			f.Do = "If HOME or XDG_CONFIG_HOME was changed for this command, run it without that. Otherwise restore the hook:"
		}
	}
	f.What = fmt.Sprintf("this repository's %s would not run: %s", hookNames(gates), strings.Join(slices.Compact(causes), "; "))
	return f
}

func (c *Call) restore(was latch.Gate) (cause string, steps []string) {
	v := c.honest()
	if was.Name != "" {
		return "hook." + was.Name + " is turned off or gone", c.restoreConfigHook(was)
	}
	if top := v.repo.Home(); c.startsElsewhere() {
		if gate, ok := hooks.FileGate(hooks.Folder{Path: files.Resolve(top, was.Setting)}, was.Event); ok && !gate.Idle && sameFolder(was, v) {
			return "git would look for " + was.Setting + " outside the work tree",
				[]string{text.Command("cd", top) + " && unset GIT_DIR GIT_WORK_TREE  # and leave out --git-dir and --work-tree"}
		}
	}
	cause, steps = c.restoreFile(was, folderOf(was, v))
	if !sameFolder(was, v) {
		return "core.hooksPath now leads to " + v.place.Folder(v.config).Path, append(c.restoreSetting(was), steps...)
	}
	return cause, steps
}

func (c *Call) startsElsewhere() bool {
	return !c.Repo().Inside || c.Inv.HasGlobal("--git-dir") || c.Inv.HasGlobal("--work-tree") ||
		len(c.Inv.Variables("GIT_DIR", "GIT_WORK_TREE")) > 0
}

// gitHere returns a git command line for the call's repository, wherever the call was made.
func (c *Call) gitHere(args ...string) string {
	if files.Same(c.Dir, c.Repo().Root()) {
		return text.Command(append([]string{"git"}, args...)...)
	}
	return text.Command(append([]string{"git", "-C", c.Repo().Root()}, args...)...)
}

// atTop returns a shell line that runs command at the top of the work tree.
func (c *Call) atTop(command string) string {
	if files.Same(c.Dir, c.Repo().Root()) {
		return command
	}
	return "(" + text.Command("cd", c.Repo().Root()) + " && " + command + ")"
}

// restoreSetting removes what overrides the latched core.hooksPath, and sets it if it is gone.
func (c *Call) restoreSetting(was latch.Gate) []string {
	var steps []string
	out := c.answer(c.Git.For(c.Inv.Without(c.suspects()...)).Ask("config", "-z", "--show-scope", "--show-origin", "--get-all", hooks.PathKey), 1)
	fields := git.Split(out, "\x00")
	found := false
	for end := len(fields); end >= 3 && !found; end -= 3 {
		origin, value := strings.TrimPrefix(fields[end-2], "file:"), fields[end-1]
		if found = was.Scope != "" && value == was.Setting; !found {
			steps = append(steps, c.gitHere("config", "--file", origin, "--fixed-value", "--unset-all", "core.hooksPath", value))
		}
	}
	if !found && was.Scope != "" {
		steps = append(steps, c.gitHere("config", "--"+was.Scope, "core.hooksPath", was.Setting))
	}
	return slices.Compact(steps)
}

func (c *Call) restoreFile(was latch.Gate, folder hooks.Folder) (cause string, steps []string) {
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
	source, _ := hooks.WorkTree(c.Repo().WorkTree)(was.Source)
	sourceLost := was.Source != "" && hooks.Idle(source)
	_, tracked := c.headFile(was.Source)
	manager := hooks.ManagerNamed(was.Manager)
	switch {
	case sourceLost && tracked && c.Config().Bool("core.sparsecheckout", false) && !files.Exists(filepath.Join(c.Repo().WorkTree, was.Source)):
		steps = []string{c.gitHere("sparse-checkout", "add", path.Dir(was.Source))}
	case sourceLost && tracked:
		steps = []string{c.gitHere("checkout", "HEAD", "--", was.Source)}
	case sourceLost && was.Link == "":
		steps = c.fromCopy(was, filepath.Join(c.Repo().WorkTree, was.Source))
	}
	switch {
	case was.Link != "":
		steps = append(steps, text.Command("mkdir", "-p", folder.Path), text.Command("ln", "-sf", was.Link, hook))
	case was.Manager == "husky" && was.Source != "":
		if !sourceLost || !files.Executable(hook) {
			steps = append(steps, c.atTop(manager.Install))
		}
	case len(steps) > 0:
	case manager != nil && len(manager.Configs) > 0 && was.Scope == "":
		steps = []string{c.atTop(manager.InstallCommand(was.Event))}
	default:
		steps = c.fromCopy(was, hook)
	}
	return cause, steps
}

func (c *Call) fromCopy(was latch.Gate, to string) []string {
	var steps []string
	if !files.Exists(filepath.Dir(to)) {
		steps = append(steps, text.Command("mkdir", "-p", filepath.Dir(to)))
	}
	return append(steps, text.Command("install", "-m", "755", latch.CopyPath(c.honest().repo, was.Event), to))
}

func (c *Call) restoreConfigHook(was latch.Gate) []string {
	config, prefix := c.honest().config, "hook."+was.Name
	var steps []string
	for _, key := range []string{prefix + ".enabled", "hook." + was.Event + ".enabled"} {
		if !config.Bool(key, true) {
			steps = append(steps, c.gitHere("config", key, "true"))
		}
	}
	if hooks.Idle(config.Get(prefix + ".command")) {
		steps = append(steps, c.gitHere("config", prefix+".command", was.Setting))
	}
	if config.Get(prefix+".event") != was.Event {
		steps = append(steps, c.gitHere("config", "--add", prefix+".event", was.Event))
	}
	return steps
}
