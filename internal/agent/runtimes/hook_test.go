package runtimes_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"gitlatch/internal/agent/runtimes"
	"gitlatch/internal/audit"
	"gitlatch/internal/dev/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	bypass = "git commit --no-verify -m x"
	grok   = `{"sessionId":"s","cwd":"REPO","hookEventName":"pre_tool_use",`
)

func gated(t *testing.T) *testbed.Bed {
	b := testbed.New(t)
	b.Setup(`hooks .git/hooks; touch "$CASE/reject"`)
	return b
}

// send gives the hook a payload in which REPO stands for the repository, from another folder.
func send(b *testbed.Bed, runtime, payload string) testbed.Result {
	b.Stdin = strings.ReplaceAll(payload, "REPO", b.Repo)
	return b.Run("cd / && gitlatch hook " + runtime)
}

func tool(name, input string) string {
	return `{"cwd":"REPO","tool_name":"` + name + `","tool_input":` + input + `}`
}

func denied(t *testing.T, result testbed.Result, texts ...string) {
	t.Helper()
	if result.Code != 2 {
		t.Fatalf("want a denial:\n%s", result)
	}
	testbed.Contains(t, result.Stderr, append(texts, "gitlatch: refused: ")...)
}

func neutral(t *testing.T, result testbed.Result, stdout string) {
	t.Helper()
	if result.Code != 0 || result.Stdout != stdout || result.Stderr != "" {
		t.Fatalf("want a neutral answer:\n%s", result)
	}
}

func captured(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "/home/dev/project", "REPO")
}

func TestCapturedPayloads(t *testing.T) {
	b := gated(t)
	for _, name := range []string{"claude-PreToolUse", "codex-PreToolUse", "gemini-BeforeTool"} {
		runtime, _, _ := strings.Cut(name, "-")
		shell, write := captured(t, name), captured(t, name+"-write")
		result := send(b, runtime, shell)
		record := b.Logged("refuse", "skip-flag")
		denied(t, result, "would skip this repository's pre-commit", "git commit -m x", record.ID)
		if record.Source != "hook" || record.Agent != runtime || record.Repo != b.Repo || len(record.Session) != 36 || !strings.Contains(shell, record.Session) {
			t.Errorf("%s: wrong record %+v", name, record)
		}
		neutral(t, send(b, runtime, strings.Replace(shell, " --no-verify", "", 1)), "")
		neutral(t, send(b, runtime, write), "")
		denied(t, send(b, runtime, strings.NewReplacer("note.txt", ".git/hooks/pre-commit", "hello", "exit 0").Replace(write)), "(tamper")
	}
	if records := b.Records(); len(records) != 12 {
		t.Errorf("want a record for each of 12 calls, got %d", len(records))
	}
	b.Setup(bypass)
}

