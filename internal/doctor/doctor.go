// Package doctor proves by live trials that each layer of an installation stops what it should.
package doctor

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"gitlatch/argv"
	"gitlatch/shim"
	"gitlatch/shim/facts"
)

// How a check came out. Only Fail makes an installation unhealthy.
const (
	OK   = "ok"
	Note = "note"
	Fail = "fail"
)

// Check is one thing that was looked at.
type Check struct {
	Section string `json:"section"`
	Name    string `json:"name"`
	Status  string `json:"status"`
	Detail  string `json:"detail"`
	Fix     string `json:"mend,omitempty"`
	// Time is when a layer last fired, or when a commit missed the shim.
	Time time.Time `json:"time,omitzero"`
}

// Report is every check, in order.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

type section struct {
	name string
	run  func(*exam)
}

var sections = []section{
	{"install", (*exam).install},
	{"shim", (*exam).bypasses},
	{"hooks", (*exam).hooks},
	{"shells", (*exam).shells},
	{"runtimes", (*exam).runtimes},
	{"coverage", (*exam).coverage},
}

// Sections names the parts of a report.
func Sections() []string {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	return names
}

// exam is a run of the doctor, from the caller's folder and environment.
type exam struct {
	*shim.Shim
	dir     string
	env     argv.Env
	section string
	report  Report
}

// Examine runs the named sections, or all of them.
func Examine(s *shim.Shim, dir string, env argv.Env, only []string) (Report, error) {
	for _, name := range only {
		if !slices.Contains(Sections(), name) {
			return Report{}, fmt.Errorf("there is no section %q: choose from %s", name, strings.Join(Sections(), ", "))
		}
	}
	e := &exam{Shim: s, dir: dir, env: env, report: Report{OK: true, Checks: []Check{}}}
	for _, s := range sections {
		if len(only) == 0 || slices.Contains(only, s.name) {
			e.section = s.name
			s.run(e)
		}
	}
	return e.report, nil
}

func (e *exam) add(status, name, detail, fix string) {
	e.report.Checks = append(e.report.Checks, Check{Section: e.section, Name: name, Status: status, Detail: detail, Fix: fix})
	e.report.OK = e.report.OK && status != Fail
}

func (e *exam) ok(name, detail string)        { e.add(OK, name, detail, "") }
func (e *exam) note(name, detail, fix string) { e.add(Note, name, detail, fix) }
func (e *exam) fail(name, detail, fix string) { e.add(Fail, name, detail, fix) }

// dated adds a check about something that happened.
func (e *exam) dated(status, name string, when time.Time, detail, fix string) {
	e.add(status, name, when.UTC().Format(time.RFC3339)+", "+detail, fix)
	e.report.Checks[len(e.report.Checks)-1].Time = when
}

// here returns a git call as the caller would make it.
func (e *exam) here() *facts.Facts {
	return e.Open(facts.Request{Args: []string{"git"}, Env: e.env, Dir: e.dir})
}
