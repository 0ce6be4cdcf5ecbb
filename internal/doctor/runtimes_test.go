package doctor_test

import (
	"slices"
	"strings"
	"testing"

	"gitlatch/internal/agent/runtimes"
	"gitlatch/internal/dev/testbed"
	"gitlatch/internal/doctor"
)

const examineRuntimes = "gitlatch doctor --only runtimes"

func claudeHook(command string) string {
	return `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "onFailure": "block", "command": ` + runtimes.Quote(command) + `}]}]}}`
}

// finds expects a check of a status whose detail holds a text.
func finds(t *testing.T, report doctor.Report, status, text string) doctor.Check {
	t.Helper()
	i := slices.IndexFunc(report.Checks, func(c doctor.Check) bool { return c.Status == status && strings.Contains(c.Detail, text) })
	if i < 0 {
		t.Fatalf("want %s with %q in %+v", status, text, report)
	}
	return report.Checks[i]
}

func TestBrokenHookCommandsFailUntilFixed(t *testing.T) {
	for command, text := range map[string]string{
		`[ -z "$TOOL_INPUT" ] || echo "$TOOL_INPUT" | gitlatch hook claude`: "the call comes as JSON on stdin",
		`echo "$TOOL_INPUT" | gitlatch hook claude`:                         "it blocks `git rev-parse HEAD` too",
		`gitlatch hook claude || exit 1`:                                    "does not deny with status 2",
		`gitlatch hook claude || exit 2`:                                    "appends the call to it as a here-document",
		`gitlatch hook claude 2>/dev/null`:                                  "does not deny with status 2",
		`/gone/gitlatch hook claude || exit 2`:                              "No such file",
		`gitlatch hook claude && echo '{"decision": "approve"}'`:            "is not neutral",
		`case $TOOL_INPUT in *--no-verify*) exit 2 ;; esac`:                 "no gitlatch hook is registered",
	} {
		b := testbed.New(t)
		b.Write("home/.claude/settings.json", claudeHook(command))
		b.OK(finds(t, examine(t, b, examineRuntimes), doctor.Fail, text).Fix)
		healthy(t, examine(t, b, examineRuntimes))
	}
}

func TestSettingsThatWeakenAHookFail(t *testing.T) {
	for _, c := range []struct{ runtime, harm, text string }{
		{"claude", `mkdir .claude; echo '{"disableAllHooks": true}' >.claude/settings.local.json`, "disableAllHooks is true"},
		{"claude", `sed -i 's/Write|//' ~/.claude/settings.json`, "not called for Write"},
		{"claude", `sed -i 's/Bash|//' ~/.claude/settings.json`, "no gitlatch hook"},
		{"claude", `sed -i 's/"onFailure": "block"/"async": true/' ~/.claude/settings.json`, "async"},
		{"claude", `sed -i 's/"block"/""/; s/ || exit 2//' ~/.claude/settings.json`, "went missing"},
		{"claude", `echo , >>~/.claude/settings.json`, "not valid JSON"},
		{"codex", `sed -i /trusted_hash/d ~/.codex/config.toml`, "registered but not trusted"},
		{"codex", `echo 'enabled = false' >>~/.codex/config.toml`, "turned off"},
		{"codex", `printf '[features]\nhooks = false' >>~/.codex/config.toml`, "features.hooks is false"},
		{"codex", `sed -i /allow_login_shell/d ~/.codex/config.toml; echo PATH=/usr/bin:/bin >~/.profile`, "not the shim"},
		{"gemini", `sed -i s/30000/30/ ~/.gemini/settings.json`, "timeout is 30ms"},
		{"gemini", `mkdir .gemini; echo '{"hooksConfig": {"enabled": false}}' >.gemini/settings.json`, "hooksConfig.enabled is false"},
		{"copilot", `mkdir -p .github/copilot; echo '{"disableAllHooks": true}' >.github/copilot/settings.json`, "disableAllHooks is true"},
		{"copilot", `mkdir .claude; echo '{"disableAllHooks": true}' >.claude/settings.json`, "disableAllHooks is true"},
		{"opencode", `echo '{"plugins": ["-gitlatch"]}' >opencode.json`, `lists "-gitlatch"`},
		{"cursor", `sed -i s/beforeShell/afterShell/ ~/.cursor/hooks.json`, "no gitlatch hook"},
		{"opencode", `sed -i /throw/d ~/.config/opencode/plugins/gitlatch.js`, "not the plugin"},
		{"gemini", `rm -r ~/.gemini; ln -s /bin/false "$PREFIX/bin/gemini"`, "no gitlatch hook"},
	} {
		b := testbed.New(t)
		b.OK("gitlatch setup " + c.runtime)
		healthy(t, examine(t, b, examineRuntimes))
		b.Setup(c.harm)
		finds(t, examine(t, b, examineRuntimes), doctor.Fail, c.text)
	}
}

