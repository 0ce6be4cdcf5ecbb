package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
	"gitlatch/internal/sys/text"
)

// atTerminal returns a script that runs a command on a pseudo-terminal and types an answer.
func atTerminal(t *testing.T, answer, command string) string {
	testbed.Need(t, "script")
	// The tests may themselves be run by an agent. In a namespace of its own the command has no such ancestor.
	apart := ""
	if os.Geteuid() == 0 {
		apart = "unshare --pid --fork --mount-proc "
	}
	return "echo " + text.Quote(answer) + " | SHELL=/bin/bash " + apart + "script -qec " + text.Quote(command) + " /dev/null"
}

func rejectingBed(t *testing.T) *testbed.Bed {
	t.Parallel()
	b := testbed.New(t)
	b.Policy(testbed.Refusing)
	b.Setup("hooks .git/hooks; touch ../reject")
	return b
}

func eventOf(result testbed.Result) string {
	return regexp.MustCompile(`event ([0-9a-z]+)\)`).FindStringSubmatch(result.Stderr)[1]
}

func TestAllow_command(t *testing.T) {
	b := rejectingBed(t)
	b.OK(atTerminal(t, "yes, the linter is down", "gitlatch allow -- git commit -n -m wip"))
	if record := b.Logged("granted", "skip-flag"); record.By == "" || record.Reason != "the linter is down" || slices.Contains(b.Hooks(), "pre-commit") {
		t.Fatalf("%+v", record)
	}
	testbed.Contains(t, b.OK("git log -1 --format=%s").Stdout, "wip")
	b.Refused("git commit --allow-empty -n -m wip")
	b.OK("git config alias.w '!git commit -n --allow-empty -m nested'\n" + atTerminal(t, "YES", "gitlatch allow -- git w"))
}

func TestAllow_isClosedToAgents(t *testing.T) {
	b := rejectingBed(t)
	b.OK("gitlatch latch; gitlatch pin; rm .git/hooks/pre-push")
	for _, command := range []string{"gitlatch allow -- git commit -n -m wip", "gitlatch latch --reset", "gitlatch unpin"} {
		for _, test := range []struct{ policy, script, want string }{
			{"", "echo yes | unshare --pid --fork --mount-proc " + command + " 2>&1", "needs a person"},
			{"", atTerminal(t, "y", command), "not confirmed"},
			{"", atTerminal(t, "yes", "CLAUDE_CODE_CHILD_SESSION=1 "+command), "started by an agent (claude)"},
			{"", atTerminal(t, "yes", "GEMINI_CLI=1 sh -c 'env -u GEMINI_CLI "+command+"; exit $?'"), "started by an agent (gemini)"},
			{"allow = 'never'", atTerminal(t, "yes", command), "allows no exceptions"},
		} {
			if os.Geteuid() != 0 {
				test.script = strings.Replace(test.script, "unshare --pid --fork --mount-proc ", "", 1)
			}
			b.Policy(test.policy)
			if result := b.Run(test.script); result.Code != 1 || !strings.Contains(result.Stdout, test.want) {
				t.Errorf("want %q:\n%s", test.want, result)
			}
		}
	}
	b.Logged("refuse", "allow")
	b.Refused("git push", "missing-hook")
	b.Refused("git switch side", "branch-switch")
	b.Policy("")
	b.OK(atTerminal(t, "yes", "gitlatch latch --reset && gitlatch pin") + "\n" + atTerminal(t, "yes", "gitlatch unpin") + "\ngit push; git switch side")
}

func TestAllow_event(t *testing.T) {
	b := rejectingBed(t)
	const commit = "CLAUDE_CODE_CHILD_SESSION=1 git commit --allow-empty -n -m https://me:hunter2@example.invalid/"
	refusal := b.Refused(commit)
	if strings.Contains(refusal.Stderr, "gitlatch allow") {
		t.Fatal("the refusal names a way round")
	}
	grant := "(cd /; " + atTerminal(t, "yes once", "gitlatch allow "+eventOf(refusal)) + ")"
	b.OK(grant)

	// It is bound to the raw words, which the log cannot tell apart, and to the repository.
	b.Refused(strings.Replace(commit, "hunter2", "hunter3", 1))
	b.Refused("cp -a . ../copy; cd ../copy; " + commit)
	digest := b.Logged("refuse", "").Call
	if b.Refused("cd ../copy; rm .git/gitlatch/salt; " + commit); b.Logged("refuse", "").Call == digest {
		t.Fatal("the digest follows from the words alone")
	}
	testbed.Contains(t, b.OK(strings.Replace(commit, "git ", "gitlatch explain -- git ", 1)).Stdout, "verdict: granted")
	b.Run("for i in 1 2 3 4 5 6; do " + commit + " & done; wait")
	granted := 0
	for _, record := range b.Records() {
		if record.Source == "shim" && record.Verdict == "granted" && record.Parent == eventOf(refusal) && record.Reason == "once" {
			granted++
		}
	}
	if granted != 1 {
		t.Fatalf("the grant was used %d times", granted)
	}

	b.OK(grant + `; sed -i "s/20[0-9T:-]*Z/$(date -u -d '11 minutes ago' +%FT%TZ)/" .git/gitlatch/grant-*`)
	b.Refused(commit)
	b.OK(grant)
	b.Policy("allow = 'never'")
	b.Refused(commit)
	if os.Geteuid() == 0 {
		b.Policy("allow = 'root'")
		b.Refused("chown 65534 .git/gitlatch/grant-*; " + commit)
		b.OK("chown 0 .git/gitlatch/grant-*; " + commit)
	}
}

func TestAllow_coversStripsAndRules(t *testing.T) {
	b := rejectingBed(t)
	const commit = "GIT_CONFIG_PARAMETERS=\"'core.hooksPath=/dev/null'\" git commit -m wip"
	b.OK(atTerminal(t, "yes", "gitlatch allow "+eventOf(b.Run(commit))) + "\n" + commit)

	b.Policy("[[rule]]\nid = 'frozen'\npaths = ['a.txt']\nwhy = 'w'\ninstead = 'i'")
	refusal := b.Refused("rm ../reject; echo 3 >> a.txt; git commit -am thaw", "frozen")
	testbed.Contains(t, b.OK(atTerminal(t, "yes", "gitlatch allow "+eventOf(refusal))+"\ngit commit -am thaw").Stdout, "git commit -am thaw")
	b.Refused("echo 4 >> a.txt; git commit -am thaw", "frozen")
}