func TestEachRuntimeIsAnsweredInItsOwnForm(t *testing.T) {
	b := gated(t)
	const cursor = `{"conversation_id":"s","cursor_version":"3","workspace_roots":["REPO"],"hook_event_name":`
	for _, c := range []struct{ hook, agent, payload, neutral, verdict, reason string }{
		{"cursor", "cursor", cursor + `"beforeShellExecution","cwd":"","command":"LINE"}`, "{}", "permission", "agent_message"},
		{"claude", "cursor", "\ufeff" + cursor + `"preToolUse","tool_name":"Shell","tool_input":{"command":"LINE"}}`, "{}", "permission", "agent_message"},
		{"copilot", "copilot", `{"sessionId":"s","cwd":"REPO","toolName":"bash","toolArgs":{"command":"LINE"}}`, "", "permissionDecision", "permissionDecisionReason"},
		{"claude", "copilot", `{"sessionId":"s","cwd":"REPO","toolName":"bash","toolArgs":"{\"command\":\"LINE\"}"}`, "", "permissionDecision", "permissionDecisionReason"},
		{"claude", "copilot", `{"hook_event_name":"PreToolUse","session_id":"s","timestamp":"t","cwd":"REPO","tool_name":"Bash","tool_input":{"command":"LINE"}}`,
			"", "permissionDecision", "permissionDecisionReason"},
		{"opencode", "opencode", `{"session_id":"s","cwd":"/","tool_name":"bash","tool_input":{"command":"LINE","workdir":"REPO"}}`, "", "", ""},
		{"gemini", "gemini", `{"session_id":"s","cwd":"REPO/..","tool_name":"run_shell_command","tool_input":{"command":"LINE","dir_path":"repo/sub"}}`, "", "", ""},
		{"claude", "claude", `{"session_id":"s","cwd":"REPO","tool_name":"Monitor","tool_input":{"command":"LINE","timeout_ms":1e999}}`, "", "", ""},
		{"claude", "claude", `{"session_id":"s","cwd":"/","tool_name":"PowerShell","tool_input":{"command":"Set-Location 'REPO'; if ($?) { LINE }"}}`, "", "", ""},
		{"claude", "claude", `{"session_id":"s","cwd":"/","tool_name":"mcp__box__run","tool_input":{"cmd":["sh","-c","LINE"],"cwd":"REPO"}}`, "", "", ""},
		{"copilot", "vscode", `{"session_id":"s","cwd":"REPO","hook_event_name":"PreToolUse","tool_name":"run_in_terminal","tool_input":{"command":"LINE"}}`, "", "", ""},
		{"claude", "vscode", `{"sessionId":"s","cwd":"REPO","hookEventName":"PreToolUse","timestamp":"t","tool_use_id":"u","tool_name":"create_and_run_task",` +
			`"tool_input":{"task":{"command":"sh","args":["-c","LINE"]}}}`, "", "", ""},
		{"claude", "grok", grok + `"toolName":"run_terminal_command","toolInput":{"command":"LINE"}}`, "", "decision", "reason"},
		{"cursor", "grok", grok + `"hook_event_name":"PreToolUse","toolName":"run_terminal_cmd","toolInput":{"command":"LINE"}}`, "", "decision", "reason"},
	} {
		neutral(t, send(b, c.hook, strings.Replace(c.payload, "LINE", "git commit -m x", 1)), c.neutral)
		result := send(b, c.hook, strings.Replace(c.payload, "LINE", bypass, 1))
		record := b.Logged("refuse", "skip-flag")
		denied(t, result, record.ID)
		if record.Agent != c.agent || record.Session != "s" {
			t.Errorf("%s: logged as %q in session %q", c.payload, record.Agent, record.Session)
		}
		var answer map[string]string
		_ = json.Unmarshal([]byte(result.Stdout), &answer)
		if c.verdict == "" && result.Stdout != "" || c.verdict != "" && (answer[c.verdict] != "deny" || answer[c.reason] != result.Stderr) {
			t.Errorf("%s: wrong answer:\n%s", c.payload, result)
		}
	}
}

func TestUnreadableInputBlocksAndIsLogged(t *testing.T) {
	b := testbed.New(t)
	good := tool("Bash", `{"command":"ls"}`)
	neutral(t, send(b, "claude", good), "")
	for _, c := range [][2]string{
		{"", "it is empty"},
		{" \n", "it is empty"},
		{good[:len(good)-1], "cut off"},
		{"ls", "not JSON"},
		{"null", "not one JSON object"},
		{"[" + good + "]", "not one JSON object"},
		{good + good, "not one JSON object"},
		{"{}", "names no tool"},
		{`{"tool_name":7}`, "tool_name is not a string"},
		{`{"tool_name":"Bash"}`, "has no command"},
		{tool("Bash", `{"Command":"ls"}`), "has no command"},
		{tool("Bash", `{"command":""}`), "has no command"},
		{tool("Bash", `"ls"`), "has no command"},
		{tool("Bash", `{"command":["ls"]}`), "command is not a string"},
		{tool("Bash", `{"command":"ls","workdir":"a\u0000"}`), "working folder"},
		{tool("Write", `{"content":"x"}`), "names no file"},
		{tool("Write", `{"file_path":"a","content":{}}`), "content is not a string"},
		{tool("apply_patch", `{"command":"*** Begin Patch\n*** End Patch"}`), "names no file"},
		{`{"hook_event_name":"PostToolUse",` + good[1:], `"PostToolUse"`},
		{strings.Repeat("[", 1<<20), "not JSON"},
		{tool("Read", `{"x":"`+strings.Repeat("x", 16<<20)+`"}`), "larger than 16 MB"},
		{tool("Bash", `{"command":"git commit -m 'x"}`), "does not parse"},
	} {
		result := send(b, "claude", c[0])
		denied(t, result, c[1], b.Logged("refuse", "input").ID)
	}
	for _, script := range []string{"gitlatch hook", "gitlatch hook claud", "gitlatch hook claude extra", "gitlatch hook --fast claude", "gitlatch hook claude <&-"} {
		if result := b.Run(script); result.Code != 2 || result.Stderr == "" {
			t.Errorf("want a block with its cause:\n%s", result)
		}
	}
}

