// Package scripts_test tests the installer with --prefix, and what scripts/release builds.
// System and user installations need a root of their own: see scripts/test-debian.
package scripts_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// builder returns a bed that can build, and has a copy of the source in the repository $CASE/source.
func builder(t *testing.T) *testbed.Bed {
	t.Helper()
	b := testbed.New(t)
	settings, err := exec.Command("go", "env").Output()
	if err != nil {
		t.Fatal(err)
	}
	b.Write("go.env", string(settings))
	b.Env = []string{"SOURCE=" + testbed.Source(), "HOST_PATH=" + os.Getenv("PATH")}
	b.Setup(`mkdir ../source; tar -C "$SOURCE" --exclude=./.git -c . | tar -C ../source -x
		cd ../source; git init -q; save source`)
	return b
}

// withGo begins a script that builds with the caches of the go command that runs the tests.
const withGo = `eval "$(grep -E '^GO(CACHE|MODCACHE|PROXY|SUMDB|NOSUMDB|FLAGS)=' "$CASE/go.env" | sed 's/^/export /')"
PATH=$PATH:$HOST_PATH
`

// doesItsJob expects the installation in $CASE/NAME to strip and log a bypass that bare git allows.
func doesItsJob(t *testing.T, b *testbed.Bed, name string) {
	t.Helper()
	b.Setup(`hooks .git/hooks; touch ../reject; git commit --allow-empty -qnm bare`)
	prefix := `"$CASE/` + name + `"`
	b.Hooks()
	result := b.Bare(`PATH=` + prefix + `/lib/gitlatch/bin:$PATH; git commit --allow-empty -nm guarded`)
	if result.Code == 0 || !slices.Contains(b.Hooks(), "pre-commit") {
		t.Fatalf("want the hook to reject the commit:\n%s", result)
	}
	testbed.Contains(t, b.Setup(`grep -rh guarded `+prefix+`/var/log/gitlatch`).Stdout, `"verdict":"strip"`)
	b.Setup(`rm ../reject; ` + prefix + `/bin/gitlatch run -- git commit --allow-empty -qm honest`)
	testbed.Contains(t, strings.Join(b.Hooks(), " "), "pre-commit")
}

func TestInstall_fromAClone(t *testing.T) {
	b := builder(t)
	result := b.Setup(withGo + `git clone -q "file://$CASE/source" "../a clone"; git -C "../a clone" tag v7.8.9
		(umask 077; cd ..; "a clone/install.sh" --prefix "it's here")
		test -z "$(git -C "../a clone" status --porcelain --ignored)$(ls -A "$TMPDIR")"
		test -z "$(find "$HOME" ! -type d ! -path '*/go/telemetry/*')$(find "../it's here" ! -type l ! -name '*.jsonl' ! -perm -044)"
		rm -rf "../a clone" ../source; "../it's here/bin/gitlatch" --version`)
	testbed.Contains(t, result.Stdout, "commit --no-verify: stripped, and the hook ran", "gitlatch version 7.8.9")
	doesItsJob(t, b, "it's here")
}

// unpacked returns a bed with $CASE/archive laid out as a release archive is, and installed in $CASE/p.
func unpacked(t *testing.T) *testbed.Bed {
	t.Helper()
	b := builder(t)
	b.Setup(withGo + `"$SOURCE/scripts/build" ../archive/files; cp "$SOURCE/install.sh" ../archive`)
	b.Setup(`../archive/install.sh --prefix ../p`)
	return b
}

func TestInstall_againWhileGitRuns(t *testing.T) {
	b := unpacked(t)
	b.Setup(`echo 'allow = "never"' >../p/etc/gitlatch/policy.toml; chmod 750 ../p/var/log/gitlatch
		mkdir -p ../p/etc/gitlatch/policy.d; printf '[log]\nmax_age_days = 123\n' >../p/etc/gitlatch/policy.d/team.toml
		# The first release had a folder of hooks.
		mkdir ../p/lib/gitlatch/hooks; ln -s ../bin/git ../p/lib/gitlatch/hooks/pre-push
		echo lib/gitlatch/hooks/pre-push >>../p/lib/gitlatch/manifest
		(while [ ! -e ../stop ]; do ../p/bin/gitlatch run -- git status -s >/dev/null; done) & busy=$!
		trap 'touch ../stop' EXIT
		for _ in 1 2 3; do ../archive/install.sh --prefix ../p; done
		touch ../stop; wait $busy
		grep -q never ../p/etc/gitlatch/policy.toml
		test "$(stat -c %a ../p/var/log/gitlatch)" = 750
		grep -q 123 ../p/etc/gitlatch/policy.d/team.toml
		test ! -e ../p/lib/gitlatch/hooks`)
	doesItsJob(t, b, "p")
}

func TestInstall_uninstallRemovesOnlyItsOwn(t *testing.T) {
	b := unpacked(t)
	got := b.Setup(`cd ../p; mkdir -p etc/gitlatch/policy.d; touch bin/other lib/gitlatch/exec/other etc/gitlatch/policy.d/team.toml
		../archive/install.sh --uninstall --prefix .; ../archive/install.sh --prefix=. --uninstall
		find . ! -type d | sed 's/[^/]*jsonl$/LOG/' | sort -u`).Stdout
	want := "./bin/other\n./etc/gitlatch/policy.d/team.toml\n./etc/gitlatch/policy.toml\n./lib/gitlatch/exec/other\n./var/log/gitlatch/LOG\n"
	if got != want {
		t.Errorf("left:\n%swant:\n%s", got, want)
	}
}

func TestInstall_failsAloud(t *testing.T) {
	b := unpacked(t)
	for _, c := range []struct{ script, want string }{
		{`install --prefix`, "--prefix needs a folder"},
		{`install --prefix ''`, "--prefix needs a folder"},
		{`install --prefix --uninstall`, "--prefix needs a folder"},
		{`install --prefix ../q --force`, "unknown option --force"},
		{`install --prefix ../q --divert`, "does not go with --prefix"},
		{`install --prefix ../q:r`, "colon"},
		{`echo 'alow = 1' >../p/etc/gitlatch/policy.toml; install --prefix ../p`, "does not work yet"},
		{`ln -s /a ../p/lib/gitlatch/etc; install --prefix ../p`, "leave --prefix out"},
		{`printf '\177ELF' >../archive/files/bin/gitlatch; install --prefix ../q`, "do not run on this"},
	} {
		result := b.Bare(`install() { ../archive/install.sh "$@"; }; ` + c.script)
		if result.Code == 0 || !strings.Contains(result.Stderr, c.want) {
			t.Errorf("want a failure with %q:\n%s", c.want, result)
		}
	}
	b.Setup(`test ! -e ../q`)
}
