package guard

import (
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/sys/text"
)

// Reader is who a prompt speaks to.
type Reader struct {
	Agent    bool
	MayAllow bool     // a person could make an exception for this call
	Drafts   []string // globs of the branches on which hooks may be skipped
}

// Prompt words a refusal: what was found, why it is not allowed, and what to do now.
func Prompt(findings []Finding, event string, reader Reader) string {
	if len(findings) == 0 {
		return ""
	}
	var out strings.Builder
	write := func(indent string, lines ...string) {
		for _, line := range lines {
			if line != "" {
				out.WriteString(indent + text.Escape(line) + "\n")
			}
		}
	}
	var ids []string
	for _, f := range findings {
		if f.Mode == config.Observe {
			write("gitlatch: observed: ", f.What)
		} else {
			write("gitlatch: refused: ", f.What)
		}
		write("    ", f.Details...)
		write("  ", f.Why, f.Do)
		write("      ", f.Steps...)
		write("  ", strings.TrimSpace(f.Else+" "+reader.lastResort(f)))
		if !slices.Contains(ids, f.Rule) {
			ids = append(ids, f.Rule)
		}
	}
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.SkipsHooks }) {
		write("  ", reader.Parking())
	}
	if event != "" {
		ids = append(ids, "event "+event)
	}
	if event != "" && reader.MayAllow && !reader.Agent {
		write("  ", "To make one exception, run `gitlatch allow "+event+"` and then the command again.")
	}
	write("  ", "("+strings.Join(ids, ", ")+")")
	return out.String()
}

func (r Reader) lastResort(f Finding) string {
	switch {
	case f.Repair != "" && r.Agent:
		return "Stop and tell the user: they need to " + f.Repair + "."
	case f.Repair != "":
		return strings.ToUpper(f.Repair[:1]) + f.Repair[1:] + "."
	case f.Stuck != "" && r.Agent:
		return f.Stuck + ", stop and tell the user."
	case f.Resort != "" && r.MayAllow: // it takes the same right as an exception
		return f.Stuck + ", " + f.Resort + "."
	}
	return ""
}

// Parking tells of the draft branches, if there are any.
func (r Reader) Parking() string {
	if len(r.Drafts) == 0 {
		return ""
	}
	return "Work that cannot pass yet may be parked on a draft branch (" + strings.Join(r.Drafts, ", ") + "), where hooks may be skipped."
}

// Retry returns the shell lines that make the call clean in place of the call that was made.
// Where the line does not reveal all words, the call itself is left out.
func Retry(made, clean *argv.Invocation, wordsKnown bool) []string {
	var steps []string
	if names := changedVariables(made.Env, clean.Env); len(names) > 0 {
		steps = append(steps, text.Command(append([]string{"unset"}, names...)...))
	}
	const readable = 4000
	if line := text.Command(append([]string{"git"}, clean.Args...)...); len(line) < readable && wordsKnown {
		steps = append(steps, line)
	}
	return steps
}

// changedVariables names the variables to unset. Numbered config goes as a whole, with its count.
func changedVariables(before, after argv.Env) []string {
	var names []string
	for _, entry := range before {
		name, value, _ := strings.Cut(entry, "=")
		numbered := strings.HasPrefix(name, "GIT_CONFIG_KEY_") || strings.HasPrefix(name, "GIT_CONFIG_VALUE_")
		if now, set := after.Lookup(name); !numbered && (!set || now != value) {
			names = append(names, name)
		}
	}
	return names
}
