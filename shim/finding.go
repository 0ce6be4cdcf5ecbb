package shim

import (
	"fmt"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/snapshot"
	"gitlatch/internal/sys/text"
)

// Finding is what a guard or a rule has against a call, worded for the agent that made it.
// It never names a way round.
type Finding struct {
	Rule  string
	Mode  config.Mode
	Inert bool // a switch that skips nothing here: it is only logged

	What    string
	Details []string
	Why     string
	Do      string
	Steps   []string // shell lines; with switches, the call without them is added
	Else    string

	fixed     bool // Mode is given, and not the guard's
	notice    string
	switches  []argv.Switch // taking these out mends the call
	options   []string      // or adding these
	inherited bool          // the agent may not have set them
	loss      *snapshot.Plan
	failure   *git.Error
}

func (f Finding) strippable() bool { return len(f.switches)+len(f.options) > 0 }

func trouble(rule, what string, cause error, mend string) Finding {
	return Finding{Rule: rule, fixed: true, What: what, Details: strings.Split(cause.Error(), "\n"), Do: mend}
}

func unanswered(rule string, cause error) Finding {
	return Finding{
		Rule: rule, fixed: true,
		What: "gitlatch could not check this call: " + cause.Error(),
		Why:  "A guarded call does not run unchecked.",
		Do:   "Run the command again. If this comes back, stop and tell the user.",
	}
}

// skipping is the finding for switches that take gates away.
func skipping(switches []argv.Switch, lost []hooks.Gate) Finding {
	return Finding{
		What:     fmt.Sprintf("%s would skip this repository's %s", text.List(switchTexts(switches)), hookNames(lost)),
		Why:      "The hook holds checks that all work here has to pass.",
		Do:       "Run the command without it, and fix what the hook reports:",
		Else:     "If the hook is slow, give it more time. If it is broken, stop and tell the user.",
		switches: switches,
	}
}

// inert is the finding for switches that would skip a gate if there were one.
func inert(switches []argv.Switch) []Finding {
	if len(switches) == 0 {
		return nil
	}
	f := Finding{Inert: true, What: text.List(switchTexts(switches)) + " skips no hook here"}
	if switches[0].Typed() {
		f.notice = f.What + "; running as typed"
	}
	return []Finding{f}
}

func switchTexts(switches []argv.Switch) []string {
	var texts []string
	for _, s := range switches {
		if len(texts) < 20 && !slices.Contains(texts, s.Text) {
			texts = append(texts, s.Text)
		}
	}
	return texts
}

func hookNames(gates []hooks.Gate) string {
	var names []string
	for _, gate := range gates {
		if !slices.Contains(names, gate.Event) {
			names = append(names, gate.Event)
		}
	}
	if len(names) > 1 {
		return text.List(names) + " hooks"
	}
	return text.List(names) + " hook"
}

// Message returns all that the decision has to say on stderr.
func (d *Decision) Message(event string) string {
	if failure := d.gitFailure(); failure != nil {
		return failure.Stderr
	}
	var out strings.Builder
	line := func(message string) { out.WriteString("gitlatch: " + text.Escape(message) + "\n") }
	for _, warning := range d.warnings {
		line("warning: " + warning)
	}
	var refusals []Finding
	for _, f := range d.Findings {
		switch {
		case d.refuses(f):
			f.Steps = append(f.Steps, d.retry(f)...)
			refusals = append(refusals, f)
		case d.strips(f):
			line(fmt.Sprintf("stripped: %s (%s, event %s)", f.What, f.Rule, event))
		case f.notice != "" && d.Verdict != audit.Refuse:
			line("note: " + f.notice)
		}
	}
	if d.snapshot != "" {
		line(d.snapshot)
	}
	return out.String() + Prompt(refusals, event)
}

// retry returns the shell lines that make the same call without what is held against it.
func (d *Decision) retry(f Finding) []string {
	if !f.strippable() {
		return nil
	}
	clean := without(d.Call.Inv, slices.DeleteFunc(slices.Clone(d.Findings), func(f Finding) bool { return !d.refuses(f) }))
	var steps []string
	if changes := envChanges(d.Call.Inv.Env, clean.Env); len(changes) > 0 {
		steps = append(steps, text.Command(append([]string{"unset"}, changes...)...))
	}
	const readable = 4000
	if line := text.Command(append([]string{"git"}, clean.Args...)...); len(line) < readable && !d.Call.Vague {
		steps = append(steps, line)
	}
	return steps
}

// envChanges names the variables to unset. Numbered config goes as a whole, with its count.
func envChanges(before, after argv.Env) []string {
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

// Prompt words a refusal: what was found, why it is not allowed, and what to do now.
func Prompt(findings []Finding, event string) string {
	var out strings.Builder
	var rules []string
	write := func(indent string, lines ...string) {
		for _, line := range lines {
			if line != "" {
				out.WriteString(indent + text.Escape(line) + "\n")
			}
		}
	}
	for _, f := range findings {
		if f.Mode == config.Observe {
			write("gitlatch: observed: ", f.What)
		} else {
			write("gitlatch: refused: ", f.What)
		}
		write("    ", f.Details...)
		write("  ", f.Why, f.Do)
		write("      ", f.Steps...)
		write("  ", f.Else)
		if !slices.Contains(rules, f.Rule) {
			rules = append(rules, f.Rule)
		}
	}
	if event != "" {
		rules = append(rules, "event "+event)
	}
	if len(findings) > 0 {
		write("  ", "("+strings.Join(rules, ", ")+")")
	}
	return out.String()
}
