// Package samplelog makes up a log of agents at work, for tests, benchmarks and the screenshot.
package samplelog

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"math/rand/v2"
	"strings"
	"time"

	"gitlatch/internal/audit"
)

// Listing an item twice makes it twice as common.
var (
	reads    = []string{"status --porcelain -z", "diff --stat", "rev-parse --abbrev-ref HEAD", "log --oneline -5", "ls-files -z"}
	writes   = []string{"add -A", "add server queue", "fetch origin"}
	messages = []string{"Retry the upload on a timeout", "Fix the flaky queue test", "Add paging to the invoice list", "Update the lock file", "Trace slow queries"}
	agents   = []string{"claude", "claude", "claude", "codex", "codex", "gemini"}
	projects = []project{{"shop/billing", 41_000}, {"shop/app", 6_000}, {"data/app", 900}}
)

type project struct {
	name   string
	hookMS int // what its hooks usually take
}

// writer plays one run after another.
type writer struct {
	*rand.Rand
	yield func(*audit.Record) bool
	left  int
	now   time.Time
	step  time.Duration

	run     audit.Record // what all the run's records have
	project project
	message string
}

// Records yields n records, the same for the same arguments, spread over a span from start.
// About 70% are read-only and 4% are attempts.
func Records(n int, start time.Time, span time.Duration) iter.Seq[*audit.Record] {
	return func(yield func(*audit.Record) bool) {
		w := writer{Rand: rand.New(rand.NewPCG(1, 2)), yield: yield, left: n, now: start, step: span / time.Duration(n)}
		for w.left > 0 {
			w.playRun()
		}
	}
}

func (w *writer) pick(from []string) string { return from[w.IntN(len(from))] }

func (w *writer) oneIn(n int) bool { return w.IntN(n) == 0 }

func (w *writer) commitID() string {
	return fmt.Sprintf("%016x%016x%08x", w.Uint64(), w.Uint64(), w.Uint32())
}

// record returns the run's next record. A rule comes with what it found.
func (w *writer) record(line, verdict string, ruleAndNote ...string) *audit.Record {
	const alphabet = "0123456789abcdefghjkmnpqrstvwxyz"
	r, id := w.run, make([]byte, 12)
	for i := range id {
		id[i] = alphabet[w.IntN(len(alphabet))]
	}
	r.ID, r.Time, r.PID, r.Verdict = string(id), w.now, 1000+w.left%30000, verdict
	r.Argv = strings.Fields("git " + line)
	r.Command = r.Argv[1]
	if r.Command == "-c" {
		r.Command = r.Argv[3]
	}
	if r.Command == "commit" {
		r.Argv = append(r.Argv, w.message)
	}
	if r.Command != "commit" && r.Command != "push" {
		r.Remote = ""
	}
	if len(ruleAndNote) > 0 {
		r.Rules, r.Notes = ruleAndNote[:1], ruleAndNote[1:]
		r.Call = fmt.Sprintf("%x", sha256.Sum256([]byte(line+r.Head)))
	}
	return &r
}

func (w *writer) emit(r *audit.Record) *audit.Record {
	if w.left > 0 && !w.yield(r) {
		w.left = 0
	}
	w.left--
	w.now = w.now.Add(w.step)
	return r
}

// await emits an attempt, and returns its outcome for the caller to fill in and emit.
func (w *writer) await(attempt *audit.Record, exit int, gates ...string) *audit.Record {
	attempt.Awaited, attempt.Gates = true, gates
	w.emit(attempt)
	outcome := w.record(attempt.Command, audit.Outcome)
	outcome.Argv, outcome.Parent, outcome.Head = outcome.Argv[:2], attempt.ID, ""
	outcome.Exit, outcome.DurationMS = &exit, int64(10+len(gates)*(w.project.hookMS/2+w.IntN(w.project.hookMS)))
	return outcome
}
