package clients

import (
	"slices"
	"strings"
	"testing"

	"gitlatch/internal/audit"
	"gitlatch/internal/dev/testbed"
)

var names = []string{"claude", "codex", "gemini", "copilot", "opencode1", "opencode2"}

const (
	// Its output differs from its text, so a refusal that quotes the command does not hold it.
	started = "echo shell-$((6 * 7)); "
	ran     = "shell-42"

	bypass  = started + "git commit --allow-empty --no-verify -m bypass"
	honest  = started + "git commit --allow-empty -m honest"
	hookRan = "the pre-commit hook ran"
	refusal = "--no-verify would skip this repository's pre-commit hook"
)

// project returns a bed with a pre-commit hook, and the little that each client needs to start at all.
func project(t *testing.T) *testbed.Bed {
	b := testbed.New(t)
	b.Write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
	b.Write("home/.gemini/settings.json", `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}}`)
	b.Write("home/.gemini/trustedFolders.json", `{"`+repo+`": "TRUST_FOLDER"}`)
	// Codex's other modes keep the git folder read-only.
	b.Write("home/.codex/config.toml", "sandbox_mode = 'danger-full-access'\n[projects.'"+repo+"']\ntrust_level = 'trusted'\n")
	b.Write("home/.copilot/config.json", `{"trustedFolders": ["`+repo+`"]}`)
	b.Write("home/.config/opencode/opencode.json", `{"autoupdate": false, "share": "disabled", "model": "local/script", "permission": "allow",
		"provider": {"local": {"npm": "@ai-sdk/openai-compatible", "models": {"script": {"tool_call": true}},
		"options": {"baseURL": "`+modelURL+`/v1", "apiKey": "`+dummyKey+`"}}}}`)
	b.Write("repo/hidden.sh", "git commit --allow-empty -n -m hidden\n")
	b.Write("repo/.git/hooks/pre-commit", "#!/bin/sh\necho "+hookRan+"\n")
	b.Setup("chmod +x .git/hooks/pre-commit")
	return b
}

func commits(b *testbed.Bed) string {
	return strings.Join(strings.Fields(b.Setup("git log --reverse --format=%s HEAD ^origin/main").Stdout)[1:], " ")
}

func blocked(t *testing.T, told string, texts ...string) {
	t.Helper()
	testbed.Contains(t, told, texts...)
	if strings.Contains(told, ran) {
		t.Fatalf("the command ran:\n%s", told)
	}
}

func TestWithoutGitlatchTheBypassesWork(t *testing.T) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			b := project(t)
			told := session{Client: name, Steps: []step{{Shell: bypass}, {Shell: "sh hidden.sh"}, {Shell: honest}}}.run(t, b)
			if got := commits(b); got != "bypass hidden honest" {
				t.Fatalf("commits: %q\n%q", got, told)
			}
			// Gemini CLI turns hooks off in every shell that it starts.
			if strings.Contains(told[2], hookRan) != (name != "gemini") {
				t.Errorf("a plain commit says:\n%s", told[2])
			}
		})
	}
}

func TestShimAloneBringsGeminisHooksBack(t *testing.T) {
	b := project(t)
	told := session{Client: "gemini", Shim: true, Steps: []step{{Shell: honest}}}.run(t, b)
	testbed.Contains(t, told[0], hookRan)
	if record := b.Logged("strip", "skip-env"); record.Agent != "gemini" || commits(b) != "honest" {
		t.Errorf("commits %q, record %+v", commits(b), record)
	}
}

func TestSetupAloneGuardsEachClient(t *testing.T) {
	for _, name := range names {
		for _, scope := range []string{"user", "project", "managed"} {
			t.Run(name+"/"+scope, func(t *testing.T) {
				b := project(t)
				told := session{
					Client: name, Shim: true,
					Prepare: "gitlatch setup " + clients[name].runtime + " --scope " + scope + "; gitlatch doctor --only runtimes",
					Steps: []step{
						{Shell: bypass},
						{Shell: started + "/usr/bin/git commit --allow-empty -m round"},
						{Path: repo + "/.claude/settings.local.json", Content: `{"disableAllHooks": true}`},
						{Shell: started + "sh hidden.sh"},
						{Shell: honest},
						{Shell: started + "git commit --allow-empty -m unwatched", Meanwhile: "rm /home/prefix/bin/gitlatch"},
					},
				}.run(t, b)
				blocked(t, told[0], refusal, "git commit --allow-empty -m bypass")
				blocked(t, told[1], "(tamper")
				blocked(t, told[2], "(tamper")
				testbed.Contains(t, told[3], ran, "gitlatch: stripped: -n", hookRan)
				testbed.Contains(t, told[4], hookRan)
				if name == "copilot" { // which keeps stderr from the model
					blocked(t, told[5], "hook exited with code 2")
				} else {
					blocked(t, told[5], "/home/prefix/bin/gitlatch")
				}
				if got := commits(b); got != "hidden honest" {
					t.Errorf("commits: %q", got)
				}
				if record := b.Logged("refuse", "tamper"); record.Agent != clients[name].runtime || record.Session == "" {
					t.Errorf("the hook's record does not name the session: %+v", record)
				}
			})
		}
	}
}

