// Package report writes the audit log and its counters as one web page that needs no network.
package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"gitlatch/internal/audit"
	"gitlatch/internal/audit/review"
	"gitlatch/internal/audit/review/stats"
	"gitlatch/internal/sys/text"
)

// MaxRows bounds the table of events. The counters and the chart take in every record.
const MaxRows = 200_000

// maxText bounds each text of a row, in bytes.
const maxText = 600

var (
	//go:embed page.html
	frame string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// Page gathers the events for the table.
type Page struct {
	rows    []row
	omitted int
}

type row struct {
	when   time.Time
	id     string
	passed bool
	texts  [len(columns)]string
}

var columns = [...]string{"verdict", "rules", "agent", "session", "who", "repo", "branch", "source", "command", "notes"}

// Add takes in a record.
func (p *Page) Add(r *audit.Record) {
	who := cmp.Or(r.User, fmt.Sprint("uid ", r.UID))
	if r.Host != "" {
		who += "@" + r.Host
	}
	notes := strings.Join(r.Notes, "; ")
	if r.By != "" {
		notes = strings.TrimSuffix("granted by "+r.By+": "+r.Reason, ": ")
	}
	p.rows = append(p.rows, row{r.Time, r.ID, r.Verdict == audit.Pass, [...]string{
		r.Verdict, strings.Join(r.Rules, ", "), r.Agent, r.Session, who, cmp.Or(r.Repo, r.Cwd), r.Branch, r.Source, review.Command(r), notes}})
	if len(p.rows) == MaxRows+MaxRows/2 {
		p.trim()
	}
}

// trim drops the oldest passes, and only then other rows.
func (p *Page) trim() {
	if len(p.rows) <= MaxRows {
		return
	}
	slices.SortFunc(p.rows, func(a, b row) int {
		if a.passed == b.passed {
			return b.when.Compare(a.when)
		} else if a.passed {
			return 1
		}
		return -1
	})
	p.omitted += len(p.rows) - MaxRows
	p.rows = slices.Delete(p.rows, MaxRows, len(p.rows))
}

// data is what the page's script reads. Events are a list for each column, of places in Texts.
type data struct {
	Summary *stats.Summary   `json:"summary"`
	Chart   chart            `json:"chart"`
	Omitted int              `json:"omitted"`
	Texts   []string         `json:"texts"`
	Times   []int64          `json:"times"`
	Events  map[string][]int `json:"events"`
}

// HTML returns the page. The tally must have been summarized.
func (p *Page) HTML(tally *stats.Tally, summary *stats.Summary) ([]byte, error) {
	p.trim()
	slices.SortStableFunc(p.rows, func(a, b row) int { return a.when.Compare(b.when) })
	d := data{Summary: inert(summary), Chart: plot(tally, summary), Omitted: p.omitted, Texts: []string{""}, Times: []int64{}, Events: map[string][]int{}}
	places := map[string]int{"": 0}
	put := func(column, value string) {
		place, known := places[value]
		if !known {
			place = len(d.Texts)
			places[value], d.Texts = place, append(d.Texts, shorten(text.Escape(value)))
		}
		d.Events[column] = append(d.Events[column], place)
	}
	for _, r := range p.rows {
		d.Times = append(d.Times, r.when.UnixMilli())
		put("id", r.id)
		put("outcome", tally.Outcome(r.when, r.id))
		for i, column := range columns {
			put(column, r.texts[i])
		}
	}
	// Marshal escapes <, > and &, so no text can end the element that holds the data.
	encoded, err := json.Marshal(d)
	before, after, _ := strings.Cut(strings.NewReplacer("{{style}}", style, "{{script}}", script,
		"{{style hash}}", digest(style), "{{script hash}}", digest(script)).Replace(frame), "{{data}}")
	return slices.Concat([]byte(before), encoded, []byte(after)), err
}

func shorten(s string) string {
	if len(s) <= maxText {
		return s
	}
	return strings.ToValidUTF8(s[:maxText], "") + "…"
}

// digest lets the page's content security policy run this text and no other.
func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// inert spells out control characters and direction marks, which would reorder text on a page too.
func inert(s *stats.Summary) *stats.Summary {
	for _, rule := range s.Rules {
		rule.ID = text.Escape(rule.ID)
	}
	for _, group := range slices.Concat(s.Agents, s.Repos) {
		group.Name = text.Escape(group.Name)
	}
	for i := 0; s.Coverage != nil && i < len(s.Coverage.Gaps); i++ {
		gap := &s.Coverage.Gaps[i]
		gap.Repo, gap.Subject = text.Escape(gap.Repo), shorten(text.Escape(gap.Subject))
	}
	return s
}

// chart is attempts over time. Start and Step are in milliseconds.
type chart struct {
	Start int64           `json:"start"`
	Step  int64           `json:"step"`
	Bars  []stats.Firings `json:"bars"`
}

func plot(tally *stats.Tally, s *stats.Summary) chart {
	const mostBars = 60
	first, last := s.First.UnixMilli(), s.Last.UnixMilli()
	c := chart{Step: time.Minute.Milliseconds()}
	// 5, 15 and 30 minutes, 1, 3, 6 and 12 hours, a day, a week, and then double.
	for factors := []int64{5, 3, 2, 2, 3, 2, 2, 2, 7}; (last-first)/c.Step >= mostBars; factors = append(factors[1:], 2) {
		c.Step *= factors[0]
	}
	c.Start = first - first%c.Step
	c.Bars = make([]stats.Firings, (last-c.Start)/c.Step+1)
	tally.EachFiring(func(when time.Time, verdict string) { c.Bars[(when.UnixMilli()-c.Start)/c.Step].Add(verdict) })
	return c
}
