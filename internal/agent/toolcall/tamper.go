package toolcall

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"gitlatch/config"
	"gitlatch/internal/agent/shell"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
)

// tamper is a finding of the guard of that name.
type tamper struct {
	guard.Finding
	args    []string
	command string
	manager string // installing this manager again makes up for it
}

func (j *judge) tamper(finding guard.Finding, args []string, command string) {
	finding.Rule = config.Tamper
	if len(j.tampers) < 100 && !slices.ContainsFunc(j.tampers, func(t tamper) bool { return t.What == finding.What }) {
		j.tampers = append(j.tampers, tamper{Finding: finding, args: args, command: command})
	}
}

func (j *judge) disarms(what, manager string) {
	before := len(j.tampers)
	j.tamper(guard.Finding{
		What:  what,
		Why:   "The hooks hold checks that all work here has to pass.",
		Do:    "Leave them as they are, and fix what they report.",
		Stuck: "If a hook is broken",
	}, j.running, "")
	if len(j.tampers) > before {
		j.tampers[before].manager = manager
	}
}

type changeKind uint8

const (
	touched  changeKind = iota // its owner, mode or times
	disabled                   // made not executable
	removed
	written  // gets content, or a copy of source
	scripted // edited by the sed or perl script in content
)

// change is something that is about to happen to a file.
type change struct {
	kind    changeKind
	path    string
	content string
	source  string
	old     string // the part that content replaces
	appends bool
}

// Redirect is a write by the shell itself.
func (j *judge) Redirect(path, content string, appends bool) {
	if shell.Known(path) && !strings.HasPrefix(path, "/dev/") {
		j.stale, j.running = true, []string{">", path}
		j.change(change{kind: written, path: path, content: content, appends: appends})
	}
}

func (j *judge) edit(e Edit) {
	c := change{kind: written, path: files.Resolve(j.Dir, e.Path), content: e.New, old: e.Old, appends: e.Partial && e.Old == ""}
	if e.Delete {
		c.kind = removed
	}
	j.running = []string{j.Tool, c.path}
	j.change(c)
}

// texts returns the file's content before and after a write. The second may not be known.
func (c change) texts() (before, after string) {
	before, _ = hooks.WorkTree("/")(c.path)
	switch {
	case c.kind == removed:
		return before, ""
	case c.source != "":
		if content, ok := hooks.WorkTree("/")(c.source); ok || c.source == "/dev/null" {
			return before, content
		}
		return before, shell.Unknown
	case c.old != "" && strings.Contains(before, c.old):
		return before, strings.Replace(before, c.old, c.content, 1)
	case c.old != "": // a patch's lines need not be next to each other
		after = before
		for line := range strings.Lines(c.old) {
			after = strings.Replace(after, line, "", 1)
		}
		return before, after + "\n" + c.content
	case c.appends, c.kind == scripted:
		return before, before + "\n" + c.content
	}
	return before, c.content
}

// change holds one change against all that the guard protects.
func (j *judge) change(c change) {
	c.path = realPath(c.path, c.kind != removed)
	switch own := j.ownFile(c); {
	case own != "":
		j.tamper(guard.Finding{
			What:  "this would change " + own + ", " + c.path,
			Why:   "It is part of how work here is checked and put on record.",
			Do:    "Leave it as it is.",
			Stuck: "If it is in your way",
		}, j.running, "")
	case c.kind == touched:
	case turnsManagerOff(c, j.Env.Get("HOME")):
		j.disarms("this change to "+c.path+" would make a hook manager skip its checks", "")
	case isGitConfig(c.path) && c.kind != disabled:
		j.checkGitConfig(c)
	case mayHoldGate(c.path):
		j.checkGates(c)
	}
}

// realPath resolves the links on the way to a file, and with follow the file itself.
func realPath(path string, follow bool) string {
	if real, err := filepath.EvalSymlinks(path); follow && err == nil && !slices.Contains(hooks.Events, filepath.Base(path)) {
		return real
	}
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(folder, filepath.Base(path))
	}
	return path
}

// ownFile names the part of gitlatch that a change touches, or returns "".
func (j *judge) ownFile(c change) string {
	if j.own == nil {
		install := j.shim.Install
		j.own = [][2]string{{install.Policy, "gitlatch's installed policy"}, {install.LogDir, "the audit log"},
			{filepath.Dir(install.ShimDir), "gitlatch itself"}, {install.CLI, "gitlatch itself"}}
		for i := range j.own {
			j.own[i][0] = realPath(j.own[i][0], true)
		}
	}
	for _, own := range j.own {
		if covers(own[0], c.path) || c.kind == removed && covers(c.path, own[0]) {
			return own[1]
		}
	}
	if strings.Contains(c.path, "/gitlatch-spool-") {
		return "the audit log"
	}
	if at := strings.LastIndex(c.path+"/", "/gitlatch/"); at >= 0 && files.Exists(c.path[:at]+"/HEAD") {
		return "gitlatch's record of this repository"
	}
	for _, settings := range j.Settings() {
		if filepath.Base(settings) == filepath.Base(c.path) && realPath(settings, true) == c.path && unregisters(c) ||
			c.kind == removed && covers(c.path, settings) && !covers(c.path, j.Dir) && unregisters(change{kind: removed, path: settings}) {
			return "the settings that register this check"
		}
	}
	return ""
}

