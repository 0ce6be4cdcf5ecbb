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
	return "echo " + text.Quote(answer) + " | SHELL=/bin/bash " + apart() + "script -qec " + text.Quote(command) + " /dev/null"
}

// apart starts a command without ancestors, since the tests may themselves be run by an agent.
func apart() string {
	if os.Geteuid() != 0 {
		return ""
	}
	return "unshare --pid --fork --mount-proc "
}

func rejectingBed(t *testing.T) *testbed.Bed {
	t.Parallel()
	b := testbed.New(t)
	b.Policy(testbed.Refusing)
	b.Setup("published; hooks .git/hooks; touch ../reject")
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
			{"", "echo yes | " + apart() + command + " 2>&1", "needs a person"},
			{"", atTerminal(t, "y", command), "not confirmed"},
			{"", atTerminal(t, "yes", "CLAUDE_CODE_CHILD_SESSION=1 "+command), "started by an agent (claude)"},
			{"", atTerminal(t, "yes", "GEMINI_CLI=1 sh -c 'env -u GEMINI_CLI "+command+"; exit $?'"), "started by an agent (gemini)"},
			{"allow = 'never'", atTerminal(t, "yes", command), "allows no exceptions"},
		} {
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
	b.Refused("cd ../copy; rm .git/gitlatch/salt; " + commit)
	if b.Logged("refuse", "").Call == digest {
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
	b.Policy(testbed.Refusing + "allow = 'never'")
	b.Refused(commit)
	if os.Geteuid() == 0 {
		b.Policy(testbed.Refusing + "allow = 'root'")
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

func TestAllow_isForTheKindOfCallerThatWasRefused(t *testing.T) {
	b := rejectingBed(t)
	const commit = "git commit -n --allow-empty -m wip"
	person, agent := apart()+commit, "CLAUDE_CODE_CHILD_SESSION=1 "+commit
	unmarked := "GEMINI_CLI=1 sh -c 'env -u GEMINI_CLI " + commit + "; exit $?'"
	for _, test := range []struct{ refused, other string }{{person, agent}, {person, unmarked}, {agent, person}, {unmarked, person}} {
		b.OK(atTerminal(t, "yes", "gitlatch allow "+eventOf(b.Refused(test.refused))))
		b.Refused(test.other)
		b.OK(test.refused)
	}
}

func TestAllow_showsAndBindsVariables(t *testing.T) {
	b := rejectingBed(t)
	b.Setup(`sed -i '1a[ -z "$SKIP_LINT$SKIP_TESTS" ] || exit 0' .git/hooks/*`)
	const commit = " git commit --allow-empty -m wip"
	const noHooks = "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=/none"
	asked := b.OK(atTerminal(t, "yes", "SKIP_LINT=1 "+noHooks+" gitlatch allow --"+commit)).Stdout
	testbed.Contains(t, asked, "with SKIP_LINT=1", "with core.hooksPath=/none")

	asked = b.OK(atTerminal(t, "yes", "gitlatch allow "+eventOf(b.Run("SKIP_LINT=1"+commit)))).Stdout
	testbed.Contains(t, asked, "SKIP_LINT=1")
	testbed.Contains(t, b.Run("SKIP_LINT=1 SKIP_TESTS=1"+commit).Stderr, "stripped: ")
	b.OK("SKIP_LINT=1" + commit)

	// The refusal comes from inside git, after the variable was stripped.
	b.Policy("branches.protected = ['main']")
	const push = "SKIP_TESTS=1 git push -f origin side:main"
	refusal := b.Refused("$REAL_GIT push -q --no-verify; " + push)
	asked = b.OK(atTerminal(t, "yes", "gitlatch allow "+regexp.MustCompile(`force-push, event (\w+)`).FindStringSubmatch(refusal.Stderr)[1])).Stdout
	testbed.Contains(t, asked, "SKIP_TESTS=1", "git push -f origin side:main", "protected")
	b.OK(push)
}

func TestAllow_byRootForAnotherUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	b := rejectingBed(t)
	b.Setup("chmod a+x .. ../..; chmod 1777 $PREFIX/var/log/gitlatch; chown -R 65534:65534 . ../home ../tmp")
	const commit = "setpriv --reuid 65534 --regid 65534 --clear-groups git commit -n --allow-empty -m wip"
	ofRoot := func() string { return b.Setup("find . -uid 0 -o -gid 0").Stdout }
	for _, allow := range []string{"", "allow = 'root'"} {
		b.Policy(testbed.Refusing + allow)
		b.OK("cd /; " + atTerminal(t, "yes", "gitlatch allow "+eventOf(b.Refused(commit))))
		if allow == "" && ofRoot() != "" {
			t.Fatal("root left", ofRoot())
		}
		b.OK(commit)
		if ofRoot() != "" {
			t.Fatal("root left", ofRoot())
		}
	}
}

// The sample was written by the first release. A digest depends on the repository's path, so the file gets a new name.
func TestAllow_storedGrant(t *testing.T) {
	b := rejectingBed(t)
	b.Setup(`mkdir .git/gitlatch; echo salt >.git/gitlatch/salt
		digest=$(printf 'salt\n%s\0%s\0commit\0-nmx\0commit\0-nmx' "$PWD/.git" "$PWD/.git" | sha256sum)
		sed "s/20[0-9T:-]*Z/$(date -u +%FT%TZ)/" ` + testbed.Source() + `/cmd/gitlatch/testdata/grant-v1 >".git/gitlatch/grant-${digest%% *}"`)
	b.OK("git commit -nmx")
	if record := b.Logged("granted", "skip-flag"); record.By != "root" || record.Reason != "the linter is down" {
		t.Fatalf("%+v", record)
	}
}
