package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/read"
	"gitlatch/internal/audit/review/coverage"
	"gitlatch/internal/sys/text"
)

// firing is a real call that a layer judged.
type firing struct {
	time           time.Time
	event, verdict string
}

// lastFired returns the latest call of the shim, and of the hook for each runtime. Trials do not count.
func (e *exam) lastFired() map[string]firing {
	latest := map[string]firing{}
	reader := read.Reader{Dir: e.Install.LogDir, Here: e.dir}
	_ = reader.Read(func(r *audit.Record, _ []byte) { // only named paths can fail
		layer := r.Source
		if r.Source == audit.SourceHook {
			layer = r.Agent
		}
		if r.Agent != audit.Doctor && r.Time.After(latest[layer].time) {
			latest[layer] = firing{r.Time, r.ID, r.Verdict}
		}
	})
	if len(reader.Problems) > 0 {
		e.note("log", "not all of it can be read: "+reader.Problems[0], "")
	}
	return latest
}

func (e *exam) reportFired(layer string, last firing) {
	name := layer + " last fired"
	if last.time.IsZero() {
		e.note(name, "never, as far as the log goes back", "")
	} else {
		e.dated(OK, name, last.time, fmt.Sprintf("%s (event %s)", last.verdict, last.event), "")
	}
}

func (e *exam) coverage() {
	const (
		days  = 7
		shown = 10
	)
	call := e.here()
	repo := call.Repo()
	if repo == nil {
		e.note("reflog", cmp.Or(call.Err(), errNoRepo).Error(), "")
		return
	}
	gaps, err := coverage.InRepo(call.Git, e.Log(), repo.Root(), time.Now().AddDate(0, 0, -days))
	span := fmt.Sprintf("in %s since the log began, looking back %d days at most", repo.Root(), days)
	switch {
	case err != nil:
		e.note("reflog", "it could not be held against the log: "+err.Error(), "")
	case len(gaps) == 0:
		e.ok("reflog", "no commit or switch missed the shim "+span)
	default:
		e.note("reflog", text.Count(len(gaps), "move")+" of HEAD missed the shim "+span,
			"find the program that made them, and put the shim first on its PATH")
	}
	for _, gap := range gaps[max(0, len(gaps)-shown):] {
		e.dated(Note, gap.Command, gap.Time, fmt.Sprintf("%.12s %s", gap.Commits[0], strings.TrimSpace(gap.Notes[0])), "")
	}
}

var errNoRepo = errors.New("not in a git repository, so there is none to check")
