package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const rule = "[[rule]]\nid = \"a\"\npattern = 'x'\nwhy = \"w\"\ninstead = \"i\"\n"

func mustParse(t *testing.T, toml string, installed bool) *Policy {
	t.Helper()
	policy, err := parse("p.toml", []byte(toml), installed)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestParse_errorsNameTheLine(t *testing.T) {
	second := strings.Replace(rule, `"a"`, `"b"`, 1)
	for toml, want := range map[string]string{
		"\n[guards]\nskip-flags = \"strip\"\n":                   `p.toml:3: unknown key "skip-flags", did you mean "skip-flag"?`,
		"[Guards]\n":                                             `p.toml:1: unknown key "Guards", did you mean "guards"?`,
		"[guards]\r\ndiscard = \"strip\"\r\n":                    `p.toml:2: discard is "strip", want one of ["refuse" "snapshot" "observe"]`,
		rule + "pathes = [\n'a',\n'b']\n" + second:               `p.toml:6: unknown key "pathes", did you mean "paths"?`,
		rule + second + "paths = 'x'\n":                          `p.toml:11: paths must be a list in [brackets]`,
		rule + "paths = ['[']\n":                                 `p.toml:6: "[" is not a valid glob`,
		rule + rule:                                              `p.toml:7: id "a" is already a rule's or a guard's`,
		"# none\n[[rule]]\nid = 'a'\npaths = ['x']\nwhy = ' '":   `p.toml:5: [[rule]] needs "why"`,
		"[rule]\nid = 'a'\n":                                     `p.toml:1: write each rule as [[rule]]`,
		"[log]\nrequired = 'yes'\nmax_age_days = -1\n":           "p.toml:2: required must be true or false\np.toml:3: max_age_days is -1",
		"git = 'git'\n":                                          `p.toml:1: git is "git", want an absolute path`,
		"a = \n":                                                 `p.toml:1: `,
		"\xff\xfeg\x00i\x00":                                     `save it as UTF-8`,
		"a = " + strings.Repeat("[", 100_000):                    `nested more than 16 levels deep`,
		"a = '''x''''\nb = " + strings.Repeat("{a=", 50_000):     `nested more than 16 levels deep`,
		strings.Repeat("a.", 50_000) + "a = 1":                   `nested more than 16 levels deep`,
		strings.Repeat("# padding\n", 30_000):                    `larger than 256 kB`,
		"[[command]]\nid='a'\nwhy='w'\ninstead='i'\nflags=['f']": `p.toml:5: flag "f" must begin with a dash`,
	} {
		if _, err := parse("p.toml", []byte(toml), true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q:\n got %v\nwant %s", toml, err, want)
		}
	}
}

func TestParse_asPeopleSaveIt(t *testing.T) {
	clean := "allow = \"root\"\n[guards]\nskip-flag = \"strip\"\n" + strings.Replace(rule, `"w"`, "'''a\nb'''", 1)
	want := mustParse(t, clean, true).Settings()
	for _, toml := range []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.Replace(clean, "strip", "Strip", 1), strings.TrimSpace(clean)} {
		if got := mustParse(t, toml, true); !slices.Equal(got.Settings(), want) || got.Rules[0].Why != "a\nb" {
			t.Errorf("%q: got %v", toml, got.Settings())
		}
	}
	mustParse(t, strings.Replace(rule, "'x'", "'"+strings.Repeat("[.{", 40)+"' # "+strings.Repeat("[", 40), 1), true)
}

func TestForRepo_layers(t *testing.T) {
	installed := mustParse(t, `
guards = { skip-flag = "strip", unsigned = "observe" }
[[repo]]
path = "/srv/fixtures/**"
guards = { missing-hook = "observe", plumbing = "observe" }`, true)
	file := mustParse(t, `guards = { skip-flag = "observe", unsigned = "strip", plumbing = "refuse", uninstalled-hook = "refuse" }`+"\n"+rule, false)
	got := installed.ForRepo("/srv/fixtures/a/b", nil, file, file)
	for guard, want := range map[string]Mode{SkipFlag: Strip, Unsigned: Strip, MissingHook: Observe, Plumbing: Refuse, UninstalledHook: Refuse, SkipEnv: Strip} {
		if got.Mode(guard, true) != want {
			t.Errorf("%s is %s, want %s", guard, got.Mode(guard, true), want)
		}
	}
	if len(got.Rules) != 1 || installed.ForRepo("/srv/fixtures-2", nil).Mode(MissingHook, true) != Refuse || installed.Mode(Unsigned, true) != Observe {
		t.Errorf("rules %v, or the section leaks", got.Rules)
	}
}

func TestLoadRepo_untrusted(t *testing.T) {
	for name, test := range map[string]struct {
		make func(path string) error
		want string
	}{
		"fifo":   {func(path string) error { return syscall.Mkfifo(path, 0o644) }, "not a regular file"},
		"link":   {func(path string) error { return os.Symlink("/etc/passwd", path) }, "is a symbolic link"},
		"git":    {func(path string) error { return os.WriteFile(path, []byte("git = '/bin/true'"), 0o644) }, `:1: only the installed policy may set "git"`},
		"repo":   {func(path string) error { return os.WriteFile(path, []byte("[[repo]]\npath = '/**'"), 0o644) }, `may set "repo"`},
		"larger": {func(path string) error { return os.WriteFile(path, make([]byte, MaxSize+1), 0o644) }, "the limit is 256 kB"},
	} {
		dir := t.TempDir()
		if err := test.make(filepath.Join(dir, RepoFile)); err != nil {
			t.Fatal(err)
		}
		if _, err := LoadRepo(dir); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %s", name, err, test.want)
		}
	}
}

func FuzzParseRepo(f *testing.F) {
	f.Add(rule + "[guards]\nskip-env = 'observe'\n[branches]\nprotected = ['main']")
	f.Add("rule = [{id = \"\"\"a\"\"\"\", x = [[1]]}]\n[[command]]\nflags = ['-f']")
	f.Fuzz(func(t *testing.T, toml string) {
		file, err := ParseRepo("p.toml", []byte(toml))
		if err != nil {
			return
		}
		got := Default().ForRepo("/r", nil, file)
		for _, guard := range Guards {
			if got.Mode(guard.ID, true) > guard.Default || got.Git != "" || got.Allow != AllowTerminal {
				t.Fatalf("%q loosens %s", toml, guard.ID)
			}
		}
	})
}
