package config

import (
	"slices"
	"strings"
)

// Advice is what commit rules and command rules have in common.
type Advice struct {
	ID       string
	Mode     Mode
	Why      string
	Instead  string
	Match    []string
	NotMatch []string
}

// What a commit rule is on.
const (
	OnLines   = "lines"
	OnMessage = "message"
	OnBranch  = "branch"
)

// Rule is a commit rule. Loading does not compile its patterns.
type Rule struct {
	Advice
	On        string
	Pattern   string
	Unless    string // exempts what it matches; without Pattern, all else fires
	Secret    bool   // what it matches is never printed, and may be in no commit of a push
	Paths     []string
	Exclude   []string
	Needs     []string // a change to one of these files satisfies the rule
	MaxSizeKB int
	Origin    Origin
}

// MatchesText reports whether the rule has a regular expression. If not, it is about whole files.
func (r Rule) MatchesText() bool { return r.Pattern != "" || r.Unless != "" }

// CommandRule bans a subcommand, or with Flags only the calls that carry one of them.
type CommandRule struct {
	Advice
	Subcommand string
	Flags      []string
	Origin     Origin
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
	rule := Rule{Advice: p.readAdvice(t), On: OnLines, Origin: t.Origin}
	readChoice(t, "on", &rule.On, []string{OnLines, OnMessage, OnBranch})
	read(t, "pattern", &rule.Pattern)
	read(t, "unless", &rule.Unless)
	read(t, "secret", &rule.Secret)
	readCount(t, "max_size_kb", &rule.MaxSizeKB, 1)
	rule.Paths = t.globs("paths")
	rule.Exclude = t.globs("exclude")
	rule.Needs = t.globs("needs")

	// A key that would have no effect is a mistake.
	without := func(kind string, keys ...string) {
		for _, key := range keys {
			if t.has(key) {
				t.fail(key, "a rule %s cannot have %q", kind, key)
			}
		}
	}
	switch {
	case rule.On != OnLines && !rule.MatchesText():
		t.fail("on", `a rule on the %s needs "pattern" or "unless"`, rule.On)
	case rule.On != OnLines:
		without("on the "+rule.On, "paths", "exclude", "needs", "max_size_kb")
	case t.has("max_size_kb"):
		without(`with "max_size_kb"`, "pattern", "unless", "needs")
	case !rule.MatchesText() && len(rule.Paths)+len(rule.Needs) == 0:
		t.fail("", `a rule needs "pattern", "unless", "paths", "needs" or "max_size_kb"`)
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
