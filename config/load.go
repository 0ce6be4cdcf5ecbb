package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"gitlatch/internal/sys/files"
)

// Limits on a policy file, far above real use.
const (
	MaxSize  = 256 << 10
	maxDepth = 16
)

// DropInDir returns the folder whose *.toml files add to the installed policy at path.
func DropInDir(path string) string {
	return filepath.Join(filepath.Dir(path), "policy.d")
}

// LoadInstalled reads the installed policy and then its drop-in files, in name order. A later
// file's value replaces an earlier one's, and lists and rules add up. With no file, the defaults hold.
func LoadInstalled(path string) (*Policy, error) {
	entries, err := os.ReadDir(DropInDir(path))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	paths := []string{path}
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && strings.EqualFold(filepath.Ext(name), ".toml") {
			paths = append(paths, filepath.Join(DropInDir(path), name))
		}
	}
	p := Default()
	for _, name := range paths {
		data, err := files.Read(name, MaxSize, 0)
		switch {
		case name == path && errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case !onlyComments(string(data)):
			if err := p.read(name, data, true); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

// onlyComments spares each git call the parser while the file is as it was installed.
func onlyComments(s string) bool {
	for line := range strings.Lines(s) {
		if line != "\n" && (line[0] != '#' || strings.Contains(line, "\r")) {
			return false
		}
	}
	return true
}

// LoadRepo reads the policy file of a work tree, or returns nil if it has none.
func LoadRepo(workTree string) (*Policy, error) {
	path := filepath.Join(workTree, RepoFile)
	data, err := files.Read(path, MaxSize, syscall.O_NOFOLLOW)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return ParseRepo(path, data)
}

// ParseRepo reads a repository's policy. The result holds only what the file says, and is
// meant for ForRepo. Errors call the file name.
func ParseRepo(name string, data []byte) (*Policy, error) {
	return parse(name, data, false)
}

func parse(name string, data []byte, installed bool) (*Policy, error) {
	p := Default()
	p.name, p.Text = name, string(data)
	if err := p.read(name, data, installed); err != nil {
		return nil, err
	}
	return p, nil
}

// read adds one file's settings to p.
func (p *Policy) read(name string, data []byte, installed bool) error {
	top, err := decode(name, data)
	if err != nil {
		return err
	}
	*p = *p.clone()
	p.texts = append(p.texts, string(data))
	list := func(t *table, key string, into *[]string) {
		setting := fmt.Sprint(t.path[0], ".", key)
		p.extend(setting, into, t.globs(key), name)
		delete(top.file.sources, setting)
	}
	maps.Copy(p.modes, readModes(top))
	branches := top.table("branches")
	read(branches, "pin_main_checkouts", &p.Branches.PinMainCheckouts)
	list(branches, "protected", &p.Branches.Protected)
	for _, t := range top.tables("rule") {
		p.Rules = append(p.Rules, p.readRule(t))
	}
	for _, t := range top.tables("command") {
		p.Commands = append(p.Commands, p.readCommandRule(t))
	}
	if installed {
		list(branches, "drafts", &p.Branches.Drafts)
		list(top.table("hooks"), "skippable", &p.Hooks.Skippable)
		p.readInstalledOnly(top)
	} else {
		top.forbid("mode", "git", "allow", "log", "snapshots", "hooks", "repo")
		branches.forbid("drafts")
	}
	maps.Copy(p.sources, top.file.sources)
	return top.file.finish()
}

func (p *Policy) readInstalledOnly(top *table) {
	var mode string
	if readChoice(top, "mode", &mode, []string{enforce, observe}) {
		p.Observing = mode == observe
	}
	readAbsolutePath(top, "git", &p.Git)
	readChoice(top, "allow", &p.Allow, []string{AllowTerminal, AllowRoot, AllowNever})
	log := top.table("log")
	read(log, "required", &p.Log.Required)
	readAbsolutePath(log, "syslog", &p.Log.Syslog)
	readRetention(log, &p.Log.Retention)
	readRetention(top.table("snapshots"), &p.Snapshots)
	for _, t := range top.tables("repo") {
		p.repos = append(p.repos, readRepoSection(t))
	}
}

func readRepoSection(t *table) repoSection {
	section := repoSection{modes: readModes(t)}
	readAbsolutePath(t, "path", &section.path)
	read(t, "remote", &section.remote)
	checkGlobs(t, "path", section.path)
	checkGlobs(t, "remote", section.remote)
	if section.path != "" {
		section.path = filepath.Clean(section.path)
	} else if section.remote == "" {
		t.fail("", `[[repo]] needs "path" or "remote"`)
	}
	section.source = t.File() + ", [[repo]] " + strings.TrimSpace(section.path+" "+section.remote)
	return section
}

// readModes reads the tables guards and people.guards of t.
func readModes(t *table) map[string]Mode {
	modes := map[string]Mode{}
	from := func(t *table, prefix string) {
		for _, guard := range Guards {
			var mode Mode
			if readChoice(t, guard.ID, &mode, guard.Modes) {
				modes[prefix+guard.ID] = mode
			}
		}
	}
	from(t.table("guards"), forAll)
	from(t.table("people").table("guards"), forPeople)
	return modes
}

func readRetention(t *table, limits *Retention) {
	readCount(t, "max_age_days", &limits.MaxAgeDays, 0)
	readCount(t, "max_size_mb", &limits.MaxSizeMB, 0)
}
