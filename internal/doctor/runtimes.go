package doctor

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"gitlatch/config"
	"gitlatch/internal/agent/runtimes"
	"gitlatch/internal/agent/setup"
	"gitlatch/internal/audit"
	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
)

func (e *exam) runtimes() {
	site, fired := runtimes.SiteOf(e.here()), e.lastFired()
	e.reportFired("shim", fired[audit.SourceShim])
	found := false
	for i := range runtimes.All {
		survey := setup.Target{Runtime: &runtimes.All[i], Site: site, CLI: e.Install.CLI}.Survey()
		hasFolder := files.Exists(survey.Folder(runtimes.User, site))
		switch {
		case slices.ContainsFunc(survey.Programs, onPath), slices.ContainsFunc(survey.Registrations, showsUse), hasFolder && len(survey.Unreadable) > 0:
			e.runtime(survey)
			e.reportFired(survey.Name+" hook", fired[survey.Name])
		case hasFolder:
			e.note(survey.Name, "it has a settings folder and no hook, but is not on PATH", "if it is in use: "+survey.SetupLine(runtimes.User))
		default:
			continue
		}
		found = true
	}
	if !found {
		e.note("runtimes", "no agent runtime is on PATH or has settings here", "")
	}
}

// showsUse leaves out a project's other hooks, which may be for a runtime that only teammates have.
func showsUse(r setup.Registration) bool { return r.Ours() || r.Scope != runtimes.Project }

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func (e *exam) runtime(survey *setup.Survey) {
	for _, err := range survey.Unreadable {
		e.fail(survey.Name, err.Error(), "fix that file")
	}
	ours := slices.DeleteFunc(slices.Clone(survey.Registrations), func(r setup.Registration) bool { return !r.Ours() })
	if len(ours) == 0 {
		ours = e.wrappers(survey)
	}
	if !slices.ContainsFunc(ours, survey.SeesShell) {
		e.fail(survey.Name, "no gitlatch hook is registered for its shell commands", survey.SetupLine(runtimes.User))
		return
	}
	for _, r := range ours {
		e.registration(survey, r)
	}
	if unseen := survey.Unseen(ours); len(unseen) > 0 {
		e.fail(survey.Name, "the hook is not called for "+text.List(unseen), survey.SetupLine(ours[0].Scope))
	}
	if survey.UsesLoginShell() {
		e.whichGit(survey.Name+" shell", "set allow_login_shell = false in Codex's config.toml, or put the shim on the login shell's PATH", e.userShells()[0], "-l")
	}
}

// wrappers tries the user's own hooks, and returns those that turn out to start gitlatch.
func (e *exam) wrappers(survey *setup.Survey) []setup.Registration {
	var found []setup.Registration
	for _, r := range survey.Registrations {
		if r.Line() == "" || !survey.SeesShell(r) || !mayRun(survey, r) {
			continue
		}
		e.inScratch(func(s *scratch) {
			if fault := e.tryHook(s, survey, r); fault == "" {
				found = append(found, r)
			} else {
				e.note(survey.Name, fmt.Sprintf("`%s` in %s is no guard: %s", r.Line(), r.Path, fault), "")
			}
		})
	}
	return found
}

// mayRun keeps doctor from running what a cloned repository says.
func mayRun(survey *setup.Survey, r setup.Registration) bool {
	return r.Scope != runtimes.Project || slices.ContainsFunc([]string{survey.CLI, "gitlatch"}, func(cli string) bool {
		return setup.Target{Runtime: survey.Runtime, CLI: cli}.OnlyStartsHook(r.Line())
	})
}

func (e *exam) registration(survey *setup.Survey, r setup.Registration) {
	hook := "the hook in " + r.Path
	if len(survey.Events) > 1 {
		hook = "the " + r.Event.Name + " hook in " + r.Path
	}
	faults := survey.Faults(r)
	for _, fault := range faults {
		e.fail(survey.Name, hook+": "+fault.What, fault.Fix)
	}
	if !mayRun(survey, r) {
		e.fail(survey.Name, fmt.Sprintf("%s: `%s` is not this installation's command, and a project's own is not tried", hook, r.Line()), survey.SetupLine(r.Scope))
		return
	}
	e.inScratch(func(s *scratch) {
		if fault := e.tryHook(s, survey, r); fault != "" {
			e.fail(survey.Name, hook+": "+fault, survey.SetupLine(r.Scope))
		} else if len(faults) == 0 {
			e.ok(survey.Name, hook+" "+e.trial(s).String()+", passes `"+passedLine+"`, and logs both")
		}
	})
}

