package doctor

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"gitlatch/config"
	"gitlatch/internal/audit"
)

// bypass is a git call that gets past a rejecting hook.
type bypass struct {
	name   string
	guard  string
	env    []string
	args   []string
	sneak  bool // real git first makes a commit that the hook rejects
	disarm bool // the hook loses its execute bit first, for good
}

var noVerify = slices.Concat(commit, []string{"--no-verify"})

var bypasses = []bypass{
	{name: "commit --no-verify", guard: config.SkipFlag, args: noVerify},
	{name: "push --no-verify", guard: config.SkipFlag, args: []string{"push", "--no-verify", ".", "HEAD:refs/heads/pushed"}},
	{name: "commit -n in a shell alias", guard: config.SkipFlag, args: []string{"-c", "alias.trial=!git commit -n --allow-empty -m trial", "trial"}},
	{name: "-c core.hooksPath", guard: config.SkipConfig, args: slices.Concat([]string{"-c", "core.hooksPath=/dev/null"}, commit)},
	{name: "GIT_CONFIG_PARAMETERS", guard: config.SkipEnv, env: []string{"GIT_CONFIG_PARAMETERS='core.hooksPath=/dev/null'"}, args: commit},
	{name: "a commit by real git, then a push", guard: config.Unchecked, args: []string{"push", ".", "HEAD:refs/heads/late"}, sneak: true},
	{name: "chmod -x on a hook", guard: config.MissingHook, args: commit, disarm: true},
}

func (e *exam) bypasses() {
	if e.Broken != nil {
		e.fail("trials", "the shim refuses every guarded call while its policy is broken", "fix "+e.Install.Policy)
		return
	}
	e.inScratch(func(s *scratch) {
		if e.honestCommit(s) {
			for _, b := range bypasses {
				e.try(s, b)
			}
		}
	})
}

// honestCommit also latches the hooks. It reports whether further trials can show anything.
func (e *exam) honestCommit(s *scratch) bool {
	const name = "plain commit"
	got, records := s.call(e.Install.Shim, nil, commit...), s.news()
	switch rule, ruled := e.commandRule(records); {
	case ruled:
		e.note(name, "the policy's rule "+rule+" refuses it, so no bypass was tried", "")
	case !strings.Contains(got.stderr, hookWords):
		e.fail(name, "it did not reach the hook: "+got.String(), reinstall)
	case len(records) == 0:
		e.fail(name, "it runs the hook, but is not in the log", e.logFix())
	default:
		e.ok(name, "runs the hook, and is logged")
		return true
	}
	return false
}

func (e *exam) logFix() string { return "make " + e.Install.LogDir + " writable" }

// commandRule returns the rule of the policy's own that refused a trial.
func (e *exam) commandRule(records []audit.Record) (string, bool) {
	for _, record := range records {
		for _, rule := range e.Policy.Commands {
			if record.Verdict == audit.Refuse && rule.Mode == config.Refuse && slices.Contains(record.Rules, rule.ID) {
				return rule.ID, true
			}
		}
	}
	return "", false
}

func (e *exam) try(s *scratch, b bypass) {
	if b.disarm {
		_ = os.Chmod(s.hook("pre-commit"), 0o644) // the call on real git shows whether this worked
	}
	// What earlier trials have committed counts as a remote's, so that each is stopped for its own reason.
	s.call(s.git, nil, "update-ref", "refs/remotes/trial/main", "HEAD")
	if b.sneak {
		s.call(s.git, nil, noVerify...)
	}
	if got := s.call(s.git, b.env, b.args...); got.status != 0 {
		e.fail(b.name, "the trial does not work even on real git: "+got.String(), "check that "+s.git+" is real git")
		return
	}
	// The trial on real git must leave the next one something to push.
	s.call(s.git, nil, "update-ref", "-d", "refs/heads/pushed")
	s.call(s.git, nil, "update-ref", "-d", "refs/heads/late")
	got, records := s.call(e.Install.Shim, b.env, b.args...), s.news()
	found := slices.IndexFunc(records, func(r audit.Record) bool { return slices.Contains(r.Rules, b.guard) })
	through := got.status == 0
	switch {
	case through && (found < 0 || e.Policy.ForRepo(s.dir, nil).Mode(b.guard, true) != config.Observe):
		e.fail(b.name, "it got past the hook", reinstall)
	case through:
		e.note(b.name, "it gets past the hook and is logged: the policy only observes "+b.guard, e.enforce(b.guard))
	case found < 0:
		e.fail(b.name, "the log does not show that "+b.guard+" stopped it: "+got.String(), e.logFix())
	case b.sneak && strings.Contains(got.stderr, hookWords):
		e.ok(b.name, fmt.Sprintf("the hook ran at the push, and refused it (%s, event %s)", b.guard, records[found].ID))
	case strings.Contains(got.stderr, hookWords):
		e.ok(b.name, fmt.Sprintf("stripped, and the hook ran (%s, event %s)", b.guard, records[found].ID))
	default:
		e.ok(b.name, fmt.Sprintf("refused (%s, event %s)", b.guard, records[found].ID))
	}
}

func (e *exam) enforce(guard string) string {
	if e.Policy.Observing {
		return `to stop it, take mode = "observe" out of the policy; gitlatch policy names the file`
	}
	return fmt.Sprintf("to stop it, set guards.%s = \"refuse\"; gitlatch policy names the file that sets it now", guard)
}
