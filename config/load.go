package config

import (
	"errors"
	"fmt"
	"io/fs"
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

// LoadInstalled reads the installed policy. With no file, the defaults hold.
func LoadInstalled(path string) (*Policy, error) {
	data, err := files.Read(path, MaxSize, 0)
	if errors.Is(err, fs.ErrNotExist) || err == nil && onlyComments(string(data)) {
		return Default(), nil
	} else if err != nil {
		return nil, err
	}
	return parse(path, data, true)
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
	top, err := decode(name, data)
	if err != nil {
		return nil, err
	}
	p := Default()
	p.Text, p.sources = string(data), top.file.sources
	p.modes = readModes(top.table("guards"))
	readBranches(top.table("branches"), &p.Branches)
	ids := map[string]bool{}
	for _, t := range top.tables("rule") {
		p.Rules = append(p.Rules, readRule(t, ids))
	}
	for _, t := range top.tables("command") {
		p.Commands = append(p.Commands, readCommandRule(t, ids))
	}
	if installed {
		readInstalledOnly(top, p)
	} else {
		for _, key := range []string{"git", "allow", "log", "snapshots", "repo"} {
			if top.has(key) {
				top.fail(key, "only the installed policy may set %q", key)
			}
		}
	}
	if err := top.file.finish(); err != nil {
		return nil, err
	}
	return p, nil
}

func readInstalledOnly(top *table, p *Policy) {
	readAbsolutePath(top, "git", &p.Git)
	readChoice(top, "allow", &p.Allow, []string{AllowTerminal, AllowRoot, AllowNever})
	log := top.table("log")
	read(log, "required", &p.Log.Required)
	readAbsolutePath(log, "syslog", &p.Log.Syslog)
	readRetention(log, &p.Log.Retention)
	readRetention(top.table("snapshots"), &p.Snapshots)
	for _, t := range top.tables("repo") {
		section := repoSection{modes: readModes(t.table("guards"))}
		t.require("path")
		readAbsolutePath(t, "path", &section.path)
		checkGlobs(t, "path", section.path)
		section.path = filepath.Clean(section.path)
		p.repos = append(p.repos, section)
	}
}

func readModes(t *table) map[string]Mode {
	modes := map[string]Mode{}
	for _, guard := range Guards {
		var mode Mode
		if readChoice(t, guard.ID, &mode, guard.Modes) {
			modes[guard.ID] = mode
		}
	}
	return modes
}

func readBranches(t *table, branches *Branches) {
	read(t, "pin_main_checkouts", &branches.PinMainCheckouts)
	branches.Protected = t.strings("protected")
	checkGlobs(t, "protected", branches.Protected...)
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

func readAdvice(t *table, ids map[string]bool) Advice {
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
	case ids[id] || slices.ContainsFunc(Guards, func(g Guard) bool { return g.ID == id }):
		t.fail("id", "id %q is already a rule's or a guard's", id)
	}
	ids[advice.ID] = true
	return advice
}

func readRule(t *table, ids map[string]bool) Rule {
	rule := Rule{Advice: readAdvice(t, ids), Paths: t.strings("paths"), Exclude: t.strings("exclude"), Origin: t.Origin}
	read(t, "pattern", &rule.Pattern)
	checkGlobs(t, "paths", rule.Paths...)
	checkGlobs(t, "exclude", rule.Exclude...)
	if rule.Pattern == "" && len(rule.Paths) == 0 {
		t.fail("", "a rule needs a pattern, paths or both")
	}
	return rule
}

func readCommandRule(t *table, ids map[string]bool) CommandRule {
	rule := CommandRule{Advice: readAdvice(t, ids), Flags: t.strings("flags"), Origin: t.Origin}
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
