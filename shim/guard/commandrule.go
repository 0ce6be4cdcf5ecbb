package guard

import (
	"fmt"
	"slices"
	"strings"

	"gitlatch/config"
	"gitlatch/shim/facts"
)

// commandRules applies the policy's own bans.
func commandRules(f *facts.Facts) []Finding {
	var findings []Finding
	for _, rule := range f.Policy.Commands {
		if flag, banned := Breaks(f, rule); banned {
			findings = append(findings, Advising(rule.Advice, strings.TrimSpace("git "+rule.Subcommand+" "+flag)+" is banned here"))
		}
	}
	return findings
}

// Advising returns a rule's finding. It marks the rule's words as the policy's, not gitlatch's.
func Advising(rule config.Advice, what string) Finding {
	return Finding{
		Rule: rule.ID, Mode: rule.Mode, OwnMode: true, What: what,
		Why: "Why, in this repository's words: " + OneLine(rule.Why),
		Do:  "Instead, in its words: " + OneLine(rule.Instead),
	}
}

// OneLine unwraps a rule's text, and cuts it to a length that can be read.
func OneLine(s string) string {
	return fmt.Sprintf("%.1000s", strings.Join(strings.FieldsFunc(s, func(r rune) bool { return r == ' ' || r == '\n' }), " "))
}

// Breaks reports whether a command rule bans the call, and for which of its flags.
func Breaks(f *facts.Facts, rule config.CommandRule) (flag string, banned bool) {
	name := f.Inv.Name()
	if name == "stash" {
		name = "stash push"
	}
	if rule.Subcommand != f.Inv.Command && rule.Subcommand != name && rule.Subcommand != f.Inv.Command+" "+f.Inv.Operand(0) {
		return "", false
	}
	if len(rule.Flags) == 0 { // a ban on stash is not one on stash list
		return "", !f.Inv.ReadOnly() || f.Inv.AlwaysReadOnly() || rule.Subcommand != f.Inv.Command
	}
	if !f.Inv.HasTable() && f.Inv.Builtin() && !f.Inv.ReadOnly() {
		f.LearnOptions()
	}
	if i := slices.IndexFunc(rule.Flags, f.Inv.HasFlag); i >= 0 {
		return rule.Flags[i], true
	}
	return "", false
}