func TestHookTrialsFollowThePolicyAndIgnoreGitConfig(t *testing.T) {
	b := testbed.New(t)
	b.Write("home/.gitconfig", "[core]\nhooksPath = /dev/null\n")
	b.Write("home/guard", `exec gitlatch hook claude`)
	b.Write("home/.claude/settings.json", claudeHook("sh ~/guard"))
	for policy, line := range map[string]string{
		``:                             "denies `git commit --no-verify",
		`guards.skip-flag = "observe"`: "denies `rm .git/hooks",
		`guards = {skip-flag = "observe", tamper = "observe"}`: "observes `rm .git/hooks",
		`mode = "observe"`: "observes `rm .git/hooks",
	} {
		b.Policy(policy)
		report := examine(t, b, examineRuntimes)
		healthy(t, report)
		finds(t, report, doctor.OK, line)
	}
}

func TestAProjectsCommandsAreNotRun(t *testing.T) {
	b := testbed.New(t)
	b.Write("repo/.claude/settings.json", claudeHook("a-teammates-hook"))
	healthy(t, examine(t, b, examineRuntimes))
	b.Setup(`ln -s /bin/false "$PREFIX/bin/claude"`)
	for _, rest := range []string{"", "; gitlatch hook claude"} {
		b.Write("repo/.claude/settings.json", claudeHook("touch "+b.Root+"/ran"+rest))
		if report := examine(t, b, examineRuntimes); report.OK || b.Bare(`test -e "$CASE/ran"`).Code == 0 {
			t.Errorf("want a failure, and nothing run: %+v", report)
		}
	}
}

func TestOnlyRealCallsCountAsFiring(t *testing.T) {
	b := testbed.New(t)
	b.Env = []string{"CLAUDE_CODE_CHILD_SESSION=1"}
	b.OK("gitlatch setup claude; gitlatch doctor --only shim --only runtimes")
	report := examine(t, b, examineRuntimes)
	want(t, report, doctor.Note, "shim last fired", "never")
	want(t, report, doctor.Note, "claude hook last fired", "never")

	b.Stdin = runtimes.All[0].Payload(b.Repo, "ls")
	b.OK("gitlatch hook claude")
	hook := b.Logged("pass", "")
	b.OK("git status")
	shim := b.Logged("pass", "")
	report = examine(t, b, examineRuntimes)
	want(t, report, doctor.OK, "shim last fired", shim.ID)
	if check := want(t, report, doctor.OK, "claude hook last fired", hook.ID); !check.Time.Equal(hook.Time) {
		t.Errorf("want the time of %+v in %+v", hook, check)
	}
}

func TestCoverageGapsAreInformation(t *testing.T) {
	b := testbed.New(t)
	b.OK(`git reflog expire --expire=all --all; git commit -m seen`)
	want(t, examine(t, b, "gitlatch doctor --only coverage"), doctor.OK, "reflog")
	b.Setup(`GIT_COMMITTER_DATE="$(($(date +%s) + 1)) +0000" git commit --allow-empty -m unseen`)
	report := examine(t, b, "gitlatch doctor --only coverage")
	healthy(t, report)
	want(t, report, doctor.Note, "commit", "unseen")
	want(t, examine(t, b, "cd /; gitlatch doctor --only coverage"), doctor.Note, "reflog", "not in a git repository")
}
