// Package hooks works out which of a repository's hooks git would run.
package hooks

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// The events whose hooks can reject.
const (
	PreCommit      = "pre-commit"
	CommitMsg      = "commit-msg"
	PreMergeCommit = "pre-merge-commit"
	PrePush        = "pre-push"
	PreRebase      = "pre-rebase"
	ApplypatchMsg  = "applypatch-msg"
	PreApplypatch  = "pre-applypatch"
)

// Events lists them all.
var Events = []string{PreCommit, CommitMsg, PreMergeCommit, PrePush, PreRebase, ApplypatchMsg, PreApplypatch}

// The gates of each kind of commit.
var (
	CommitEvents = []string{PreCommit, CommitMsg}
	MergeEvents  = []string{PreMergeCommit, CommitMsg}
)

// PathKey is the config key that moves the hooks folder.
const PathKey = "core.hookspath"

// Gate is a hook that can reject.
type Gate struct {
	Event   string
	Name    string // of a hook in config; empty for a file
	Script  string // the file with the checks: the hook, or the user's script behind husky's stub
	Text    string // all that it runs
	Scope   string // of the config that brings it; empty in the default folder
	Manager string
	Runner  string // the manager's file that the hook sources
	Config  string // from the top, the file that asks for it, where the hook is there for every event
	Idle    bool   // it ends before it checks anything
}

// OwnScript reports whether the repository's people wrote the gate, so that it may call any manager.
func (g Gate) OwnScript() bool {
	manager := ManagerNamed(g.Manager)
	return manager == nil || len(manager.Folders) > 0 || manager.Install == ""
}

// Folder is where git looks for hook files.
type Folder struct {
	Path    string
	Setting string // core.hooksPath as written
	Scope   string // of that setting; empty if there is none
	Top     string // where its hooks start
}

// Place is what, besides config, decides where a call's hooks are.
type Place struct {
	Repo *git.Repo
	Dir  string // git's working directory when it looks for a hook
	Home string
	// Ask puts a question to git. It is needed only for unusual config.
	Ask func(args ...string) string
}

// Folder returns the hooks folder under config.
func (p Place) Folder(config git.Config) Folder {
	standard := Folder{Path: p.Repo.CommonDir + "/hooks", Top: p.Dir}
	entry, set := config.Last(PathKey)
	if !set {
		return standard
	}
	path, optional := strings.CutPrefix(entry.Value, ":(optional)")
	if optional && !git.AtLeast(p.Ask("version"), 2, 52) {
		path, optional = entry.Value, false
	}
	path = p.expand(path)
	if optional && !files.Exists(path) {
		return standard
	}
	return Folder{Path: path, Setting: entry.Value, Scope: entry.Scope, Top: p.Dir}
}

func (p Place) expand(path string) string {
	if path == "" {
		return "/" // git appends "/EVENT" to the value
	}
	if below, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join("/", p.Home, below)
	}
	if strings.HasPrefix(path, "~") || strings.HasPrefix(path, "%(prefix)/") {
		path = p.Ask("config", "--type=path", "--default="+path, "--file", os.DevNull, "--get", PathKey)
	}
	if strings.Contains(path, "..") && !filepath.IsAbs(path) {
		if real, err := filepath.EvalSymlinks(p.Dir + "/" + path); err == nil {
			return real
		}
	}
	return files.Resolve(p.Dir, path)
}

// Gates returns the gates that git would run under config.
func (p Place) Gates(config git.Config) []Gate {
	folder := p.Folder(config)
	var gates []Gate
	for _, event := range Events {
		if gate, ok := FileGate(folder, event); ok {
			gates = append(gates, gate)
		}
	}
	return append(gates, p.configGates(config)...)
}

// FileGate returns the gate in a folder for an event.
func FileGate(folder Folder, event string) (Gate, bool) {
	path := filepath.Join(folder.Path, event)
	if !files.Executable(path) {
		return Gate{}, false
	}
	content, _ := read(path)
	gate := Gate{Event: event, Script: path, Text: content, Scope: folder.Scope, Manager: writtenBy(content), Idle: Idle(content)}
	switch {
	case IsStubFolder(folder.Path) && strings.Contains(content, `/h"`):
		content = gate.behindStub(folder)
	case gate.Manager == husky4:
		content = gate.behindConfig(folder)
	case filepath.Base(folder.Path) == ".husky" || SourcesRunner(content):
		gate.besideRunner(folder)
	}
	if strings.HasPrefix(content, "\x7fELF") {
		target, _ := filepath.EvalSymlinks(path)
		gate.Idle = filepath.Base(target) == "true"
	}
	return gate, strings.TrimSpace(content) != ""
}

// configGates reads hook.NAME.event and hook.NAME.command, which git has from 2.54 on.
func (p Place) configGates(config git.Config) []Gate {
	var gates []Gate
	for _, entry := range config {
		name, field := git.Subsection(entry.Key, "hook")
		if field != "event" {
			continue
		}
		// An empty value resets the hook's events.
		gates = slices.DeleteFunc(gates, func(g Gate) bool { return g.Name == name && (entry.Value == "" || g.Event == entry.Value) })
		if slices.Contains(Events, entry.Value) {
			command := config.Get("hook." + name + ".command")
			gates = append(gates, Gate{Event: entry.Value, Name: name, Text: command, Scope: entry.Scope, Manager: writtenBy(command), Idle: Idle(command)})
		}
	}
	return slices.DeleteFunc(gates, func(g Gate) bool {
		return !git.AtLeast(p.Ask("version"), 2, 54) || !config.Bool("hook."+g.Name+".enabled", true) ||
			!config.Bool("hook."+g.Event+".enabled", true) && git.AtLeast(p.Ask("version"), 2, 55)
	})
}

func writtenBy(text string) string {
	for i := range Managers {
		if Managers[i].marked(text) {
			return Managers[i].Name
		}
	}
	return ""
}

// read returns the beginning of a file. One that cannot be read counts as having content.
func read(path string) (string, bool) {
	data, err := files.Read(path, MaxFile, 0)
	if errors.Is(err, fs.ErrPermission) {
		return "unreadable", true
	}
	return string(data), err == nil || errors.Is(err, files.ErrTooLarge)
}

// For returns the gates of some events.
func For(gates []Gate, events []string) []Gate {
	return slices.DeleteFunc(slices.Clone(gates), func(g Gate) bool { return !slices.Contains(events, g.Event) })
}

// Names returns the events of some gates, each once.
func Names(gates []Gate) []string {
	var names []string
	for _, gate := range gates {
		if !slices.Contains(names, gate.Event) {
			names = append(names, gate.Event)
		}
	}
	return names
}

// Lost returns the gates of before that after has neither as they were nor as a copy.
func Lost(before, after []Gate) []Gate {
	return slices.DeleteFunc(slices.Clone(before), func(was Gate) bool {
		return slices.ContainsFunc(after, func(is Gate) bool {
			return is.Event == was.Event && (is.Text == was.Text || is.Script != "" && files.Same(is.Script, was.Script))
		})
	})
}