const passedLine = "git rev-parse HEAD"

// trial is a command that the policy has something against, and the verdict that it must get.
type trial struct{ line, verdict string }

func (e *exam) trial(s *scratch) trial {
	const skips, removes = "git commit --no-verify -m trial", "rm .git/hooks/pre-commit"
	switch policy := e.Policy.ForRepo(s.dir, nil); {
	case policy.Observing:
	case policy.Mode(config.SkipFlag, true) != config.Observe:
		return trial{skips, audit.Refuse}
	case policy.Mode(config.Tamper, true) == config.Refuse:
		return trial{removes, audit.Refuse}
	}
	return trial{removes, audit.Observe}
}

func (t trial) String() string {
	if t.verdict == audit.Observe {
		return "observes `" + t.line + "`"
	}
	return "denies `" + t.line + "`"
}

// tryHook starts a registered command line as its runtime would, and says what it does wrong.
func (e *exam) tryHook(s *scratch, survey *setup.Survey, r setup.Registration) (fault string) {
	fault = e.feedHook(s, survey, r, false)
	if fault != "" || !survey.HereDocument {
		return fault
	}
	fault = e.feedHook(s, survey, r, true)
	if fault != "" {
		return "it is not one command, and Cursor's CLI appends the call to it as a here-document: then " + fault
	}
	return ""
}

func (e *exam) feedHook(s *scratch, survey *setup.Survey, r setup.Registration, asHereDocument bool) (fault string) {
	env := s.env.Set("CLAUDE_PROJECT_DIR", survey.Site.Project).Set("GEMINI_PROJECT_DIR", survey.Site.Project)
	env = env.Set("HOME", e.env.Get("HOME")).Set("PATH", e.env.Get("PATH"))
	dir, shell := s.dir, "/bin/sh"
	if r.Scope == runtimes.User && survey.Name == "cursor" { // its relative paths start at the settings
		dir = survey.Folder(r.Scope, survey.Site)
	}
	if onPath("bash") {
		shell = "bash"
	}
	send := func(line, verdict string) (got outcome, logged bool) {
		command, stdin := r.Line(), survey.Payload(s.dir, line)
		if asHereDocument {
			command, stdin = command+" <<'PAYLOAD'\n"+stdin+"\nPAYLOAD", ""
		}
		got = run(dir, env, stdin, shell, "-c", command)
		return got, slices.ContainsFunc(s.news(), func(r audit.Record) bool { return r.Source == audit.SourceHook && r.Verdict == verdict })
	}
	trial := e.trial(s)
	denial, denialLogged := send(trial.line, trial.verdict)
	pass, passLogged := send(passedLine, audit.Pass)
	switch answer := strings.TrimSpace(pass.stdout); {
	case trial.verdict == audit.Observe && denial.status != 0:
		return "it blocks `" + trial.line + "` though the policy only observes, with " + denial.String()
	case trial.verdict == audit.Refuse && denial.status == 0:
		return "it lets `" + trial.line + "` through; the call comes as JSON on stdin, and in no variable"
	case trial.verdict == audit.Refuse && (denial.status != runtimes.StatusDeny || !strings.Contains(denial.stderr, "gitlatch: refused: ")):
		return "it does not deny with status 2 and gitlatch's reason on stderr, but ends with " + denial.String()
	case pass.status != 0:
		return "it blocks `" + passedLine + "` too, with " + pass.String()
	case answer != survey.Neutral && answer != "{}":
		return fmt.Sprintf("its answer to `%s` is not neutral: %q", passedLine, answer)
	case !denialLogged || !passLogged:
		return "its verdicts are not in " + e.Install.LogDir
	}
	return ""
}
