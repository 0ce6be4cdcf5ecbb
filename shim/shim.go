// Package shim is the path of a git call: parse, load policy, gather facts, decide, log, exec.
package shim

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"gitlatch/argv"
	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/git"
	"gitlatch/internal/grant"
	"gitlatch/internal/sys/layout"
	"gitlatch/internal/sys/text"
)

// Exit statuses of the shim's own.
const (
	statusRefused = 1 // as from a rejecting hook
	statusNoGit   = 127
)

// Shim is an installation with its policy.
type Shim struct {
	Install layout.Layout
	// Policy is the installed one, or the defaults if Broken says why it cannot be read.
	Policy *config.Policy
	Broken error
	// Validate, if set, finds faults in a repository's policy that loading does not look for.
	Validate func(*config.Policy) error

	// What is learnt is kept, since a shell line may hold many calls.
	answers  git.Answers
	found    map[[2]string]git.Client  // by PATH and folder
	policies map[string]*config.Policy // by blob or work tree
}

// Request is a call of git as it arrives.
type Request struct {
	Args []string // with the program's name
	Env  argv.Env
	Dir  string

	Grant *grant.Grant // a person's exception, given for this very call
	Ahead bool         // the call is only foreseen, and will reach the shim later
	Vague bool         // parts of its words are not known
	Stale bool         // other commands may change the repository before it does
}

// Load reads the policy of the running binary's installation.
func Load() (*Shim, error) {
	install, err := layout.Find()
	if err != nil {
		return nil, err
	}
	s := &Shim{Install: install, found: map[[2]string]git.Client{}, policies: map[string]*config.Policy{}}
	if s.Policy, s.Broken = config.LoadInstalled(install.Policy); s.Broken != nil {
		s.Policy = config.Default()
	}
	return s, nil
}

// Main handles one call. It returns only if git does not start.
func Main(args []string, env argv.Env) int {
	s, err := Load()
	if err != nil {
		say(err.Error())
		return statusNoGit
	}
	// In a deleted folder this is empty, and git says what there is to say.
	dir, _ := syscall.Getwd()
	request := Request{Args: args, Env: env, Dir: dir}
	if filepath.Dir(args[0]) == s.Install.HooksDir {
		return s.relayHook(request)
	}
	return s.Run(request, audit.SourceShim)
}

// Run judges a call, logs it, and becomes git unless the call is refused.
func (s *Shim) Run(request Request, source string) int {
	d := s.Judge(request)
	record := audit.New(source, request.Args, request.Dir, request.Env.Get)
	d.commit(record)
	d.Record(record)
	if err := s.Log().Write(record); err != nil {
		d.unlogged(err)
	}
	if message := d.Message(record.ID); message != "" {
		_, _ = os.Stderr.WriteString(message)
	}
	if d.Verdict == audit.Refuse {
		return d.status()
	}
	args, env := d.handOver(record.ID)
	s.answers.Forget()
	say(d.Call.Git.Exec(args, env).Error())
	return statusNoGit
}

// Log returns the installation's audit log.
func (s *Shim) Log() audit.Log {
	return audit.Log{Dir: s.Install.LogDir, Settings: s.Policy.Log, CLI: s.Install.CLI}
}

// commit makes the changes that Judge, which changes nothing, has found necessary.
func (d *Decision) commit(record *audit.Record) {
	c := d.Call
	if c.latchChange != nil {
		if err := c.latchChange.Apply(c.honest().repo); err != nil {
			d.warn("this repository's hooks could not be latched, so their loss would go unnoticed: " + err.Error())
		}
	}
	if d.Grant != nil && !d.Grant.Use() {
		d.Grant = nil
		d.decide()
	}
	d.saveSnapshot(record)
}

func (d *Decision) unlogged(cause error) {
	switch {
	case !Guards(d.Call.Inv):
	case d.Call.Policy.Log.Required && d.Verdict != audit.Refuse:
		d.refuse(trouble("log", "the policy requires a record of this call", cause,
			"Stop and tell the user: "+d.Call.shim.Install.LogDir+" must be writable."))
	default:
		d.warn("this call is not on record: " + cause.Error())
	}
}

func say(message string) { fmt.Fprintln(os.Stderr, "gitlatch:", text.Escape(message)) }
