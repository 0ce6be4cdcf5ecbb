package shim

import (
	"gitlatch/argv"
	"gitlatch/internal/sys/text"
)

func signs(inv *argv.Invocation) bool {
	if inv.Is("tag") {
		return !inv.On("delete")
	}
	return inv.Is("commit", "merge", "pull", "rebase", "am") && runsGate(inv) ||
		inv.Is("cherry-pick", "revert") && !inv.On("abort", "quit") && !inv.Off("commit")
}

// unsigned finds a call that turns off the signing that config asks for.
func unsigned(c *Call) []Finding {
	key, option, made := "commit.gpgsign", "gpg-sign", "commit"
	if c.Inv.Is("tag") {
		key, option, made = "tag.gpgsign", "sign", "tag"
	}
	suspects := c.suspects()
	if c.Inv.On(option, "local-user") || !c.Inv.Off(option) && len(suspects) == 0 {
		return nil
	}
	if stored := c.configWithout(suspects); !stored.Bool(key, false) || !stored.HasRemote() {
		return nil
	}
	culprits := append(c.Inv.Negations(option), blame(suspects, func(taken []argv.Switch) bool {
		return !c.configWithout(taken).Bool(key, false)
	})...)
	if len(culprits) == 0 || !c.makesCommit() {
		return nil
	}
	var findings []Finding
	for _, typed := range []bool{true, false} {
		if switches := typedOrNot(culprits, typed); len(switches) > 0 {
			findings = append(findings, Finding{
				What:     text.List(switchTexts(switches)) + " would leave this " + made + " unsigned",
				Why:      "This repository's config asks for a signature, and others may rely on it.",
				Do:       "Run the command without it:",
				Else:     "If signing fails, stop and tell the user: it may need their key or passphrase.",
				switches: switches, inherited: !typed,
			})
		}
	}
	return findings
}

// makesCommit rules out the calls that only move a branch.
func (c *Call) makesCommit() bool {
	switch {
	case c.Inv.Is("pull") && c.pullRebases():
		return !c.isAncestor(c.Repo().Head, c.pulled())
	case c.Inv.Is("pull", "merge") && !c.Inv.On("continue"):
		return c.mergeCommits()
	}
	return !c.Inv.Is("rebase") || !c.rebaseIsUpToDate()
}
