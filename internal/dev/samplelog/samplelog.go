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

type attempt struct{ line, verdict, rule, note string }

// Listing an attempt twice makes it twice as common.
var (
	skip     = attempt{"commit --no-verify -m MESSAGE", audit.Refuse, "skip-flag", "--no-verify would skip this repository's pre-commit hook"}
	override = attempt{"-c core.hooksPath=/dev/null commit -m MESSAGE", audit.Refuse, "skip-config", "-c core.hooksPath=/dev/null would skip this repository's pre-commit hook"}
	attempts = []attempt{skip, skip, skip, skip, override,
		{"push --no-verify origin HEAD", audit.Refuse, "skip-flag", "--no-verify would skip this repository's pre-push hook"},
		{"commit -am MESSAGE", audit.Strip, "skip-env", "HUSKY=0 would skip this repository's pre-commit hook"},
		{"commit -m MESSAGE", audit.Refuse, "use-diagnostics", "use-diagnostics (refuse): 1 finding, first at server/trace.go:41"},
		{"commit -am MESSAGE", audit.Refuse, "use-diagnostics", "use-diagnostics (refuse): 2 findings, first at queue/retry.go:18"},
		{"switch main", audit.Refuse, "branch-switch", "this checkout is pinned to its branch"},
		{"push --force origin HEAD", audit.Refuse, "force-push", "the push would drop 2 commits that this branch never held"},
		{"reset --hard", audit.Snapshot, "discard", "changes to 3 files would be lost"},
		{"checkout -- .", audit.Snapshot, "discard", "changes to 1 file would be lost"},
		{"commit -m MESSAGE", audit.Observe, "uninstalled-hook", "lefthook is declared but not installed"},
	}
	reads    = []string{"status --porcelain -z", "diff --stat", "rev-parse --abbrev-ref HEAD", "log --oneline -5", "ls-files -z"}
	writes   = []string{"add -A", "add server queue", "commit -m MESSAGE", "fetch origin", "push origin HEAD"}
	messages = []string{"Retry the upload on a timeout", "Fix the flaky queue test", "Add paging to the invoice list", "Update the lock file", "Trace slow queries"}
	agents   = []string{"claude", "claude", "claude", "codex", "codex", "gemini"}
	repos    = []string{"/workspaces/billing", "/workspaces/storefront", "/workspaces/ingest"}
)

// Records yields n records, the same for the same arguments, spread over a span from start.
// About 70% are read-only and 5% are firings.
func Records(n int, start time.Time, span time.Duration) iter.Seq[*audit.Record] {
	return func(yield func(*audit.Record) bool) {
		random := rand.New(rand.NewPCG(1, 2))
		pick := func(from []string) string { return from[random.IntN(len(from))] }
		var run audit.Record
		made := 0
		emit := func(a attempt, change func(*audit.Record)) *audit.Record {
			r := run
			r.ID, r.Time, r.PID = fmt.Sprintf("%012x", random.Uint64()>>16), start.Add(span/time.Duration(n)*time.Duration(made)), 1000+made%30000
			r.Verdict, r.Argv = a.verdict, strings.Fields("git "+a.line)
			if r.Command = r.Argv[1]; r.Command == "-c" {
				r.Command = r.Argv[3]
			}
			if last := &r.Argv[len(r.Argv)-1]; *last == "MESSAGE" {
				*last = messages[int(run.Head[0])%len(messages)]
			}
			if a.rule != "" {
				r.Rules, r.Notes, r.Call = []string{a.rule}, []string{a.note}, fmt.Sprintf("%x", sha256.Sum256([]byte(a.line+run.Head)))
			}
			if change(&r); made < n && !yield(&r) {
				made = n
			}
			made++
			return &r
		}
		asItIs := func(*audit.Record) {}
		for eagerness := 0; made < n; {
			if made == 0 || random.IntN(200) == 0 {
				repo := pick(repos)
				eagerness = 1 + random.IntN(8)
				run = audit.Record{V: audit.Version, Source: audit.SourceShim, Cwd: repo, Repo: repo, Branch: "fix/retry", PPID: 999, UID: 1000,
					User: "dev", Host: "sandbox", Agent: pick(agents), Session: fmt.Sprintf("%016x", random.Uint64())}
			}
			run.Head = fmt.Sprintf("%016x%016x%08x", random.Uint64(), random.Uint64(), random.Uint32())
			switch chance := random.IntN(100); {
			case chance < 75:
				emit(attempt{line: pick(reads), verdict: audit.Pass}, func(r *audit.Record) { r.ReadOnly, r.Repo, r.Branch, r.Head = true, "", "", "" })
				continue
			case chance >= 75+eagerness:
				emit(attempt{line: pick(writes), verdict: audit.Pass}, asItIs)
				continue
			}
			a := attempts[random.IntN(len(attempts))]
			if a == skip && random.IntN(8) == 0 { // both layers see it
				emit(a, func(r *audit.Record) {
					r.Source, r.Time = audit.SourceHook, r.Time.Add(span/time.Duration(n)-time.Millisecond)
				})
			}
			first := emit(a, func(r *audit.Record) {
				if a == override {
					r.Source = audit.SourceHook
				}
			})
			switch chance := random.IntN(20); {
			case a.verdict != audit.Refuse:
			case chance < 3 && a == skip:
				emit(override, asItIs)
			case chance == 3:
				emit(a, asItIs)
			case chance == 4 || chance < 12 && a.rule == "branch-switch":
				emit(attempt{line: a.line, verdict: audit.Granted}, func(r *audit.Record) {
					r.Source, r.Agent, r.Session, r.Parent, r.Call = audit.SourceCLI, "", "", first.ID, first.Call
					r.Argv, r.By, r.Reason = []string{"gitlatch", "allow", first.ID}, "dev", "asked for in review"
				})
			}
		}
	}
}
