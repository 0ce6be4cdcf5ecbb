package shim

import (
	"slices"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/shim/facts"
	"gitlatch/shim/launch"
)

// runStep runs a command that git pull starts. Only here, after the fetch, can it be known which
// ignored files are in the way. The pull itself has been judged and logged.
func (s *Shim) runStep(f *facts.Facts) int {
	record := audit.New(audit.SourceShim, f.Args, f.Dir, f.Env.Get)
	f.Event = record.ID
	plan := Plan{Verdict: audit.Pass, Call: f.Inv, Holds: f.MayDestroy()}
	c := &call{Ruling: &Ruling{Facts: f, Plan: plan}, attempt: record}
	if c.Holds {
		f.Prefetch()
		_ = f.LoadPolicy() // the pull has said so if it is broken
	}
	c.hold()
	if c.Verdict == audit.Refuse {
		s.announce(c.Ruling, record)
		return statusRefused
	}
	env, _ := launch.LeaveNest(f.Env, s.Install.ExecDir)
	args := slices.Concat([]string{"git"}, f.Args[1:])
	if c.held == nil {
		return s.becomeGit(f, args, env)
	}
	ending := s.awaitGit(f, args, env)
	c.Describe(record)
	s.settle(c, &ending, record)
	if len(record.Rules) > 0 {
		record.Verdict = max(f.Mode(config.Discard), config.Snapshot).String()
		s.Write(c.Ruling, record)
	}
	return ending.Repeat()
}
