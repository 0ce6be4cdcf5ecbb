// Package config reads the policy: the installed file, which decides, and a repository's
// .gitlatch.toml, which can only tighten it.
package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// RepoFile is the name of a repository's policy, at the top of its work tree.
const RepoFile = ".gitlatch.toml"

// Who may grant an exception.
const (
	AllowTerminal = "terminal"
	AllowRoot     = "root"
	AllowNever    = "never"
)

// Policy is the settings in force.
type Policy struct {
	Git       string // real git; empty means the next one on PATH
	Allow     string
	Log       Log
	Snapshots Retention
	Branches  Branches
	Rules     []Rule
	Commands  []CommandRule

	Text string // the file that it was read from, if it is one file's

	modes   map[string]Mode
	sources map[string]string // setting to the file that set it
	repos   []repoSection
}

// Log is the [log] table.
type Log struct {
	Retention
	Required bool
	Syslog   string // a local socket; empty means no copy
}

// Retention bounds stored data. Zero means no bound.
type Retention struct {
	MaxAgeDays int
	MaxSizeMB  int
}

// Branches is the [branches] table.
type Branches struct {
	PinMainCheckouts bool
	Protected        []string // globs of branches that are never rewound or deleted on a remote
}

// Advice is what commit rules and command rules have in common.
type Advice struct {
	ID       string
	Mode     Mode
	Why      string
	Instead  string
	Match    []string
	NotMatch []string
}

// Rule is a commit rule. Loading does not compile its pattern.
type Rule struct {
	Advice
	Pattern string // empty: the paths may not change at all
	Paths   []string
	Exclude []string
	Origin  Origin
}

// CommandRule bans a subcommand, or with Flags only the calls that carry one of them.
type CommandRule struct {
	Advice
	Subcommand string
	Flags      []string
	Origin     Origin
}

type repoSection struct {
	path  string
	modes map[string]Mode
}

// Default returns the policy that holds when no file says otherwise.
func Default() *Policy {
	return &Policy{
		Allow:     AllowTerminal,
		Log:       Log{Retention: Retention{MaxAgeDays: 90, MaxSizeMB: 1024}},
		Snapshots: Retention{MaxAgeDays: 14, MaxSizeMB: 5120},
	}
}

// Mode returns a guard's mode.
func (p *Policy) Mode(guard string) Mode {
	if mode, ok := p.modes[guard]; ok {
		return mode
	}
	for _, known := range Guards {
		if known.ID == guard {
			return known.Default
		}
	}
	return Refuse
}

// ForRepo returns the installed policy p as it holds in the repository at path: with each
// matching [[repo]] section in turn, and then whatever is stricter in the repository's files.
func (p *Policy) ForRepo(path string, files ...*Policy) *Policy {
	out := p.clone()
	for _, section := range p.repos {
		if !doublestar.MatchUnvalidated(section.path, path) {
			continue
		}
		for guard, mode := range section.modes {
			out.modes[guard] = mode
			out.sources["guards."+guard] = fmt.Sprintf("%s, [[repo]] %s", p.sources["repo"], section.path)
		}
	}
	for _, file := range files {
		out.tighten(file)
	}
	return out
}

// With returns p tightened by one more copy of a repository's file.
func (p *Policy) With(file *Policy) *Policy {
	out := p.clone()
	out.tighten(file)
	return out
}

func (p *Policy) clone() *Policy {
	out := *p
	out.modes, out.sources = map[string]Mode{}, map[string]string{}
	maps.Copy(out.modes, p.modes)
	maps.Copy(out.sources, p.sources)
	return &out
}

