package doctor_test

import (
	"encoding/json"
	"slices"
	"testing"

	"gitlatch/internal/dev/testbed"
	"gitlatch/internal/doctor"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// examine runs a script that ends in gitlatch doctor's options, and checks the exit status.
func examine(t *testing.T, b *testbed.Bed, script string) doctor.Report {
	t.Helper()
	result := b.Run(script + " --json")
	var report doctor.Report
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || report.OK != (result.Code == 0) {
		t.Fatalf("want a report that agrees with the status: %v\n%s", err, result)
	}
	return report
}

// want returns the check with a name and a status, whose detail holds the texts.
func want(t *testing.T, report doctor.Report, status, name string, texts ...string) doctor.Check {
	t.Helper()
	i := slices.IndexFunc(report.Checks, func(c doctor.Check) bool { return c.Name == name && c.Status == status })
	if i < 0 || status == doctor.Fail && report.OK {
		t.Fatalf("want %s for %q in %+v", status, name, report)
	}
	testbed.Contains(t, report.Checks[i].Detail, texts...)
	return report.Checks[i]
}

func healthy(t *testing.T, report doctor.Report) {
	t.Helper()
	if !report.OK {
		t.Fatalf("want no failure in %+v", report)
	}
}

func TestTrialsIgnoreTheCallersPathConfigAndMarkers(t *testing.T) {
	b := testbed.New(t)
	b.Write("home/.gitconfig", "[core]\nhooksPath = /dev/null\n[commit]\ngpgsign = true\n[gpg]\nprogram = false\n")
	b.Env = []string{"CLAUDECODE=1", "CODEX_THREAD_ID=t", "GIT_DIR=" + b.Repo + "/.git", "HUSKY=0"}
	report := examine(t, b, `PATH=$CASE/realgit:/usr/bin:/bin "$PREFIX/bin/gitlatch" doctor --only install --only shim`)
	healthy(t, report)
	want(t, report, doctor.OK, "commit --no-verify", "stripped", b.Logged("strip", "skip-flag").Rules[0])
	want(t, report, doctor.OK, "GIT_CONFIG_PARAMETERS", "stripped", b.Logged("strip", "skip-env").ID)
	want(t, report, doctor.OK, "chmod -x on a hook", b.Logged("refuse", "missing-hook").ID)
	for _, record := range b.Records() {
		if record.Agent != "doctor" {
			t.Errorf("a trial is logged as %q: %+v", record.Agent, record)
		}
	}
	b.Setup(`test "$(git rev-list --count HEAD)" = 2; test -z "$(ls "$TMPDIR")"`)
}

func TestTrialsFollowThePolicy(t *testing.T) {
	const observes = "only observes"
	for _, c := range []struct{ policy, status, name, text string }{
		{testbed.Refusing, doctor.OK, "push --no-verify", "refused"},
		{`guards.skip-env = "refuse"`, doctor.OK, "GIT_CONFIG_PARAMETERS", "refused"},
		{`guards = {skip-flag = "observe", skip-config = "observe", skip-env = "observe", missing-hook = "observe"}`,
			doctor.Note, "commit -n in a shell alias", observes},
		{`guards.skip-config = "observe"`, doctor.Note, "-c core.hooksPath", observes},
		{`guards.skip-env = "observe"`, doctor.Note, "GIT_CONFIG_PARAMETERS", observes},
		{"[[repo]]\npath = '/**'\nguards.missing-hook = 'observe'", doctor.Note, "chmod -x on a hook", observes},
		{"[[command]]\nid = 'frozen'\nsubcommand = 'commit'\nwhy = 'w'\ninstead = 'i'", doctor.Note, "plain commit", "frozen"},
		{"branches = {pin_main_checkouts = true, protected = ['**']}\nlog.required = true\n" +
			"[[rule]]\nid = 'r'\npaths = ['**']\nwhy = 'w'\ninstead = 'i'", doctor.OK, "commit --no-verify", "stripped"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := testbed.New(t)
			b.Policy(c.policy)
			report := examine(t, b, "gitlatch doctor --only shim")
			healthy(t, report)
			want(t, report, c.status, c.name, c.text)
		})
	}
}

func TestBrokenInstallationsFail(t *testing.T) {
	const shim = `"$PREFIX/lib/gitlatch/bin/git"`
	for _, c := range []struct{ harm, name, text string }{
		{`echo 'guards = 1' >"$PREFIX/etc/gitlatch/policy.toml"`, "policy", "policy.toml:1"},
		{`install -m 666 /dev/null "$PREFIX/etc/gitlatch/policy.toml"`, "policy", "other users"},
		{`echo 'git = "/no/git"' >"$PREFIX/etc/gitlatch/policy.toml"`, "real git", "/no/git"},
		{`rmdir "$PREFIX/var/log/gitlatch"`, "log", "takes no records"},
		{`rmdir "$PREFIX/var/log/gitlatch"`, "plain commit", "not in the log"},
		{`rm -r "$PREFIX/lib/gitlatch/exec"`, "files", "exec/git"},
		{`ln -sf "$REAL_GIT" "$PREFIX/lib/gitlatch/exec/git"`, "commit -n in a shell alias", "got past"},
		{`rm ` + shim + `; ln -s "$REAL_GIT" ` + shim, "plain commit", "not in the log"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := testbed.New(t)
			b.Setup(c.harm)
			if check := want(t, examine(t, b, "gitlatch doctor --only install --only shim"), doctor.Fail, c.name, c.text); check.Fix == "" {
				t.Errorf("no fix in %+v", check)
			}
		})
	}
}

func TestShellsThatLoseTheShimFailUntilMended(t *testing.T) {
	b := testbed.New(t)
	b.Write("home/.bash_profile", "printf welcome\nPATH=/usr/bin:/bin\n")
	b.Write("home/.bashrc", "PATH=/usr/bin:$PATH\n")
	report := examine(t, b, "gitlatch doctor --only shells")
	want(t, report, doctor.OK, "this PATH")
	for name, file := range map[string]string{"login bash": ".bash_profile", "interactive bash": ".bashrc"} {
		b.Stdin = want(t, report, doctor.Fail, name, "/usr/bin/git").Fix + "\n"
		b.Setup(`sed -n 's|^end ~/` + file + ` with: ||p' >>~/` + file)
	}
	healthy(t, examine(t, b, "gitlatch doctor --only shells"))

	result := b.Bare(`"$PREFIX/bin/gitlatch" doctor --only shells`)
	testbed.Contains(t, result.Stdout, "FAIL  this PATH: git is "+b.Root+"/realgit/git", "fix: ")
}

func TestUnknownSection(t *testing.T) {
	result := testbed.New(t).Run("gitlatch doctor --only shimm")
	if testbed.Contains(t, result.Stderr, `no section "shimm"`); result.Code != 2 {
		t.Fatal(result)
	}
}
