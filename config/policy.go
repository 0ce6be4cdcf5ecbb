// Package config reads the policy: the installed file, which decides, and a repository's
// .gitlatch.toml, which can only tighten it.
package config

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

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

// The values of the key "mode".
const (
	enforce = "enforce"
	observe = "observe"
)

// Policy is the settings in force.
type Policy struct {
	Observing bool   // nothing is refused or stripped, rules included
	Git       string // real git; empty means the next one on PATH
	Allow     string
	Log       Log
	Snapshots Retention
	Branches  Branches
	Hooks     Hooks
	Rules     []Rule
	Commands  []CommandRule

	Text string // of a repository's file

	name    string            // of a repository's file
	texts   []string          // of every file in force
	modes   map[string]Mode   // by key, as in "people.guards.skip-flag"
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
	Drafts           []string // globs of branches where hooks may be skipped
}

// Hooks is the [hooks] table.
type Hooks struct {
	Skippable []string // ids that SKIP and its kin may name
}

// Default returns the policy that holds when no file says otherwise.
func Default() *Policy {
	return &Policy{
		Allow:     AllowTerminal,
		Log:       Log{Retention: Retention{MaxAgeDays: 90, MaxSizeMB: 1024}},
		Snapshots: Retention{MaxAgeDays: 14, MaxSizeMB: 5120},
	}
}

// IsProtected reports whether a branch, given by its short name, is never rewound or deleted on a remote.
func (p *Policy) IsProtected(branch string) bool {
	return matchesBranch(p.Branches.Protected, branch)
}

// IsDraft reports whether hooks may be skipped on a branch, given by its short name. A protected
// branch is never a draft.
func (p *Policy) IsDraft(branch string) bool {
	return matchesBranch(p.Branches.Drafts, branch) && !p.IsProtected(branch)
}

func matchesBranch(globs []string, branch string) bool {
	return branch != "" && slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(strings.TrimPrefix(glob, "refs/heads/"), branch)
	})
}

// Digest tells one set of policy files from another, in the log. It is no proof against a forger.
func (p *Policy) Digest() string {
	hash := fnv.New64a()
	for _, text := range p.texts {
		fmt.Fprint(hash, text, "\x00")
	}
	return fmt.Sprintf("%016x", hash.Sum64())[:12]
}
