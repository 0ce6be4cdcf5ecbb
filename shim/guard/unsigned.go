package guard

import (
	"gitlatch/argv"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
)

func signs(inv *argv.Invocation) bool {
	if inv.Is("tag") {
		return !inv.On("delete")
	}
	return inv.Is("commit", "merge", "pull", "rebase", "am") && facts.RunsGate(inv) ||
		inv.Is("cherry-pick", "revert") && !inv.On("abort", "quit") && !inv.Off("commit")
}

// unsigned finds a call that turns off the signing that config asks for.
func unsigned(f *facts.Facts) ([]Finding, error) {
	key, option, made := "commit.gpgsign", "gpg-sign", "commit"
	if f.Inv.Is("tag") {
		key, option, made = "tag.gpgsign", "sign", "tag"
	}
	suspects := f.Suspects()
	if f.Inv.On(option, "local-user") || !f.Inv.Off(option) && len(suspects) == 0 {
		return nil, nil
	}
	configured := f.ConfigWithout(suspects)
	setting, _ := configured.Last(key)
	if !configured.Bool(key, false) || len(configured.RemoteURLs()) == 0 || !f.Binds(setting.Scope) {
		return nil, f.Err()
	}
	culprits := argv.Culprits(suspects, func(taken []argv.Part) bool { return !f.ConfigWithout(taken).Bool(key, false) })
	culprits = append(f.Inv.Negations(option), culprits...)
	if len(culprits) == 0 || !f.MakesCommit() {
		return nil, f.Err()
	}
	var findings []Finding
	for _, there := range []bool{true, false} {
		if parts := onCommandLine(culprits, there); len(parts) > 0 {
			findings = append(findings, Finding{
				What:   text.List(Texts(parts)) + " would leave this " + made + " unsigned",
				Why:    "This repository's config asks for a signature, and others may rely on it.",
				Do:     "Run the command without it:",
				Stuck:  "If signing needs a key or a passphrase that you lack",
				Remove: parts,
			})
		}
	}
	return findings, f.Err()
}
