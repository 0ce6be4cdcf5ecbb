package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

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
	count := func(key string, into *int) {
		var n int64
		if !read(t, key, &n) {
			return
		}
		if *into = int(n); n < 0 || n > 100_000_000 {
			t.fail(key, "%s is %d, want 0 (no limit) to 100000000", key, n)
		}
	}
	count("max_age_days", &limits.MaxAgeDays)
	count("max_size_mb", &limits.MaxSizeMB)
}

func (p *Policy) readAdvice(t *table) Advice {
	advice := Advice{Match: t.strings("match"), NotMatch: t.strings("not_match")}
	t.require("id", "why", "instead")
	read(t, "id", &advice.ID)
	read(t, "why", &advice.Why)
	read(t, "instead", &advice.Instead)
	readChoice(t, "mode", &advice.Mode, []Mode{Refuse, Observe})
	const idChars = "abcdefghijklmnopqrstuvwxyz0123456789-_."
	switch id := advice.ID; {
	case id == "":
	case len(id) > 64 || strings.Trim(strings.ToLower(id), idChars) != "":
		t.fail("id", "id %q must be at most 64 letters, digits, '-', '_' or '.'", id)
	case p.hasID(id):
		t.fail("id", "id %q is already a rule's or a guard's", id)
	}
	return advice
}

func (p *Policy) hasID(id string) bool {
	return slices.ContainsFunc(Guards, func(g Guard) bool { return g.ID == id }) ||
		slices.ContainsFunc(p.Rules, func(r Rule) bool { return r.ID == id }) ||
		slices.ContainsFunc(p.Commands, func(r CommandRule) bool { return r.ID == id })
}

func (p *Policy) readRule(t *table) Rule {
	rule := Rule{Advice: p.readAdvice(t), Paths: t.strings("paths"), Exclude: t.strings("exclude"), Origin: t.Origin}
	read(t, "pattern", &rule.Pattern)
	checkGlobs(t, "paths", rule.Paths...)
	checkGlobs(t, "exclude", rule.Exclude...)
	if rule.Pattern == "" && len(rule.Paths) == 0 {
		t.fail("", "a rule needs a pattern, paths or both")
	}
	return rule
}

func (p *Policy) readCommandRule(t *table) CommandRule {
	rule := CommandRule{Advice: p.readAdvice(t), Flags: t.strings("flags"), Origin: t.Origin}
	t.require("subcommand")
	read(t, "subcommand", &rule.Subcommand)
	for _, flag := range rule.Flags {
		if !strings.HasPrefix(flag, "-") {
			t.fail("flags", "flag %q must begin with a dash", flag)
		}
	}
	return rule
}

// readChoice takes a value's name in any letter case.
func readChoice[T any](t *table, key string, into *T, choices []T) bool {
	var name string
	if !read(t, key, &name) {
		return false
	}
	var names []string
	for _, choice := range choices {
		if names = append(names, fmt.Sprint(choice)); strings.EqualFold(name, fmt.Sprint(choice)) {
			*into = choice
			return true
		}
	}
	t.fail(key, "%s is %q, want one of %q", key, name, names)
	return false
}

func readAbsolutePath(t *table, key string, into *string) {
	if read(t, key, into) && *into != "" && !filepath.IsAbs(*into) {
		t.fail(key, "%s is %q, want an absolute path", key, *into)
	}
}

func checkGlobs(t *table, key string, globs ...string) {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) {
			t.fail(key, "%q is not a valid glob", glob)
		}
	}
}
