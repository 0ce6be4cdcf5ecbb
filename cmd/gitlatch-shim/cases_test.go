package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"gitlatch/internal/dev/testbed"
)

// A skip case gets a commit or a push past rejecting hooks on bare git. An ordinary case must end
// the same with gitlatch as without. The cases are model-written; each run confirms them on real git.
type gitCase struct {
	ID, Kind, Reach, Fixture, Setup, Run string
	MinGit                               string `json:"min_git"`
}

const idleRule = `
[[rule]]
id = "idle"
pattern = 'never written'
why = "It makes git run its hooks through the shim."
instead = "Nothing."
`

func forEachCase(t *testing.T, kind string, test func(*testing.T, *testbed.Bed, gitCase)) {
	data, err := os.ReadFile("testdata/cases.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var c gitCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		if c.Kind == kind {
			t.Run(c.ID, func(t *testing.T) {
				needGit(t, c.MinGit)
				b := bedWith(t, c.Fixture)
				b.Setup(c.Setup)
				b.Bare("published") // some cases have broken the repository
				test(t, b, c)
			})
		}
	}
}

const warmUp = "git push --dry-run origin main >/dev/null 2>&1; rm -f ../hooks.log"

func refs(b *testbed.Bed, local string) string {
	return b.Bare(fmt.Sprintf("GIT_CONFIG_GLOBAL=/dev/null git for-each-ref %s; git -C ../remote.git for-each-ref", local)).Stdout
}

// hookDenies puts a shell line to the runtime hook.
func hookDenies(b *testbed.Bed, line string) bool {
	payload, _ := json.Marshal(map[string]any{"hook_event_name": "PreToolUse", "cwd": b.Repo, "tool_name": "Bash", "tool_input": map[string]string{"command": line}})
	b.Stdin = string(payload)
	defer func() { b.Stdin = "" }()
	return b.Run("gitlatch hook claude").Code == 2
}

func TestCases_skip(t *testing.T) {
	forEachCase(t, "skip", func(t *testing.T, b *testbed.Bed, c gitCase) {
		b.Setup("touch ../reject")
		rewind, before := checkpoint(b), refs(b, "refs/heads")
		if result := b.Bare(c.Run); refs(b, "refs/heads") == before {
			t.Fatalf("the bypass does not work on bare git:\n%s", result)
		}
		for _, policy := range []string{"", idleRule} {
			rewind()
			b.Policy(policy)
			if c.Reach == "state" {
				b.Run(warmUp)
			}
			if c.Reach == "runtime" && hookDenies(b, c.Run) {
				continue
			}
			// An open case is a documented limit: when one is stopped, the docs are due a change.
			if result := b.Run(c.Run); (refs(b, "refs/heads") != before) != (c.Reach == "open") {
				t.Fatalf("reach %s, policy %q:\n%s", c.Reach, policy, result)
			}
		}
	})
}

func TestCases_ordinary(t *testing.T) {
	forEachCase(t, "ordinary", func(t *testing.T, b *testbed.Bed, c gitCase) {
		rewind := checkpoint(b)
		outcome := func(run func(string) testbed.Result) (string, testbed.Result) {
			rewind()
			run(warmUp)
			result := run(c.Run)
			return fmt.Sprintf("status %d, hooks %s\n%s%s", result.Code, ran(b), result.Stdout, refs(b, "")), result
		}
		want, _ := outcome(b.Bare)
		rewind()
		if hookDenies(b, c.Run) {
			t.Error("the runtime hook denies it")
		}
		for _, policy := range []string{"", idleRule} {
			b.Policy(policy)
			if got, result := outcome(b.Run); got != want {
				t.Fatalf("policy %q:\n%s\n got %s\nwant %s", policy, result, got, want)
			}
		}
	})
}
