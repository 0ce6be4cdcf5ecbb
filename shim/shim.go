// Package shim is the path of a git call: parse, gather facts, decide, log, run git.
package shim

import (
	"fmt"
	"os"
	"syscall"

	"gitlatch/argv"
	"gitlatch/internal/audit"
	"gitlatch/internal/sys/text"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
	"gitlatch/shim/launch"
)

// Exit statuses of the shim's own.
const (
	statusRefused = 1 // as from a rejecting hook
	statusNoGit   = 127
)

// Shim is an installation with its policy.
type Shim struct {
	*facts.Source
	// CommitRules is set only in the gitlatch command, which keeps the rule engine out of every git call.
	CommitRules guard.Func
}

// Load reads the policy of the running binary's installation.
func Load() (*Shim, error) {
	source, err := facts.Load()
	return &Shim{Source: source}, err
}

// Main handles one call, and returns its status unless this process becomes git.
func Main(args []string, env argv.Env) int {
	s, err := Load()
	if err != nil {
		say(err.Error())
		return statusNoGit
	}
	// In a deleted folder this is empty, and git says what there is to say.
	dir, _ := syscall.Getwd()
	request := facts.Request{Args: args, Env: env, Dir: dir}
	if launch.InRelay(args[0]) {
		return s.Relay(request)
	}
	if launch.InPull(env) {
		if f := s.Open(request); f.IsStepOfPull() {
			return s.runStep(f)
		}
	}
	return s.Run(request)
}

// Run takes a call down the whole path.
func (s *Shim) Run(request facts.Request) int {
	attempt := audit.New(audit.SourceShim, request.Args, request.Dir, request.Env.Get)
	request.Event = attempt.ID
	ruling := s.Judge(request)

	call := prepare(ruling, attempt)
	attempt.Awaited = ruling.Waits || call.held != nil
	s.announce(ruling, attempt)
	if ruling.Verdict == audit.Refuse {
		call.cleanUp()
		return ruling.status()
	}

	if !attempt.Awaited {
		return s.becomeGit(ruling.Facts, ruling.GitCall(), ruling.Call.Env)
	}
	ending := s.awaitGit(ruling.Facts, ruling.GitCall(), ruling.Call.Env)
	s.recordOutcome(call, &ending)
	call.cleanUp()
	return ending.Repeat()
}

// announce logs a ruling, and then says what it has to say.
func (s *Shim) announce(ruling *Ruling, record *audit.Record) {
	ruling.Record(record)
	s.Write(ruling, record)
	_, _ = os.Stderr.WriteString(ruling.Message())
}

// becomeGit returns only if git could not be started.
func (s *Shim) becomeGit(f *facts.Facts, args []string, env argv.Env) int {
	s.Answers.Forget()
	say(launch.Exec(f.Git.Path, args, f.Git.Marked(env)).Error())
	return statusNoGit
}

func (s *Shim) awaitGit(f *facts.Facts, args []string, env argv.Env) launch.Ending {
	s.Answers.Forget()
	ending, err := launch.Wait(f.Git.Path, args, f.Git.Marked(env))
	if err != nil {
		say(err.Error())
		ending.Status = statusNoGit
	}
	return ending
}

// Log returns the installation's audit log.
func (s *Shim) Log() audit.Log {
	return audit.Log{Dir: s.Install.LogDir, Settings: s.Policy.Log, CLI: s.Install.CLI}
}

// Write logs a ruling's record. If that fails for a guarded call, the ruling gains a warning,
// or becomes a refusal where the policy requires the record.
func (s *Shim) Write(ruling *Ruling, record *audit.Record) {
	switch err := s.Log().Write(record); {
	case err == nil || !guard.LooksAt(ruling.Facts.Inv) && !record.Awaited:
	case s.Policy.Log.Required && ruling.Verdict != audit.Refuse:
		ruling.overturn(guard.Trouble("log", "the policy requires a record of this call", err, "make "+s.Install.LogDir+" writable"))
	default:
		ruling.Facts.Warn("this call is not on record: " + err.Error())
	}
}

func say(message string) { fmt.Fprintln(os.Stderr, "gitlatch:", text.Escape(message)) }
