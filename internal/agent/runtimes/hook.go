package runtimes

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gitlatch/argv"
	"gitlatch/internal/agent/toolcall"
	"gitlatch/internal/audit"
	"gitlatch/internal/sys/text"
	"gitlatch/shim"
	"gitlatch/shim/facts"
	"gitlatch/shim/guard"
)

// StatusDeny is the exit status that blocks a tool call.
const StatusDeny = 2

// Answer is how the hook's process ends.
type Answer struct {
	Stdout, Stderr string
	Status         int
}

// hook is one call of the hook.
type hook struct {
	shim *shim.Shim
	env  argv.Env
	// known is as much of the payload as has been read.
	known atomic.Pointer[payload]
}

// ruling is a denial, or "", with its record.
type ruling struct {
	denial string
	record *audit.Record
}

// Hook judges the tool call on stdin, and logs it. Whatever goes wrong blocks the call.
func (r *Runtime) Hook(s *shim.Shim, stdin io.Reader, dir string, env argv.Env) Answer {
	h := &hook{shim: s, env: env}
	h.known.Store(&payload{runtime: r, call: toolcall.Call{Dir: dir}})
	result, err := inTime(func() ruling { return h.judge(stdin) })
	if errors.Is(err, errLate) {
		result = h.refuse("deadline", fmt.Sprintf("gitlatch could not check this call within %s", Deadline), "Try again.")
	} else if err != nil {
		result = h.refuse("internal", "gitlatch failed while it checked this call: "+err.Error(), "Try again.")
	}
	return h.answer(result)
}

var errLate = errors.New("it takes too long")

// inTime gives up on work that panics or passes the deadline. The process ends soon after.
func inTime[T any](work func() T) (result T, err error) {
	done, failed := make(chan T, 1), make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				failed <- fmt.Errorf("%v", cause)
			}
		}()
		done <- work()
	}()
	select {
	case result = <-done:
	case err = <-failed:
	case <-time.After(Deadline):
		err = errLate
	}
	return result, err
}

func (h *hook) judge(stdin io.Reader) ruling {
	known := h.known.Load()
	p, err := known.runtime.read(stdin, known.call.Dir)
	h.known.Store(&p)
	if err != nil {
		return h.refuse("input", "gitlatch cannot read the hook's input: "+err.Error(),
			"If the tool call was malformed or huge, fix it. `gitlatch doctor` checks the hook.")
	}
	call, record := p.call, h.newRecord()
	call.Env, call.Settings = h.env, sync.OnceValue(func() []string { return settingsFiles(h.env, p.call.Dir) })
	return ruling{toolcall.Judge(h.shim, call, record), record}
}

func (h *hook) newRecord() *audit.Record {
	p := h.known.Load()
	record := audit.New(audit.SourceHook, []string{cmp.Or(p.call.Tool, "unknown")}, p.call.Dir, h.env.Get)
	if h.env.Get("AI_AGENT") != audit.Doctor {
		record.Agent, record.Session = p.runtime.Name, p.session
	}
	return record
}

func (h *hook) refuse(rule, what, do string) ruling {
	record := h.newRecord()
	denial := h.ruleOn(guard.Finding{Rule: rule, OwnMode: true, What: what, Why: "A tool call does not run unchecked.", Do: do, Stuck: "If this comes back"}, record)
	return ruling{denial, record}
}

// ruleOn returns the denial for trouble of the hook's own, which is none while the policy only observes.
func (h *hook) ruleOn(trouble guard.Finding, record *audit.Record) string {
	ruled := h.shim.RuleBlind(facts.Request{Event: record.ID, Line: &facts.Line{}}, trouble)
	ruled.Describe(record)
	return ruled.Message()
}

func (h *hook) answer(result ruling) Answer {
	runtime, warning := h.known.Load().runtime, ""
	// A log that hangs must not hold a denial back until the runtime gives up.
	unwritten, unfinished := inTime(func() error { return h.log(result.record) })
	switch err := cmp.Or(unwritten, unfinished); {
	case err == nil, result.record.ReadOnly:
	case h.shim.Policy.Log.Required && result.denial == "":
		trouble := guard.Trouble("log", "the policy requires a record of this call", err, "make "+h.shim.Install.LogDir+" writable")
		result.denial = h.ruleOn(trouble, &audit.Record{})
	default:
		warning = "gitlatch: warning: this call is not on record: " + text.Escape(err.Error()) + "\n"
	}
	if result.denial == "" {
		return Answer{Stdout: runtime.Neutral, Stderr: warning}
	}
	return Answer{strings.ReplaceAll(runtime.Deny, "REASON", Quote(result.denial)), warning + result.denial, StatusDeny}
}

// log first brings in what the shim had to spool: hooks run outside the agent's sandbox.
func (h *hook) log(record *audit.Record) error {
	spools := h.shim.Log().Spools("", record.Cwd)
	if record.Repo != "" && record.Repo != record.Cwd {
		spools = append(spools, h.shim.Log().Spools(record.Repo, "")...)
	}
	slices.Sort(spools)
	if err := h.shim.Log().Drain(slices.Compact(spools)); err != nil {
		record.Notes = append(record.Notes, "spooled records stay where they are: "+err.Error())
	}
	return h.shim.Log().Write(record)
}
