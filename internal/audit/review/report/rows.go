package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/read"
	"gitlatch/internal/audit/review"
	"gitlatch/internal/audit/review/stats"
	"gitlatch/internal/sys/text"
)

// MaxRows bounds the events of a page.
const MaxRows = 200_000

// Page gathers the events.
type Page struct {
	rows    []row
	omitted omitted
}

type omitted struct {
	Plain   int `json:"plain"`
	Counted int `json:"counted"`
}

type row struct {
	time     time.Time
	duration int64
	facts    *stats.Facts
	ownTags  []string
	plain    bool // no figure counts it, but for the numbers of events
	texts    [len(columns)]string
}

var columns = [...]string{"id", "verdict", "rules", "agent", "session", "repo", "tree", "where", "command", "outcome", "notes", "details", "commits"}

// Add takes in a record, as a stats.Tally's Visit.
func (p *Page) Add(r *audit.Record, f *stats.Facts) {
	next := row{time: r.Time, duration: -1, facts: f, ownTags: ownTags(r, f)}
	if r.Exit != nil {
		next.duration = r.DurationMS
	}
	next.plain = r.Verdict == audit.Pass && len(f.Commits) == 0 && !f.Timed && len(r.Pushed) == 0
	var commits []string
	for _, commit := range f.Commits {
		commits = append(commits, commit.State+" "+commit.ID)
	}
	where := slices.DeleteFunc([]string{"via " + r.Source, r.Branch}, func(part string) bool { return part == "" })
	if r.Verdict == audit.Gap {
		where = nil
	}
	next.texts = [...]string{
		lines(r.ID), lines(r.Verdict), lines(strings.Join(r.Rules, ", ")), lines(r.Agent), lines(r.Session), lines(f.Repo),
		lines(strings.TrimPrefix(r.Host+":"+cmp.Or(r.Repo, r.Cwd), ":")), lines(strings.Join(where, " · ")),
		review.Command(r), lines(review.Outcome(r)), lines(notes(r, f)...), lines(details(r)...), lines(commits...),
	}
	p.rows = append(p.rows, next)
	if len(p.rows) == MaxRows+MaxRows/2 {
		p.trim()
	}
}

// lines spells out control characters and direction marks, which would reorder text on a page too.
func lines(texts ...string) string {
	escaped := make([]string, len(texts))
	for i, line := range texts {
		escaped[i] = text.Escape(line)
	}
	return strings.Join(escaped, "\n")
}

func notes(r *audit.Record, f *stats.Facts) []string {
	switch {
	case r.Verdict == audit.Gap: // they stand in place of a command
		return nil
	case r.By != "":
		return []string{strings.TrimSuffix("granted by "+r.By+": "+r.Reason, ": ")}
	case f.Echo:
		return []string{"the shim saw this attempt too, and that event counts"}
	case r.Inherited:
		return append([]string{"inherited, not typed"}, r.Notes...)
	}
	return r.Notes
}

// details are what only the timeline shows.
func details(r *audit.Record) (all []string) {
	add := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				all = append(all, label+" "+value)
			}
		}
	}
	add("git got:", text.Command(r.Ran...))
	add("hooks:", strings.Join(r.Gates, ", "))
	add("commit", r.Commits...)
	add("had no receipt:", r.Unchecked...)
	for _, receipt := range r.Receipts {
		add(review.Receipt(receipt)+":", receipt.Commit)
	}
	add("pushed", r.Pushed...)
	add("snapshot", r.Snapshot)
	add("follows event", r.Parent)
	return all
}

// ownTags are the tags that are known at once. A tag is what a figure counts and a list selects.
func ownTags(r *audit.Record, f *stats.Facts) []string {
	tags := []string{"agent:" + cmp.Or(r.Agent, read.NoAgent), "repo:" + f.Repo}
	switch {
	case r.Verdict == audit.Gap:
		tags = []string{"gap", "repo:" + f.Repo}
	case r.Verdict == audit.Granted && r.Source == audit.SourceCLI:
		tags = append(tags, "grant")
	case f.Timed:
		tags = append(tags, "hooks:"+r.Command)
	}
	return tags
}

func (r *row) tags() string {
	f, tags := r.facts, r.ownTags
	if f.Attempt != "" {
		tags = append(tags, "attempt", "attempt:"+f.Attempt)
	}
	if f.Followed != "" {
		tags = append(tags, "followed:"+f.Followed)
	}
	for _, firing := range f.Fired {
		tags = append(tags, "rule:"+firing.Rule.ID, firing.Verdict+":"+firing.Rule.ID)
		if f.Followed != "" && firing.Verdict == f.Attempt {
			tags = append(tags, f.Followed+":"+firing.Rule.ID)
		}
	}
	for _, mark := range f.Marks {
		tags = append(tags, "reason:"+mark)
	}
	return lines(tags...)
}

// trim drops the oldest plain rows, and only then others.
func (p *Page) trim() {
	excess := len(p.rows) - MaxRows
	p.rows = slices.DeleteFunc(p.rows, func(r row) bool {
		drop := r.plain && excess > 0
		if drop {
			excess--
			p.omitted.Plain++
		}
		return drop
	})
	if excess > 0 {
		p.rows = slices.Delete(p.rows, 0, excess)
		p.omitted.Counted += excess
	}
}