func (p *Policy) tighten(file *Policy) {
	adopt := func(key string) { p.sources[key] = file.sources[key] }
	for guard, mode := range file.modes {
		if mode < p.Mode(guard) {
			p.modes[guard] = mode
			adopt("guards." + guard)
		}
	}
	if file.Branches.PinMainCheckouts && !p.Branches.PinMainCheckouts {
		p.Branches.PinMainCheckouts = true
		adopt("branches.pin_main_checkouts")
	}
	if len(file.Branches.Protected) > 0 {
		p.Branches.Protected = union(p.Branches.Protected, file.Branches.Protected, func(g string) any { return g })
		adopt("branches.protected")
	}
	p.Rules = union(p.Rules, file.Rules, func(r Rule) any { r.Origin = Origin{}; return r })
	p.Commands = union(p.Commands, file.Commands, func(r CommandRule) any { r.Origin = Origin{}; return r })
}

// union keeps both versions of a rule that two files state differently.
func union[T any](have, more []T, content func(T) any) []T {
	all := slices.Clone(have)
	for _, item := range more {
		if !slices.ContainsFunc(have, func(had T) bool { return reflect.DeepEqual(content(had), content(item)) }) {
			all = append(all, item)
		}
	}
	return all
}

// Loosened names what a repository's file asks for before a change and not after, where it may be nil.
// Any change to what a rule matches counts, since a pattern's reach cannot be compared.
func Loosened(before, after *Policy) []string {
	after = cmp.Or(after, Default())
	var lost []string
	for _, guard := range Guards {
		if mode, set := before.modes[guard.ID]; set && after.Mode(guard.ID) > mode {
			lost = append(lost, "guards."+guard.ID)
		}
	}
	if before.Branches.PinMainCheckouts && !after.Branches.PinMainCheckouts ||
		slices.ContainsFunc(before.Branches.Protected, func(glob string) bool { return !slices.Contains(after.Branches.Protected, glob) }) {
		lost = append(lost, "branches")
	}
	for _, was := range before.Rules {
		if !slices.ContainsFunc(after.Rules, func(is Rule) bool {
			return is.Mode <= was.Mode && is.Pattern == was.Pattern && slices.Equal(is.Paths, was.Paths) && slices.Equal(is.Exclude, was.Exclude)
		}) {
			lost = append(lost, "rule "+was.ID)
		}
	}
	for _, was := range before.Commands {
		if !slices.ContainsFunc(after.Commands, func(is CommandRule) bool {
			return is.Mode <= was.Mode && is.Subcommand == was.Subcommand && slices.Equal(is.Flags, was.Flags)
		}) {
			lost = append(lost, "rule "+was.ID)
		}
	}
	return lost
}

// Setting is one value in force, written as TOML, and the file that set it.
type Setting struct {
	Key, Value, Source string
}

// Settings lists every setting but the rules.
func (p *Policy) Settings() []Setting {
	var all []Setting
	add := func(key, format string, value any) {
		all = append(all, Setting{key, fmt.Sprintf(format, value), cmp.Or(p.sources[key], "default")})
	}
	add("git", "%q", p.Git)
	add("allow", "%q", p.Allow)
	for _, guard := range Guards {
		add("guards."+guard.ID, "%q", p.Mode(guard.ID))
	}
	add("branches.pin_main_checkouts", "%t", p.Branches.PinMainCheckouts)
	add("branches.protected", "%q", p.Branches.Protected)
	add("log.required", "%t", p.Log.Required)
	add("log.syslog", "%q", p.Log.Syslog)
	add("log.max_age_days", "%d", p.Log.MaxAgeDays)
	add("log.max_size_mb", "%d", p.Log.MaxSizeMB)
	add("snapshots.max_age_days", "%d", p.Snapshots.MaxAgeDays)
	add("snapshots.max_size_mb", "%d", p.Snapshots.MaxSizeMB)
	return all
}

// Overruled lists the guards that a repository's file sets looser than they hold in p.
func (p *Policy) Overruled(file *Policy) []Setting {
	var all []Setting
	for _, guard := range Guards {
		if mode, ok := file.modes[guard.ID]; ok && mode > p.Mode(guard.ID) {
			key := "guards." + guard.ID
			all = append(all, Setting{key, fmt.Sprintf("%q", mode), file.sources[key]})
		}
	}
	return all
}
