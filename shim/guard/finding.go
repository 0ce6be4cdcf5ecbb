package guard

import (
	"fmt"
	"slices"
	"strings"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/hooks"
	"gitlatch/internal/receipt"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
)

// Finding is what a guard or a rule has against a call. Its words never name a way round.
type Finding struct {
	Rule    string
	Mode    config.Mode
	OwnMode bool // Mode is a rule's own, or that of trouble; otherwise the policy sets the guard's
	Inert   bool // it is only for the record, as a switch that skips nothing is
	// SkipsHooks means that if the call runs as it is, it gets past a gate.
	SkipsHooks bool

	What    string
	Details []string
	Why     string
	Do      string
	Steps   []string // shell lines; with Remove or Add, the call so changed is added
	Else    string
	Stuck   string // when an agent should give up, as in "If the hook is broken"
	Resort  string // what a person can do in that case, as in "run `gitlatch latch --reset`"
	Repair  string // what only the user can do, as in "make it writable"
	Logged  string // for the log, if that is not What
	Note    string // said when the call runs all the same

	Remove    []argv.Part // taking these out fixes the call
	Add       []string    // or adding these options
	Inherited bool        // the caller typed none of that

	Unchecked []string          // outgoing commits that had no receipt
	Receipts  []receipt.Receipt // to store, since they have passed now
	Unable    bool              // the hooks could not run on them
	Output    string            // of the hook that did not pass them
}

// Strippable reports whether the call can be changed so that the finding no longer holds.
func (f Finding) Strippable() bool { return len(f.Remove)+len(f.Add) > 0 }

// Stripped returns a call that the findings would not be made about.
func Stripped(inv *argv.Invocation, findings []Finding) *argv.Invocation {
	var parts []argv.Part
	var options []string
	for _, finding := range findings {
		parts, options = append(parts, finding.Remove...), append(options, finding.Add...)
	}
	inv = inv.Without(parts...)
	if len(options) > 0 {
		inv = inv.WithOptions(options...)
	}
	return inv
}

// Trouble is the finding for a fault of gitlatch's surroundings, which only the user can repair.
func Trouble(rule, what string, cause error, repair string) Finding {
	return Finding{Rule: rule, OwnMode: true, What: what, Details: strings.Split(cause.Error(), "\n"), Repair: repair}
}

// Unanswered is the finding for a call about which a fact could not be had.
func Unanswered(rule string, cause error) Finding {
	return Finding{
		Rule: rule, OwnMode: true,
		What:  "gitlatch could not check this call: " + cause.Error(),
		Why:   "A guarded call does not run unchecked.",
		Do:    "Run the command again.",
		Stuck: "If this comes back",
	}
}

// skipping is the finding for parts of a call that take gates away.
func skipping(parts []argv.Part, lost []hooks.Gate) Finding {
	return Finding{
		What:   fmt.Sprintf("%s would skip this repository's %s", text.List(Texts(parts)), hookNames(lost)),
		Why:    "The hook holds checks that all work here has to pass.",
		Do:     "Run the command without it, and fix what the hook reports:",
		Else:   "If the hook is slow, give it more time.",
		Stuck:  "If it is broken",
		Remove: parts,
	}
}

// inert is the finding for parts that would skip a gate if there were one.
func inert(f *facts.Facts, parts []argv.Part) []Finding {
	if len(parts) == 0 {
		return nil
	}
	finding := Finding{Inert: true, What: text.List(Texts(parts)) + " skips no hook here"}
	if parts[0].OnCommandLine() && !f.ThrowAway() {
		finding.Note = finding.What + "; running as typed"
	}
	return []Finding{finding}
}

// Texts spells out the first few of some parts, each once.
func Texts(parts []argv.Part) []string {
	var texts []string
	for _, part := range parts {
		if len(texts) < 20 && !slices.Contains(texts, part.Text) {
			texts = append(texts, part.Text)
		}
	}
	return texts
}

// onCommandLine returns the parts that are there, or with false those that are in the environment.
func onCommandLine(parts []argv.Part, there bool) []argv.Part {
	return slices.DeleteFunc(slices.Clone(parts), func(part argv.Part) bool { return part.OnCommandLine() != there })
}

func hookNames(gates []hooks.Gate) string {
	names := hooks.Names(gates)
	if len(names) > 1 {
		return text.List(names) + " hooks"
	}
	return text.List(names) + " hook"
}

// gitHere returns a git command line for the call's repository, wherever the call was made.
func gitHere(f *facts.Facts, args ...string) string {
	if files.Same(f.CallerDir(), f.Repo().Root()) {
		return text.Command(append([]string{"git"}, args...)...)
	}
	return text.Command(append([]string{"git", "-C", f.Repo().Root()}, args...)...)
}

// atTop returns a shell line that runs command at the top of the work tree.
func atTop(f *facts.Facts, command string) string {
	if files.Same(f.CallerDir(), f.Repo().Root()) {
		return command
	}
	return "(" + text.Command("cd", f.Repo().Root()) + " && " + command + ")"
}