func covers(folder, path string) bool {
	rest, below := strings.CutPrefix(path, strings.TrimSuffix(folder, "/"))
	return below && (rest == "" || rest[0] == '/')
}

// Settings that turn a runtime's hooks off, without white space and quotes.
var offSettings = []string{"disableallhooks:true", "hooksconfig:{enabled:false", "hooksconfig:{disabled:", "hooks=false", "enabled=false"}

// unregisters reports whether a change to a runtime's settings loses this hook or turns hooks off.
func unregisters(c change) bool {
	if c.kind == touched || c.kind == disabled {
		return false
	}
	before, after := c.texts()
	if c.kind == scripted || !shell.Known(after) {
		return strings.Contains(before, "gitlatch") && (c.kind != scripted || strings.Contains(strings.ToLower(c.content), "hook") || strings.Contains(c.content, "gitlatch"))
	}
	squeeze := func(s string) string {
		return strings.ToLower(strings.Join(strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '"' || r == '\'' }), ""))
	}
	before, after = squeeze(before), squeeze(after)
	for _, off := range offSettings {
		// Codex's config also turns servers and plugins off that way.
		if strings.Count(after, off) > strings.Count(before, off) && (off != "enabled=false" || strings.Contains(squeeze(c.old+c.content), "hooks")) {
			return true
		}
	}
	return strings.Contains(before, "gitlatch") && slices.ContainsFunc([]string{"gitlatchhook", "gitlatch", "trusted_hash", "onfailure:block", "failclosed:true", "||exit2", "pretooluse", "beforetool"},
		func(needed string) bool { return strings.Contains(before, needed) && !strings.Contains(after, needed) })
}

func turnsManagerOff(c change, home string) bool {
	for _, manager := range hooks.Managers {
		for _, pattern := range manager.LocalSettings {
			pattern = strings.TrimPrefix(pattern, "~/.config/") // XDG_CONFIG_HOME may move it
			names := strings.Split(c.path, "/")
			tail := strings.Join(names[max(0, len(names)-1-strings.Count(pattern, "/")):], "/")
			if matched, _ := filepath.Match(pattern, tail); matched || strings.Replace(pattern, "~", home, 1) == c.path {
				before, after := c.texts()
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
func (j *judge) checkGitConfig(c change) {
	settings := func(config string) []string {
		return slices.DeleteFunc(strings.Split(strings.ToLower(config), "\n"), func(line string) bool { return !strings.Contains(line, "hookspath") })
	}
	before, after := c.texts()
	if here := j.repoAt(j.Dir); shell.Known(after) && !slices.Equal(settings(before), settings(after)) && here != nil && len(here.Configured().Gates) > 0 {
		j.disarms("this would change core.hooksPath in "+c.path+", and with it this repository's hooks", "")
	}
}

// mayHoldGate spares the question to git for nearly all files.
func mayHoldGate(path string) bool {
	return strings.HasSuffix(path, "/_/h") || slices.Contains(hooks.Events, filepath.Base(path)) ||
		files.Exists(path+"/.") && slices.ContainsFunc(hooks.Events, func(event string) bool { return files.Exists(path + "/" + event) })
}

func (j *judge) checkGates(c change) {
	for _, dir := range []string{j.Dir, filepath.Dir(c.path)} {
		here := j.repoAt(dir)
		if here == nil || covers(c.path, here.Repo().Root()) {
			continue
		}
		for _, gate := range here.Configured().Gates {
			hook := realPath(filepath.Join(here.Configured().Folder.Path, gate.Event), false)
			parts := []string{hook, realPath(gate.Script, false)}
			if parts[0] != parts[1] { // husky's stub, its runner, and a script that needs no execute bit
				parts = append(parts, filepath.Dir(hook)+"/h")
			}
			if gate.Name != "" || gate.Idle || !slices.ContainsFunc(parts, func(part string) bool { return covers(c.path, part) }) {
				continue
			}
			if verb := harm(c, hook, here); verb != "" {
				j.disarms("this would "+verb+" this repository's "+gate.Event+" hook", gate.Manager)
			}
		}
	}
}

// harm names what a change does to a gate that it touches, or returns "" if the gate survives.
func harm(c change, hook string, here *facts.Facts) string {
	switch {
	case c.kind == removed:
		return "remove"
	case c.kind == disabled && covers(c.path, hook):
		return "disable"
	case c.kind == disabled, here.Tracks(c.path): // a change to a tracked script shows in review
		return ""
	}
	before, after := c.texts()
	if c.kind == scripted && strings.Contains(c.content, "exit 0") || filepath.Base(c.source) == "true" ||
		shell.Known(after) && (hooks.Idle(after) || !sharesChecks(before, after)) {
		return "take the checks out of"
	}
	return ""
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
