package hooks

import (
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/sys/files"
)

// Declaration is a file in which a repository asks for hooks.
type Declaration struct {
	Manager *Manager
	Path    string
}

// plainFolder is the convention of a tracked folder of hooks, which no program manages.
var plainFolder = Manager{Name: ".githooks", Configs: []string{".githooks/EVENT"}, Install: "git config core.hooksPath .githooks"}

// Install returns the command that installs the declared hooks.
func (d Declaration) Install() string { return d.Manager.InstallCommand(PreCommit) }

// Uninstalled returns what a tree declares, if none of the gates comes from it. Managers share
// configs and call each other, so one that is installed is enough.
func Uninstalled(tree Tree, gates []Gate) []Declaration {
	var declared []Declaration
	for i := range Managers {
		manager := &Managers[i]
		installed := slices.ContainsFunc(gates, func(gate Gate) bool { return gate.Manager == manager.Name || manager.Runs(gate) })
		if installed && len(manager.Configs) > 0 {
			return nil
		}
	}
	for i := range Managers {
		if path, _ := Managers[i].Config(tree, Events...); path != "" {
			declared = append(declared, Declaration{&Managers[i], path})
		}
	}
	path, script := plainFolder.Config(tree, Events...)
	if path == "" {
		return declared
	}
	// Such a hook may be reached through a link, a copy or a caller, and may itself call a manager.
	if slices.ContainsFunc(gates, func(gate Gate) bool {
		return gate.Event == filepath.Base(path) && gate.Scope != "global" || gate.Text == script
	}) {
		return nil
	}
	return append(declared, Declaration{&plainFolder, path})
}

// Present reports whether a manager's program can be found: on PATH, among the project's
// dependencies, or at an absolute path in the text of a hook that it wrote.
func (m *Manager) Present(workTree, path, hook string) bool {
	if m.Program == "" {
		return true
	}
	folders := append(filepath.SplitList(path), workTree+"/.venv/bin", workTree+"/venv/bin")
	for dir := workTree; dir != filepath.Dir(dir); dir = filepath.Dir(dir) { // as Node.js looks
		folders = append(folders, dir+"/node_modules/.bin")
	}
	if slices.ContainsFunc(folders, func(folder string) bool { return files.Executable(filepath.Join(folder, m.Program)) }) {
		return true
	}
	return slices.ContainsFunc(strings.Fields(hook), func(word string) bool {
		word = strings.Trim(word, `"'`)
		return filepath.IsAbs(word) && strings.HasPrefix(filepath.Base(word), m.Program) && files.Executable(word)
	})
}

// MayGiveUp reports whether a gate may end with success because its manager's program is missing.
func (d Definition) MayGiveUp(path string) bool {
	return slices.ContainsFunc(d.Gates, func(gate Gate) bool {
		manager := ManagerNamed(gate.Manager)
		return manager != nil && manager.GivesUp != "" && !manager.Present(d.Repo.WorkTree, path, gate.Text)
	})
}

// GaveUp returns the manager whose hook says in its output that it found no program to run, or nil.
func GaveUp(output string) *Manager {
	for i := range Managers {
		if Managers[i].GivesUp != "" && strings.Contains(output, Managers[i].GivesUp) {
			return &Managers[i]
		}
	}
	return nil
}

// OffSettings returns the untracked files that can make the gates' managers skip checks.
func (d Definition) OffSettings(configHome string) []string {
	var found []string
	for i := range Managers {
		manager := &Managers[i]
		if !slices.ContainsFunc(d.Gates, func(gate Gate) bool { return gate.Manager == manager.Name || manager.Runs(gate) }) {
			continue
		}
		for _, pattern := range manager.LocalSettings {
			folder := d.Repo.WorkTree
			if below, ok := strings.CutPrefix(pattern, "~/.config/"); ok && configHome != "" {
				folder, pattern = configHome, below
			} else if below, ok := strings.CutPrefix(pattern, "~/"); ok {
				folder, pattern = d.Home, below
			}
			for _, file := range files.Glob(folder, pattern) {
				if content, _ := read(file); CanEndHook(content) {
					found = append(found, file)
				}
			}
		}
	}
	return found
}
