// Package report writes the audit log and its counters as one web page that needs no network.
package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"gitlatch/internal/audit/review/stats"
	"gitlatch/internal/sys/text"
)

var (
	//go:embed page.html
	frame string
	//go:embed page.css
	style string
	//go:embed script/*.js
	scripts embed.FS
)

// scriptOrder puts each file after those whose names it uses as it loads.
var scriptOrder = []string{"dom", "data", "address", "overview", "tables", "chart", "events", "timeline", "main"}

// data is what the page's script reads. It counts the events itself, so that a figure and the
// list behind it cannot differ.
type data struct {
	Options    string       `json:"options"` // that chose the records
	Rules      []string     `json:"rules"`
	Reflogs    int          `json:"reflogs"`
	Damaged    int          `json:"damaged"`
	Unreadable int          `json:"unreadable"`
	Omitted    omitted      `json:"omitted"`
	Outcomes   []stats.Term `json:"outcomes"`
	States     []stats.Term `json:"states"`
	Reasons    []stats.Term `json:"reasons"`

	Runs      []run            `json:"runs"` // those that need a look come first, the worst first
	Texts     []string         `json:"texts"`
	Times     []int64          `json:"times"`
	Events    map[string][]int `json:"events"` // for each column, places in Texts
	RunOf     []int            `json:"runOf"`
	Durations []int64          `json:"durations"` // -1 where there is none

	textPlaces map[string]int
	runPlaces  map[*stats.Run]int
}

type run struct {
	ID      string `json:"id"`
	Agent   string `json:"agent,omitempty"`
	Session string `json:"session,omitempty"`
	Who     string `json:"who"`
	Outside bool   `json:"outside,omitempty"`
}

func (d *data) put(column, value string) {
	place, known := d.textPlaces[value]
	if !known {
		place = len(d.Texts)
		d.textPlaces[value], d.Texts = place, append(d.Texts, value)
	}
	d.Events[column] = append(d.Events[column], place)
}

func (d *data) placeOf(r *stats.Run) int {
	place, known := d.runPlaces[r]
	if !known {
		place = len(d.Runs)
		d.runPlaces[r] = place
		who := strings.Trim(r.User+"@"+r.Host, "@")
		d.Runs = append(d.Runs, run{text.Escape(r.ID), text.Escape(r.Agent), text.Escape(r.Session), text.Escape(who), r.Outside})
	}
	return place
}

// HTML returns the page. options are the words that chose its records.
func (p *Page) HTML(summary *stats.Summary, options string) ([]byte, error) {
	p.trim()
	slices.SortStableFunc(p.rows, func(a, b row) int { return a.time.Compare(b.time) })
	d := data{
		Options: options, Reflogs: summary.Reflogs, Damaged: summary.Damaged, Unreadable: len(summary.Unreadable), Omitted: p.omitted,
		Outcomes: stats.Outcomes, States: stats.CommitStates, Reasons: stats.Reasons,
		Runs: []run{}, Texts: []string{}, Times: []int64{}, Events: map[string][]int{},
		textPlaces: map[string]int{}, runPlaces: map[*stats.Run]int{},
	}
	for _, rule := range summary.Rules {
		d.Rules = append(d.Rules, text.Escape(rule.ID))
	}
	for _, r := range summary.Attention {
		d.placeOf(r)
	}
	for _, r := range p.rows {
		d.Times, d.Durations = append(d.Times, r.time.UnixMilli()), append(d.Durations, r.duration)
		d.RunOf = append(d.RunOf, d.placeOf(r.facts.Run))
		d.put("tags", r.tags())
		for i, column := range columns {
			d.put(column, r.texts[i])
		}
	}
	// Marshal escapes <, > and &, so no text can end the element that holds the data.
	encoded, err := json.Marshal(d)
	script := wholeScript()
	before, after, _ := strings.Cut(strings.NewReplacer("{{style}}", style, "{{script}}", script,
		"{{style hash}}", digest(style), "{{script hash}}", digest(script)).Replace(frame), "{{data}}")
	return slices.Concat([]byte(before), encoded, []byte(after)), err
}

func wholeScript() string {
	whole := []byte("\"use strict\";\n")
	for _, name := range scriptOrder {
		part, _ := scripts.ReadFile("script/" + name + ".js") // embedded
		whole = append(whole, part...)
	}
	return string(whole)
}

// digest lets the page's content security policy run this text and no other.
func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
