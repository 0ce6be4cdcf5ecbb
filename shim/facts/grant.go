package facts

import (
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/internal/grant"
	"gitlatch/internal/hooks"
)

// GrantDigest names the call as a grant for it has to.
func (f *Facts) GrantDigest() string { return grant.Digest(f.Repo(), f.grantWords()) }

// WaitingGrant returns the grant that a person has given for this call, or nil.
func (f *Facts) WaitingGrant() *grant.Grant {
	allow := f.Source.Policy.Allow
	if waiting := grant.Find(f.Repo(), f.grantWords(), allow); waiting != nil {
		return waiting
	}
	return grant.Find(f.Repo(), f.Identity(), allow) // the first release bound a grant to the words alone
}

// grantWords bind a grant to the kind of caller, and to the switches that it puts before the command.
// Inherited ones are left out, since the runtime hook and the shim inherit different ones.
func (f *Facts) grantWords() []string {
	words := []string{"by a person"}
	if f.ByAgent() {
		words = []string{"by an agent"}
	}
	for _, part := range f.SwitchesInEnv() {
		if f.Typed(part) {
			words = append(words, part.Key+"="+part.Value)
		}
	}
	slices.Sort(words)
	return append(words, f.Identity()...)
}

// SwitchesInEnv returns the variables, and the config in them, that could turn a check off.
func (f *Facts) SwitchesInEnv() []argv.Part {
	switches := slices.DeleteFunc(f.Suspects(), argv.Part.OnCommandLine)
	for _, entry := range f.Inv.Env {
		name, value, _ := strings.Cut(entry, "=")
		if value != "" && hooks.MaySkip(name) {
			switches = append(switches, f.Inv.Variables(name)...)
		}
	}
	return switches
}