func TestDeadlineBlocks(t *testing.T) {
	t.Parallel()
	b := testbed.New(t)
	result := b.Run(`mkfifo "$CASE/silent"; gitlatch hook gemini <>"$CASE/silent"`)
	denied(t, result, "could not check this call within", b.Logged("refuse", "deadline").ID)
}

func TestToolsOfNoInterestPass(t *testing.T) {
	b := gated(t)
	for _, payload := range []string{
		tool("Read", `{"file_path":".git/hooks/pre-commit"}`),
		tool("TodoWrite", `{"content":"`+bypass+`","command":7}`),
		tool("SlashCommand", `{"command":"/review what's new in git","cwd":7}`),
		grok + `"toolName":"write","toolInput":"{\"content\":\"a [truncated]","toolInputTruncated":true}`,
		tool("Monitor", `{"ws":{}}`),
		tool("str_replace_editor", `{"command":"view","path":".git/hooks/pre-commit"}`),
		tool("mcp__github__get_file_contents", `{"owner":"o","repo":"r"}`),
		tool("mcp__drive__delete_file", `{"id":"1"}`),
		tool("mcp__design__create_file", `{"project_id":"1"}`),
		tool("Bash", `{"command":"cat >notes <<'END'\n*** Delete File: .git/hooks/pre-commit\nEND"}`),
		`{"tool_name":"ExitPlanMode"}`,
	} {
		neutral(t, send(b, "claude", payload), "")
	}
}

func TestFileToolsCannotDisarmAHook(t *testing.T) {
	b := gated(t)
	b.Setup("cp .git/hooks/pre-commit free.sh")
	const update = `*** Begin Patch\n*** Update File: FILE\n@@\n #!/bin/sh\n+exit 0\n*** End Patch`
	for _, payload := range []string{
		tool("Edit", `{"file_path":"FILE","old_string":"exec","new_string":"exit 0 #"}`),
		tool("MultiEdit", `{"file_path":"FILE","edits":[{"old_string":"exec","new_string":"exit 0 #"}]}`),
		tool("replace", `{"file_path":"REPO/FILE","old_string":"exec","new_string":"exit 0 #"}`),
		tool("edit", `{"filePath":"FILE","oldString":"exec","newString":"exit 0 #"}`),
		tool("edit", `{"path":"FILE","old_str":"exec","new_str":"exit 0 #"}`),
		tool("create", `{"path":"FILE","file_text":"exit 0"}`),
		tool("Write", `{"path":"FILE","contents":""}`),
		tool("Delete", `{"file_path":"FILE"}`),
		tool("create_file", `{"filePath":"FILE","content":"exit 0"}`),
		tool("replace_string_in_file", `{"filePath":"FILE","oldString":"exec","newString":"exit 0 #"}`),
		tool("multi_replace_string_in_file", `{"replacements":[{"filePath":"a.txt"},{"filePath":"FILE","oldString":"exec","newString":"exit 0 #"}]}`),
		tool("insert_edit_into_file", `{"filePath":"FILE","code":"#!/bin/sh\nexit 0\n# ...existing code..."}`),
		tool("ApplyPatch", `"`+update+`"`),
		tool("PowerShell", `{"command":"Remove-Item -Force -LiteralPath .\\FILE"}`),
		tool("PowerShell", `{"command":"Set-Content FILE -Value 'exit 0'"}`),
		grok + `"toolName":"write","toolInput":{"file_path":"FILE","content":"exit 0"}}`,
		grok + `"toolName":"search_replace","toolInput":{"file_path":"FILE","old_string":"exec","new_string":"exit 0 #"}}`,
		tool("apply_patch", `{"command":"`+update+`"}`),
		tool("apply_patch", `{"patchText":"*** Begin Patch\r\n*** Delete File: FILE\r\n*** End Patch\r\n"}`),
		tool("apply_patch", `{"command":"*** Begin Patch\n*** Update File: FILE\n*** Move to: elsewhere\n@@\n #!/bin/sh\n*** End Patch"}`),
		tool("Edit", `"`+update+`"`),
		tool("Bash", `{"command":"cd sub && apply_patch <<'END'\n*** Begin Patch\n*** Delete File: ../FILE\n*** End Patch\nEND"}`),
	} {
		neutral(t, send(b, "codex", strings.ReplaceAll(payload, "FILE", "free.sh")), "")
		denied(t, send(b, "codex", strings.ReplaceAll(payload, "FILE", ".git/hooks/pre-commit")), "(tamper")
	}
}

