package toolcall

import (
	"cmp"
	"slices"
	"strings"

	"gitlatch/config"
	"gitlatch/internal/agent/shell"
	"gitlatch/internal/audit"
	"gitlatch/internal/grant"
	"gitlatch/internal/sys/files"
	"gitlatch/shim"
)

// judge follows one tool call.
type judge struct {
	Call
	shim   *shim.Shim
	record *audit.Record

	denial   string // the shim's own refusal of a git call, or one for a line that does not parse
	tampers  []tamper
	stale    bool        // an earlier command may have changed the repository
	newRepos bool        // or made one, so that a folder may by then belong to another
	running  []string    // the command that is being looked at, for the log
	own      [][2]string // gitlatch's own files, and what they are
	repos    map[string]*shim.Call
}

// Judge returns the prompt that denies a tool call, or "" to stay neutral, and fills in its record.
func Judge(s *shim.Shim, call Call, record *audit.Record) (denial string) {
	j := &judge{Call: call, shim: s, record: record, repos: map[string]*shim.Call{}}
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
		j.hosted(*call.Hosted)
	}
	return cmp.Or(j.decideTamper(), j.denial)
}

func (j *judge) decideTamper() string {
	if len(j.tampers) == 0 {
		return ""
	}
	var findings []shim.Finding
	for _, t := range j.tampers[:min(len(j.tampers), 5)] {
		findings = append(findings, t.Finding)
		j.record.Notes = append(j.record.Notes, t.What)
	}
	j.record.ReadOnly = false
	if len(j.tampers[0].args) > 0 && j.denial == "" {
		j.record.Argv, j.record.Command = j.tampers[0].args, j.tampers[0].command
	}
	policy := j.shim.Policy
	var waiting *grant.Grant
	if here := j.repoAt(j.Dir); here != nil {
		_ = here.LoadPolicy() // what can be read holds, and the shim reports the rest
		repo := here.Repo()
		policy, j.record.Repo, j.record.Branch, j.record.Head = here.Policy, repo.Root(), repo.Branch, repo.Head
		if j.denial == "" {
			j.record.Call = grant.Digest(repo, j.identity())
			waiting = grant.Find(repo, j.identity(), policy.Allow)
		}
	}
	j.record.AddRule(config.Tamper, j.denial == "" || policy.Mode(config.Tamper, true) == config.Refuse)
	switch {
	case j.denial != "" && policy.Mode(config.Tamper, true) == config.Observe:
	case policy.Mode(config.Tamper, true) == config.Observe:
		j.record.Verdict = audit.Observe
	case waiting != nil && waiting.Use():
		j.record.Verdict, j.record.By, j.record.Reason, j.record.Parent = audit.Granted, waiting.By, waiting.Reason, waiting.Event
	case j.denial != "":
		return shim.Prompt(findings, "") + j.denial
	default:
		j.record.Verdict = audit.Refuse
		return shim.Prompt(findings, j.record.ID)
	}
	return ""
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
func (j *judge) repoAt(dir string) *shim.Call {
	call, asked := j.repos[dir]
	if !asked {
		if call = j.shim.Open(shim.Request{Args: []string{"git"}, Env: j.Env, Dir: dir, Ahead: true}); !files.Exists(dir) || call.Repo() == nil {
			if err := call.Err(); err != nil && files.Exists(dir) {
				j.refuse("git", "gitlatch could not check this call: "+err.Error(), "Try again. If this comes back, stop and tell the user.")
			}
			call = nil
		}
		j.repos[dir] = call
	}
	return call
}

func (j *judge) refuse(rule, what, do string) {
	if j.denial == "" {
		j.denial = shim.Prompt([]shim.Finding{{Rule: rule, What: what, Do: do}}, j.record.ID)
		j.record.Verdict, j.record.ReadOnly, j.record.Rules, j.record.Notes = audit.Refuse, false, []string{rule}, []string{what}
	}
}

// Unreadable blocks a script that names git: what it would do cannot be told.
func (j *judge) Unreadable(script string, err error) {
	isSeparator := func(r rune) bool { return r != '.' && r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	for word := range strings.FieldsFuncSeq(script, isSeparator) {
		if slices.Contains([]string{"git", ".git", "gitlatch"}, word) {
			j.refuse("input", "this command names git, and does not parse as shell: "+err.Error(),
				"Mend its quoting, or split it into simpler commands, and run it again.")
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
	return shell.Unknown
}
