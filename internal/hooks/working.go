package hooks

import (
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/sys/files"
)

// Present reports whether a manager's program can be found: on PATH, among the project's
// dependencies, or at an absolute path in the text of a hook that it wrote.
func (m *Manager) Present(workTree, path, hook string) bool {
	if m.Program == "" {
		return true
	}
	folders := filepath.SplitList(path)
	for _, own := range ownFolders {
		folders = append(folders, workTree+"/"+own)
	}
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
		return manager != nil && manager.GivesUp != "" && !manager.Present(filepath.Join(d.Repo.WorkTree, filepath.Dir(gate.Config)), path, gate.Text)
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
