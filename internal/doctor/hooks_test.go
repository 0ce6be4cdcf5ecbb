package doctor_test

import (
	"testing"

	"gitlatch/internal/dev/testbed"
	"gitlatch/internal/doctor"
)

func TestTheRepositorysOwnHooks(t *testing.T) {
	for _, c := range []struct{ setup, status, name, text string }{
		{"", doctor.Note, "this repository", "no hooks"},
		{"linted", doctor.OK, "pre-commit", "can run here"},
		{"hook pre-commit 'no-such-linter .'", doctor.Fail, "pre-commit", "no-such-linter"},
		{"hook pre-commit false", doctor.Note, "pre-commit", "rejects"},
		{"linted; $PREFIX/bin/gitlatch latch; chmod -x .git/hooks/pre-commit", doctor.Fail, "this repository", "not executable"},
		{"echo pre-commit: >lefthook.yml; save declare", doctor.Note, "this repository", "not installed"},
	} {
		t.Run(c.text, func(t *testing.T) {
			b := testbed.New(t)
			b.Setup(c.setup)
			want(t, examine(t, b, "gitlatch doctor --only hooks"), c.status, c.name, c.text)
		})
	}
}

func TestTheCheckAtThePushIsProved(t *testing.T) {
	b := testbed.New(t)
	const trial = "a commit by real git, then a push"
	want(t, examine(t, b, "gitlatch doctor --only shim"), doctor.OK, trial, "ran at the push", b.Logged("refuse", "unchecked").ID)
	b.Policy(`mode = "observe"`)
	want(t, examine(t, b, "gitlatch doctor --only shim"), doctor.Note, trial, "only observes unchecked")
}
