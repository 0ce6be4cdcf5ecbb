package shim

import (
	"slices"
	"strings"

	"gitlatch/config"
)

// commandRules applies the policy's own bans.
func commandRules(c *Call) []Finding {
	var findings []Finding
	for _, rule := range c.Policy.Commands {
		if flag, banned := c.Breaks(rule); banned {
			findings = append(findings, Finding{
				Rule: rule.ID, Mode: rule.Mode, fixed: true,
				What: strings.TrimSpace("git "+rule.Subcommand+" "+flag) + " is not allowed here",
				Why:  "The policy says why: " + rule.Why,
				Do:   "The policy says what to do instead: " + rule.Instead,
			})
		}
	}
	return findings
}

// Breaks reports whether a command rule bans the call, and for which of its flags.
func (c *Call) Breaks(rule config.CommandRule) (flag string, banned bool) {
	name := c.Inv.Name()
	if name == "stash" {
		name = "stash push"
	}
	if rule.Subcommand != c.Inv.Command && rule.Subcommand != name && rule.Subcommand != c.Inv.Command+" "+c.Inv.Operand(0) {
		return "", false
	}
	if len(rule.Flags) == 0 {
		return "", true
	}
	if !c.Inv.HasTable() && c.Inv.Builtin() && !c.Inv.ReadOnly() {
		c.learnOptions()
	}
	if i := slices.IndexFunc(rule.Flags, c.Inv.HasFlag); i >= 0 {
		return rule.Flags[i], true
	}
	return "", false
}