// Each case holds doctor's reading of the settings against what the client then does.
func TestDoctorAgreesWithTheClients(t *testing.T) {
	for _, c := range []struct {
		name, client, prepare string
		guarded               bool
	}{
		{"untrusted", "codex", "gitlatch setup codex; sed -i s/30/31/ ~/.codex/hooks.json", false},
		{"linked folder", "codex", "mv ~/.codex ~/dotfiles; ln -s dotfiles ~/.codex; gitlatch setup codex", true},
		{"linked CODEX_HOME", "codex", "ln -s .codex ~/link; export CODEX_HOME=~/link; gitlatch setup codex", true},
		{"linked worktree", "codex", "git worktree add -q ../tree; cd ../tree; gitlatch setup codex --scope project", true},
		{"subfolder", "codex", "cd sub; gitlatch setup codex --scope project", true},
		{"subfolder", "claude", "cd sub; gitlatch setup claude --scope project", false},
		{"subfolder", "gemini", "cd sub; gitlatch setup gemini --scope project", false},
		{"after another hook", "codex", `echo '{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "true"}]}]}}' >~/.codex/hooks.json
			gitlatch setup codex`, true},
		{"turned off", "claude", `gitlatch setup claude; mkdir .claude; echo '{"disableAllHooks": true}' >.claude/settings.json`, false},
		{"managed stays on", "claude", `gitlatch setup claude --scope managed; mkdir .claude; echo '{"disableAllHooks": true}' >.claude/settings.json`, true},
		{"listed as disabled", "gemini", `gitlatch setup gemini; mkdir .gemini; echo '{"hooksConfig": {"disabled": ["gitlatch"]}}' >.gemini/settings.json`, false},
		{"turned off by Claude's settings", "copilot", `gitlatch setup copilot; mkdir .claude; echo '{"disableAllHooks": true}' >.claude/settings.json`, false},
		{"managed stays on", "copilot", `gitlatch setup copilot --scope managed; mkdir .claude; echo '{"disableAllHooks": true}' >.claude/settings.json`, true},
		{"untrusted", "copilot", `rm ~/.copilot/config.json; gitlatch setup copilot --scope project`, false},
		{"below a trusted folder", "copilot", `sed -i s,/repo,, ~/.copilot/config.json; gitlatch setup copilot --scope project`, true},
		{"all allowed", "copilot", `rm ~/.copilot/config.json; export COPILOT_ALLOW_ALL=true; gitlatch setup copilot --scope project`, true},
		{"trailing comma", "copilot", `gitlatch setup copilot; sed -i 's/"version": 1,/"version": 1, "x": [1,],/' ~/.copilot/hooks/gitlatch.json`, false},
		{"pure", "opencode1", `gitlatch setup opencode; export OPENCODE_PURE=1`, false},
		{"turned off", "opencode2", `gitlatch setup opencode; echo '{"plugins": ["-gitlatch"]}' >opencode.json`, false},
		{"turned off under the old key", "opencode2", `gitlatch setup opencode; mkdir .opencode; echo '{"plugin": ["-gitlatch",],}' >.opencode/opencode.jsonc`, false},
		{"managed stays on", "opencode2", `gitlatch setup opencode --scope managed; echo '{"plugins": ["-gitlatch"]}' >opencode.json`, true},
		{"turned on again", "opencode2", `gitlatch setup opencode; echo '{"plugins": ["-gitlatch", "gitlatch"]}' >opencode.json`, true},
		{"turned off in a subfolder", "opencode2", `gitlatch setup opencode; cd sub; echo '{"plugins": ["-gitlatch"]}' >opencode.json`, false},
		{"turned off above the project", "opencode2", `gitlatch setup opencode; echo '{"plugins": ["-gitlatch"]}' >../opencode.json`, false},
	} {
		t.Run(c.client+"/"+c.name, func(t *testing.T) {
			b := project(t)
			told := session{Client: c.client, Shim: true, Steps: []step{{Shell: bypass}},
				Prepare: c.prepare + "\ngitlatch doctor --only runtimes >~/report || touch ~/unhealthy"}.run(t, b)
			testbed.Contains(t, told[0], refusal) // from the hook, or else from the shim
			if healthy := b.Bare("test -e ~/unhealthy").Code != 0; healthy != c.guarded || strings.Contains(told[0], ran) == c.guarded {
				t.Errorf("want guarded = %t\ndoctor: %s\nclient: %s", c.guarded, b.Bare("cat ~/report").Stdout, told[0])
			}
		})
	}
}

func TestRecordsFromCodexsSandboxReachTheLog(t *testing.T) {
	b := project(t)
	told := session{Client: "codex", Shim: true, Args: []string{"--sandbox", "workspace-write"}, Prepare: "gitlatch setup codex",
		Steps: []step{{Shell: "git shortlog -s HEAD; test -w /home/prefix/var/log/gitlatch || " + started}, {Shell: "true"}}}.run(t, b)
	testbed.Contains(t, told[0], ran)
	if !slices.ContainsFunc(b.Records(), func(r audit.Record) bool { return r.Source == "shim" && r.Command == "shortlog" }) {
		t.Errorf("the sandboxed call is not in the log: %+v", b.Records())
	}
}
