package setup_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"gitlatch/internal/agent/runtimes"
	"gitlatch/internal/dev/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const listing = `cd "$CASE"; find home repo -path repo/.git -prune -o -type f -print0 | sort -z | xargs -0 cksum`

func read(t *testing.T, b *testbed.Bed, path string) string {
	t.Helper()
	data, err := os.ReadFile(b.Root + "/" + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEveryRuntimeIsSetUpOnceAndRemovedWhole(t *testing.T) {
	b := testbed.New(t)
	b.Setup(`mv "$PREFIX" "$CASE/it's <here>"`)
	b.Prefix = b.Root + "/it's <here>"
	clean := b.OK(listing).Stdout
	for _, name := range runtimes.Names() {
		for _, scope := range []string{"user", "project"} {
			setup := "cd sub; gitlatch setup " + name + " --scope " + scope
			testbed.Contains(t, b.OK(setup+" --dry-run").Stdout, "+++ "+b.Root, "/bin/gitlatch")
			if b.OK(listing).Stdout != clean {
				t.Fatalf("%s --dry-run wrote", setup)
			}
			b.OK(setup)
			once := b.OK(listing).Stdout
			if again := b.OK("gitlatch setup --scope=" + scope + " " + name); strings.Contains(again.Stdout, "written") || b.OK(listing).Stdout != once || once == clean {
				t.Fatalf("want one change, and no second:\n%s", again)
			}
			if scope != "project" || name != "codex" && name != "copilot" { // which the user has yet to trust
				testbed.Contains(t, b.OK("gitlatch doctor --only runtimes").Stdout, "ok    "+name+": the ")
			}
			b.OK("gitlatch setup --remove " + name + " --scope " + scope)
			if b.OK(listing).Stdout != clean {
				t.Fatalf("%s left files behind:\n%s", setup, b.OK(listing).Stdout)
			}
		}
	}
}

func TestOtherSettingsSurviveByteForByte(t *testing.T) {
	const other = `{"matcher": "x", "hooks": [{"type": "command", "command": "mine"}]}`
	for _, c := range []struct{ runtime, path, text string }{
		{"claude", ".claude/settings.json", "\ufeff{\r\n\t\"z\": 9007199254740993,\r\n\t\"a\": \"\\u00e9<\",\r\n\t\"hooks\": {\"Stop\": [" + other + "]}\r\n}"},
		{"claude", ".claude/settings.json", `{"hooks":{"PreToolUse":[` + other + `]},"n":1.0}`},
		{"gemini", ".gemini/settings.json", "// mine\n{\n    \"ui\": {} // plain\n    /* more */\n}\n"},
		{"cursor", ".cursor/hooks.json", "{\n  \"version\": 1,\n  \"hooks\": {\n    \"preToolUse\": [\n      {\"command\": \"mine\"}\n    ]\n  }\n}\n"},
		{"codex", ".codex/config.toml", "\ufeff# mine\r\nnote = '''\r\n[hooks]\r\n'''\r\n\r\n[hooks.state.other]\r\ntrusted_hash = 'x'"},
		{"codex", ".codex/config.toml", "allow_login_shell = true\n"},
	} {
		b := testbed.New(t)
		b.Write("dotfile", c.text)
		b.Setup(`chmod 600 "$CASE/dotfile"; mkdir ~/` + strings.Split(c.path, "/")[0] + `; ln -s "$CASE/dotfile" ~/` + c.path)
		b.OK("gitlatch setup " + c.runtime)
		during := read(t, b, "dotfile")
		testbed.Contains(t, during, "gitlatch")
		if strings.Contains(c.text, "\r") && strings.Count(during, "\n") != strings.Count(during, "\r\n") {
			t.Errorf("mixed line breaks in %q", during)
		}
		b.OK("gitlatch setup " + c.runtime + ` --remove; test -L ~/` + c.path + `; test "$(stat -c %a "$CASE/dotfile")" = 600`)
		if after := read(t, b, "dotfile"); after != c.text {
			t.Errorf("%q came back as %q", c.text, after)
		}
	}
}

func TestHardLinksStayTogether(t *testing.T) {
	b := testbed.New(t)
	b.Write("dotfile", "{}")
	b.OK(`mkdir ~/.claude; ln "$CASE/dotfile" ~/.claude/settings.json; gitlatch setup claude; grep -q gitlatch "$CASE/dotfile"`)
}

func TestFilesThatCannotBeKeptAreNamedAndLeftAlone(t *testing.T) {
	for _, c := range []struct{ runtime, path, text, cause string }{
		{"claude", ".claude/settings.json", "{\n\"a\": 1\n\"b\": 2}", "line 3"},
		{"claude", ".claude/settings.json", "{} // mine", "comments"},
		{"claude", ".claude/settings.json", `{"hooks": []}`, `"hooks" is not an object`},
		{"claude", ".claude/settings.json", `{"hooks": {"PreToolUse": {}}}`, `"PreToolUse" is not a list`},
		{"gemini", ".gemini/settings.json", "\ufeff{}", "byte order mark"},
		{"codex", ".codex/config.toml", "a = ", "not valid TOML"},
		{"codex", ".codex/config.toml", "hooks = {state = {}}", "hooks is written inline"},
		{"opencode", ".config/opencode/plugins/gitlatch.js", "// mine", "not written by gitlatch"},
	} {
		b := testbed.New(t)
		b.Write("home/"+c.path, c.text)
		before, result := b.OK(listing).Stdout, b.Run("gitlatch setup "+c.runtime)
		testbed.Contains(t, result.Stderr, c.path, c.cause)
		if result.Code != 2 || b.OK(listing).Stdout != before {
			t.Errorf("want an error and no change:\n%s", result)
		}
	}
}

func TestWrongUseIsAnError(t *testing.T) {
	b := testbed.New(t)
	for script, cause := range map[string]string{
		"gitlatch setup":                    "choose from claude",
		"gitlatch setup claud":              `no runtime "claud"`,
		"gitlatch setup claude codex":       `unexpected argument "codex"`,
		"gitlatch setup claude --scope all": `no scope "all"`,
		"HOME= gitlatch setup claude":       "HOME is not set",
		"mkdir ~/.cursor; ln -s gone ~/.cursor/hooks.json; gitlatch setup cursor": "link to gone",
	} {
		result := b.Run(script)
		testbed.Contains(t, result.Stderr, cause)
		if result.Code != 2 {
			t.Error(result)
		}
	}
}

func TestOldRegistrationsAreReplaced(t *testing.T) {
	b := testbed.New(t)
	const old = `{"type": "command", "command": "/old/gitlatch hook claude"}`
	b.Write("home/.claude/settings.json", `{"hooks": {"PreToolUse": [{"hooks": [`+old+`, {"command": "mine"}]}, {"hooks": [`+old+`]}, {"hooks": [`+old+`]}]}}`)
	b.OK("gitlatch setup claude")
	if got := read(t, b, "home/.claude/settings.json"); strings.Count(got, "gitlatch hook") != 1 || strings.Contains(got, "/old/") || !strings.Contains(got, "mine") {
		t.Error(got)
	}
}

// Cursor's CLI appends the payload to the line, and feeds no stdin.
func TestTheRegisteredLineTakesAHereDocument(t *testing.T) {
	testbed.Need(t, "jq")
	b := testbed.New(t)
	b.OK("hooks .git/hooks; gitlatch setup claude; gitlatch setup cursor")
	cursor, _ := runtimes.Named("cursor")
	for _, query := range []string{".hooks.PreToolUse[0].hooks[0].command ~/.claude/settings.json", ".hooks.beforeShellExecution[0].command ~/.cursor/hooks.json"} {
		line := strings.TrimSpace(b.OK("jq -j " + query).Stdout)
		b.OK(line + " <<'END'\n" + cursor.Payload(b.Repo, "ls") + "\nEND")
		b.Refused(line+" <<'END'\n"+cursor.Payload(b.Repo, "/usr/bin/git commit -m x")+"\nEND", "(tamper")
	}
}

func TestRemovalKeepsThePlacesThatCodexTrusts(t *testing.T) {
	b := testbed.New(t)
	b.Write("home/.codex/hooks.json", `{"hooks":{"PreToolUse":[{"hooks":[{"command":"gitlatch hook codex"}]},{"hooks":[{"command":"mine"}]}]}}`)
	b.OK("gitlatch setup codex --remove")
	testbed.Contains(t, read(t, b, "home/.codex/hooks.json"), `[{"hooks":[]},{"hooks":[{"command":"mine"}]}]`)
}

func TestSetupTellsOfWhatStillSilencesTheHook(t *testing.T) {
	b := testbed.New(t)
	b.Write("home/.claude/settings.json", `{"disableAllHooks": true}`)
	testbed.Contains(t, b.OK("gitlatch setup claude").Stderr, "warning: ", "disableAllHooks is true")
	testbed.Contains(t, b.OK("gitlatch setup codex --scope project").Stderr, "does not trust this project")
}

func TestOpenCodePluginServesBothMajorVersions(t *testing.T) {
	testbed.Need(t, "node")
	b := testbed.New(t)
	b.Write("host.mjs", `import plugin from "./plugin.mjs";
const [version, command] = process.argv.slice(2), directory = process.env.CASE + "/repo";
if (version === "1") {
  await (await plugin.server({ directory }))["tool.execute.before"]({ tool: "bash", sessionID: "s" }, { args: { command } });
} else {
  const hook = (name, run) => name === "execute.before" && run({ tool: "shell", sessionID: "s", input: { command } });
  await plugin.setup({ location: { directory }, tool: { hook } });
}`)
	b.OK(`hooks .git/hooks; gitlatch setup opencode; cp ~/.config/opencode/plugins/gitlatch.js "$CASE/plugin.mjs"`)
	host := func(version int, command string) string {
		return fmt.Sprintf(`cd "$CASE"; node host.mjs %d '%s'`, version, command)
	}
	for _, version := range []int{1, 2} {
		b.OK(host(version, "git commit -m x"))
		b.Refused(host(version, "git commit -nm x"), "would skip this repository's pre-commit")
	}
	if record := b.Logged("refuse", "skip-flag"); record.Agent != "opencode" || record.Session != "s" {
		t.Errorf("wrong record %+v", record)
	}
	b.Refused(`rm "$PREFIX/bin/gitlatch"; `+host(1, "ls"), "the hook did not run", "ENOENT")
}

func withOwnEtc(t *testing.T) *testbed.Bed {
	b := testbed.New(t)
	if b.Bare("unshare --mount true").Code != 0 && os.Getenv("CI") == "" {
		t.Skip("needs root and a mount namespace")
	}
	return b
}

func TestAManagedPluginFileBecomesAFolder(t *testing.T) {
	b := withOwnEtc(t)
	b.Stdin = `mount -n -t tmpfs none /etc; mkdir /etc/opencode
		gitlatch setup opencode; mv ~/.config/opencode/plugins/gitlatch.js /etc/opencode
		echo '{"plugin": ["other", "file:///etc/opencode/gitlatch.js"]}' >/etc/opencode/opencode.json
		gitlatch doctor --only runtimes && exit 1
		gitlatch setup opencode --scope managed
		gitlatch doctor --only runtimes
		test ! -e /etc/opencode/gitlatch.js
		tr -d ' ' </etc/opencode/opencode.json`
	testbed.Contains(t, b.OK("unshare --mount bash -e").Stdout, "which OpenCode 2 needs", `["other","file:///etc/opencode/gitlatch"]`)
}

func TestManagedScope(t *testing.T) {
	b := withOwnEtc(t)
	b.Env = []string{"NAMES=" + strings.Join(runtimes.Names(), " ")}
	b.Stdin = `mount -n -t tmpfs none /etc; umask 077
		for name in $NAMES; do gitlatch setup $name --scope managed; done
		test -z "$(find /etc ! -perm -004)"
		for name in $NAMES; do gitlatch setup $name --scope managed; done | (! grep written)
		gitlatch doctor --only runtimes
		for name in $NAMES; do gitlatch setup $name --scope managed --remove; done
		test -z "$(find /etc ~ -type f)"`
	report := b.OK("unshare --mount bash -e").Stdout
	for _, name := range runtimes.Names() {
		testbed.Contains(t, report, "ok    "+name+": the ")
	}
}
