package toolcall

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"gitlatch/internal/agent/shell"
	"gitlatch/internal/audit"
	"gitlatch/internal/sys/files"
	"gitlatch/shim"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
)

// judge follows one tool call.
type judge struct {
	Call
	shim   *shim.Shim
	record *audit.Record

	refused  *shim.Ruling // the first of its git calls that the shim would refuse
	tampers  []tamper
	troubles []guard.Finding
	stale    bool     // an earlier command may have changed the repository
	newRepos bool     // or made one, so that a folder may by then belong to another
	running  []string // the command that is being looked at, for the log
	own      []ownPath
	written  map[string]string // what the line has put into files so far
	repos    map[string]*facts.Facts
}

// Judge returns the prompt that denies a tool call, or "" to stay neutral, and fills in its record.
func Judge(s *shim.Shim, call Call, record *audit.Record) (denial string) {
	j := &judge{Call: call, shim: s, record: record, written: map[string]string{}, repos: map[string]*facts.Facts{}}
	record.ReadOnly = true
	if call.Shell != "" {
		// The agent's shell may have the shim on its PATH though this process does not.
		path := s.Install.ShimDir + ":" + cmp.Or(call.Env.Get("PATH"), shell.DefaultPath)
		shell.Walk(call.Shell, call.Dir, call.Env.Set("PATH", path), j)
	}
	for _, edit := range call.Edits {
		j.edit(edit)
	}
	if call.Hosted != nil {
		j.hosted(call.Tool, call.Dir, call.Hosted.Repo)
	}
	denial = j.ruleOnTheRest()
	if j.refused != nil {
		record.Argv, record.Cwd = j.refused.Facts.Args, j.refused.Facts.Dir
		j.refused.Record(record)
		denial += j.refused.Message()
	}
	return denial
}

// ruleOnTheRest decides on what the tool call does besides calling git.
func (j *judge) ruleOnTheRest() (denial string) {
	findings := j.findings()
	if len(findings) == 0 {
		return ""
	}
	j.record.ReadOnly = false
	if len(j.tampers) > 0 && len(j.tampers[0].args) > 0 {
		j.record.Argv, j.record.Command = j.tampers[0].args, j.tampers[0].command
	}
	// A grant is kept for a call that is not denied anyway.
	here := j.shim.Open(facts.Request{Args: []string{"git"}, Env: j.Env, Dir: j.Dir, Event: j.record.ID,
		Preview: j.refused != nil, Line: &facts.Line{Env: j.Env, Identity: j.identity()}})
	_ = here.LoadPolicy() // what can be read holds, and the shim reports the rest
	if here.Err() != nil && files.Exists(j.Dir) {
		findings = append(findings, guard.Unanswered("git", here.Err()))
	}
	ruling := j.shim.Rule(here, findings)
	if j.refused != nil && ruling.Verdict != audit.Refuse {
		j.record.AddRule(findings[0].Rule, false)
		return ""
	}
	ruling.Record(j.record)
	if ruling.Verdict != audit.Refuse {
		return ""
	}
	return ruling.Message()
}

// findings returns the first few tampers, and whatever kept the call from being checked.
func (j *judge) findings() []guard.Finding {
	findings := j.troubles
	for _, t := range j.tampers[:min(len(j.tampers), 5)] {
		findings = append(findings, t.Finding)
	}
	for dir, here := range j.repos {
		if here.Err() != nil && files.Exists(dir) {
			return append(findings, guard.Unanswered("git", here.Err()))
		}
	}
	return findings
}

// identity is what a grant is bound to: the whole tool call.
func (j *judge) identity() []string {
	words := []string{j.Tool, j.Dir, j.Shell}
	for _, edit := range j.Edits {
		words = append(words, edit.Path, edit.Old, edit.New)
	}
	return words
}

// repoAt returns the facts about the repository around dir, or nil.
func (j *judge) repoAt(dir string) *facts.Facts {
	if j.repos[dir] == nil {
		j.repos[dir] = j.shim.Open(facts.Request{Args: []string{"git"}, Env: j.Env, Dir: dir, Preview: true, Line: &facts.Line{Env: j.Env}})
	}
	if !files.Exists(dir) || j.repos[dir].Repo() == nil {
		return nil
	}
	return j.repos[dir]
}

// Unreadable blocks a script that names git and is no valid shell: its first lines might still run.
func (j *judge) Unreadable(script string, err error) {
	if j.MaybeProse || errors.Is(err, shell.ErrDoubtful) {
		j.stale, j.record.Notes = true, []string{shell.ErrDoubtful.Error()}
		return
	}
	isSeparator := func(r rune) bool { return r != '.' && r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	for word := range strings.FieldsFuncSeq(script, isSeparator) {
		if slices.Contains([]string{"git", ".git", "gitlatch"}, word) {
			j.troubles = []guard.Finding{{Rule: "input", OwnMode: true, What: "this command names git, and does not parse as shell: " + err.Error(),
				Do: "Fix its quoting, or split it into simpler commands, and run it again."}}
			return
		}
	}
}

// Programs that leave a repository as it is.
const onlyReads = "[ basename cat date diff dirname false grep head ls readlink realpath rg set sleep stat tail test type wc which"

// Command looks at each program that the line starts.
func (j *judge) Command(c shell.Command, captured bool) string {
	if name := c.Name(); name == "git" || strings.HasPrefix(name, "git-") {
		return j.gitCall(c, captured)
	}
	j.program(c)
	j.stale = j.stale || !slices.Contains(strings.Fields(onlyReads), c.Name())
	if captured && c.Name() == "cat" && len(c.Words) == 2 {
		return cmp.Or(j.written[files.Resolve(c.Dir, c.Words[1].Text)], shell.Unknown)
	}
	if captured && slices.Contains(strings.Fields(filters), c.Name()) {
		return filtered(c.Args()[1:])
	}
	return shell.Unknown
}
