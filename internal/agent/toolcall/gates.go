package toolcall

import (
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/agent/shell"
	"gitlatch/internal/hooks"
	"gitlatch/internal/hooks/latch"
	"gitlatch/internal/sys/files"
	"gitlatch/shim/facts"
)

func (j *judge) turnsManagerOff(c fileChange) bool {
	for _, manager := range hooks.Managers {
		for _, pattern := range manager.LocalSettings {
			pattern = strings.TrimPrefix(pattern, "~/.config/") // XDG_CONFIG_HOME may move it
			names := strings.Split(c.path, "/")
			tail := strings.Join(names[max(0, len(names)-1-strings.Count(pattern, "/")):], "/")
			if matched, _ := filepath.Match(pattern, tail); matched || strings.Replace(pattern, "~", j.Env.Get("HOME"), 1) == c.path {
				before, after := j.texts(c)
				return c.kind != disabled && hooks.CanEndHook(after) && (!hooks.CanEndHook(before) || hooks.CanEndHook(c.content))
			}
		}
	}
	return false
}

func isGitConfig(path string) bool {
	return slices.ContainsFunc([]string{".git/config", "/git/config", "/.gitconfig", "/etc/gitconfig", "/config.worktree"},
		func(end string) bool { return strings.HasSuffix(path, end) })
}

// checkGitConfig keeps the hooks path for git config, where the shim sees it change.
func (j *judge) checkGitConfig(c fileChange) {
	settings := func(config string) []string {
		return slices.DeleteFunc(strings.Split(strings.ToLower(config), "\n"), func(line string) bool { return !strings.Contains(line, "hookspath") })
	}
	before, after := j.texts(c)
	if shell.Known(after) && !slices.Equal(settings(before), settings(after)) && hasGates(j.repoAt(j.Dir)) {
		j.disarms("this would change core.hooksPath in "+c.path+", and with it this repository's hooks", "")
	}
}

func hasGates(here *facts.Facts) bool { return here != nil && len(here.Configured().Gates) > 0 }

// checkGitFolder keeps a project from starting afresh, without its hooks, pin and saved work.
// A fresh clone of a template has none of those, and may.
func (j *judge) checkGitFolder(path string) {
	here := j.repoAt(filepath.Dir(path))
	if here == nil || !files.Exists(path) || here.ThrowAway() {
		return
	}
	isOwn := func(scope string) bool { return scope != "global" && scope != "system" }
	pinned, _ := latch.Pinned(here.Repo())
	switch {
	case slices.ContainsFunc(here.Configured().Gates, func(g hooks.Gate) bool { return isOwn(g.Scope) }),
		slices.ContainsFunc(latched(here), func(g latch.Gate) bool { return isOwn(g.Scope) }):
		j.disarms("this would take "+path+" away, and with it this repository's hooks", "")
	case pinned != "", files.Exists(here.Repo().StateDir() + "/snapshots"):
		j.change(fileChange{kind: removed, path: here.Repo().StateDir()})
	}
}

// latched leaves a damaged latch to the shim.
func latched(here *facts.Facts) []latch.Gate {
	gates, _, _ := latch.Read(here.Repo())
	return gates
}

// mayHoldGate spares the question to git for nearly all files.
func mayHoldGate(path string) bool {
	return strings.HasSuffix(path, "/_/h") || strings.HasSuffix(path, "/husky.sh") || slices.Contains(hooks.Events, filepath.Base(path)) ||
		files.Exists(path+"/.") && slices.ContainsFunc(hooks.Events, func(event string) bool { return files.Exists(path + "/" + event) })
}

func (j *judge) checkGates(c fileChange) {
	for _, dir := range []string{j.Dir, filepath.Dir(c.path)} {
		here := j.repoAt(dir)
		if here == nil || covers(c.path, here.Repo().Root()) {
			continue
		}
		for _, gate := range here.Configured().Gates {
			hook := realPath(filepath.Join(here.Configured().Folder.Path, gate.Event), false)
			parts := []string{hook, realPath(gate.Script, false)}
			if gate.Runner != "" {
				parts = append(parts, realPath(gate.Runner, false))
			}
			if gate.Name != "" || gate.Idle || !slices.ContainsFunc(parts, func(part string) bool { return covers(c.path, part) }) {
				continue
			}
			if verb := j.harm(c, gate, hook, here); verb != "" {
				j.disarms("this would "+verb+" this repository's "+gate.Event+" hook", gate.Manager)
			}
		}
	}
}

// harm names what a change does to a gate that it touches, or returns "" if the gate survives.
func (j *judge) harm(c fileChange, gate hooks.Gate, hook string, here *facts.Facts) string {
	before, after := j.texts(c)
	placeholder := gate.Runner != "" && isPlaceholder(before)
	switch {
	case placeholder && !here.Tracks(c.path) && !slices.ContainsFunc(latched(here), func(g latch.Gate) bool { return g.Event == gate.Event }):
		return "" // it has never run
	case c.kind == removed:
		return "remove"
	case c.kind == disabled && covers(c.path, hook):
		return "disable"
	case c.kind == disabled, here.Tracks(c.path): // a change to a tracked script shows in review
		return ""
	}
	if c.kind == scripted && strings.Contains(c.content, "exit 0") || filepath.Base(c.source) == "true" ||
		shell.Known(after) && (hooks.Idle(after) || !placeholder && !sharesChecks(before, after)) {
		return "take the checks out of"
	}
	return ""
}

// isPlaceholder recognises what husky init writes for its user to replace.
func isPlaceholder(script string) bool {
	return slices.Contains([]string{"npm test\n", "pnpm test\n", "yarn test\n", "bun test\n"}, script)
}

// sharesChecks tells a hook that was edited or regenerated from one that was swapped.
func sharesChecks(before, after string) bool {
	for line := range strings.Lines(before) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for word := range strings.FieldsSeq(line) {
			if len(word) >= 3 && !slices.Contains([]string{"exec", "exit", "echo", "set", "then"}, word) && strings.Contains(after, word) {
				return true
			}
		}
	}
	return false
}