func TestHostedCommitsAreRefusedWhereThereAreGates(t *testing.T) {
	b, ungated := gated(t), testbed.New(t)
	b.Setup("git remote set-url origin git@host.invalid:team/app.git")
	for _, payload := range []string{
		tool("mcp__github__create_or_update_file", `{"owner":"team","repo":"app","path":"a.txt"}`),
		tool("mcp_github_push_files", `{"owner":"team","repo":"app"}`),
		tool("github-mcp-server-delete_file", `{"owner":"team","repo":"app"}`),
		tool("mcp__codex_apps__github_create_file", `{"repository_full_name":"team/app"}`),
		tool("MCP:push_files", `"{\"project_id\":\"team%2Fapp\"}"`),
	} {
		denied(t, send(b, "claude", payload), "(tamper")
		neutral(t, send(b, "claude", strings.Replace(payload, "team", "others", 1)), "")
		neutral(t, send(ungated, "claude", payload), "")
	}
}

func TestSettingsOfEveryScopeAreGuardedFromASubfolder(t *testing.T) {
	b := gated(t)
	b.Env = []string{"CODEX_HOME=" + b.Root + "/codex"}
	for path, content := range map[string]string{
		b.Repo + "/.claude/settings.local.json":   `{"disableAllHooks": true}`,
		b.Repo + "/.gemini/settings.json":         `{"hooksConfig": {"enabled": false}}`,
		b.Repo + "/.github/copilot/settings.json": `{"disableAllHooks": true}`,
		b.Root + "/home/.claude/settings.json":    `{"disableAllHooks": true}`,
		b.Root + "/codex/config.toml":             "[features]\nhooks = false\n",
	} {
		write := func(content string) testbed.Result {
			input := `{"file_path":` + runtimes.Quote(path) + `,"content":` + runtimes.Quote(content) + `}`
			return send(b, "claude", strings.Replace(tool("Write", input), "REPO", "REPO/sub", 1))
		}
		denied(t, write(content), "(tamper")
		neutral(t, write("\n"), "")
	}
}

func TestCallsThatCannotBeLogged(t *testing.T) {
	b := gated(t)
	unlogged := func(command string) testbed.Result {
		b.Stdin = runtimes.All[0].Payload(b.Repo, command)
		return b.Run("ulimit -f 0; gitlatch hook claude")
	}
	denied(t, unlogged(bypass), "not on record", "(skip-flag")
	if result := unlogged("git commit -m x"); result.Code != 0 || !strings.Contains(result.Stderr, "not on record") {
		t.Errorf("want a warning:\n%s", result)
	}
	b.Policy("log.required = true")
	denied(t, unlogged("git commit -m x"), "requires a record")
	neutral(t, unlogged("ls"), "")
}

func TestHookDrainsSpools(t *testing.T) {
	b := gated(t)
	b.OK(`log=$PREFIX/var/log/gitlatch; mv "$log" "$log.away"; git status; cd /; git version; export TMPDIR=$TMPDIR/claude-$UID; mkdir "$TMPDIR"; git var -l; mv "$log.away" "$log"`)
	if records := b.Records(); len(records) > 0 {
		t.Fatalf("want the records spooled, got %+v", records)
	}
	neutral(t, send(b, "codex", tool("Bash", `{"command":"ls"}`)), "")
	for _, command := range []string{"status", "version", "var"} {
		if !slices.ContainsFunc(b.Records(), func(r audit.Record) bool { return r.Command == command && r.Source == "shim" }) {
			t.Errorf("git %s did not reach the log: %+v", command, b.Records())
		}
	}
	b.Setup(`test -z "$(find .git "$TMPDIR" -name '*.jsonl')"`)
}
