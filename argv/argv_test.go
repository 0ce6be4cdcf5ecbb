package argv

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func call(line string, env ...string) *Invocation { return Parse(strings.Fields(line), env) }

// realGit returns what the installed git prints on both streams, in a new repository.
func realGit(t *testing.T, env []string, args ...string) (string, error) {
	t.Helper()
	git, dir := cmp.Or(os.Getenv("GITLATCH_TEST_GIT"), "/usr/bin/git"), t.TempDir()
	if err := exec.Command(git, "init", "-q", "--template=", dir).Run(); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(git, args...)
	cmd.Dir, cmd.Env = dir, append([]string{"LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "PATH=/usr/bin:/bin"}, env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestTables(t *testing.T) {
	builtins, _ := realGit(t, nil, "--list-cmds=builtins")
	names := []string{"config set", "config unset", "stash drop", "worktree remove"}
	for name := range strings.FieldsSeq(readOnlyBuiltins + " " + otherBuiltins) {
		if names = append(names, name); !has(builtins, name) {
			t.Errorf("%s is no builtin of this git", name)
		}
	}
	for _, name := range names {
		inv := call("git " + name)
		if !inv.HasTable() {
			continue
		}
		usage, _ := realGit(t, nil, inv.UsageArgs()...)
		installed, table := readUsage(usage), readTable(lookup(name).options)
		if len(installed) == 0 && inv.Command == "config" && inv.Verb != "" {
			continue // before 2.46
		}
		same := func(a option) func(option) bool {
			return func(b option) bool { return a.long == b.long && a.short == b.short && a.value == b.value }
		}
		for _, o := range installed {
			if !slices.ContainsFunc(table, same(o)) {
				t.Errorf("%s: this git has %+v, and the table does not", name, o)
			}
		}
		for _, o := range table {
			if !o.varies && !slices.ContainsFunc(installed, same(o)) {
				t.Errorf("%s: the table has %+v, and this git does not", name, o)
			}
		}
		// The completion helper is a second witness to which options need a value.
		helper, _ := realGit(t, nil, append(strings.Fields(name), "--git-completion-helper-all")...)
		for word := range strings.FieldsSeq(helper) {
			if long, valued := strings.CutSuffix(strings.TrimPrefix(word, "--"), "="); valued && strings.HasPrefix(word, "--") {
				if row, _, _ := match(table, long); row.value == noValue {
					t.Errorf("%s: --%s needs a value", name, long)
				}
			}
		}
	}
}

func TestWithout_leavesOtherBytes(t *testing.T) {
	for line, want := range map[string]string{
		"git commit -anm x":                        "commit -am x",
		"git commit -n -m -n":                      "commit -m -n",
		"git commit -nn -qnsn":                     "commit -qs",
		"git commit --no-veri --verify -n -- -n":   "commit --verify -- -n",
		"git -C -n commit -anmend a.txt":           "-C -n commit -a -mend a.txt",
		"git push -n origin --no-verify main":      "push -n origin main",
		"git-merge --no-verify-s --no-verify side": "merge --no-verify-s side",
	} {
		inv := call(line)
		if got := strings.Join(inv.Without(inv.Negations("verify")...).Args, " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestWithout_renumbersConfig(t *testing.T) {
	inv := call("git -c a.b=c -c core.hooksPath=x status", "GIT_CONFIG_COUNT= +03", "GIT_CONFIG_KEY_0=Core.HooksPath", "GIT_CONFIG_VALUE_0=",
		"X=1", "GIT_CONFIG_KEY_1=k.one", "GIT_CONFIG_VALUE_1=1", "GIT_CONFIG_KEY_2=core.hookspath", "GIT_CONFIG_VALUE_2=2",
		"GIT_CONFIG_KEY_7=past.count", `GIT_CONFIG_PARAMETERS='k.two'='it'\''s'  'core.hooksPath=/x' 'k.three'`)
	got := inv.Without(slices.DeleteFunc(inv.Overrides(), func(s Part) bool { return s.Key != "core.hookspath" })...)
	want := Env{"GIT_CONFIG_COUNT=1", "X=1", "GIT_CONFIG_KEY_0=k.one", "GIT_CONFIG_VALUE_0=1", "GIT_CONFIG_KEY_7=past.count",
		`GIT_CONFIG_PARAMETERS='k.two'='it'\''s'  'k.three'`}
	if !slices.Equal(got.Env, want) || strings.Join(got.Args, " ") != "-c a.b=c status" {
		t.Fatalf("got %q %q", got.Args, got.Env)
	}
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func TestOverrides_agreeWithGit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	key := func() string { return pick(random, "core.hooksPath", "A.Sub.Key", "x.y", "x.with space.Y") }
	value := func() string { return pick(random, "", "a=b", "it's", "! x", " padded ") }
	quote := func(s string) string { return "'" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(s) + "'" }
	for range 60 {
		env, args := Env{"V=" + value()}, []string{"git"}
		count := random.IntN(3)
		var parameters []string
		for i := range count + 1 {
			env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key()), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, value()))
			parameters = append(parameters, pick(random, quote(key())+"="+quote(value()), quote(key()+"="+value()), quote(key()), quote(key())+"="))
			args = append(args, strings.Split(pick(random, "-c\x00"+key()+"="+value(), "-c\x00"+key(), "--config-env="+key()+"=V", "--config-env\x00"+key()+"=V"), "\x00")...)
		}
		env = append(env, fmt.Sprint("GIT_CONFIG_COUNT=", count), "GIT_CONFIG_PARAMETERS="+strings.Join(parameters, " "))
		inv := Parse(append(args, "config", "-z", "--list"), env)
		all := inv.Overrides()
		dropped := random.IntN(len(all))
		var want strings.Builder
		for i, s := range all {
			if i != dropped && s.Bare {
				want.WriteString(s.Key + "\x00")
			} else if i != dropped {
				want.WriteString(s.Key + "\n" + s.Value + "\x00")
			}
		}
		fewer := inv.Without(all[dropped])
		got, err := realGit(t, fewer.Env, fewer.Args...)
		if _, got, _ = strings.Cut(got, "core.logallrefupdates\ntrue\x00"); err != nil || got != want.String() {
			t.Fatalf("%q %q without %+v:\n git %q (%v)\nours %q", inv.Args, env, all[dropped], got, err, want.String())
		}
	}
}

func TestSplit_agreesWithGit(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 60 {
		alias := "rev-parse --sq-quote "
		for range random.IntN(8) {
			alias += pick(random, "a", " ", "\t", `"`, "'", `\`, `"b c"`, `'d\'`, "\n")
		}
		got, err := realGit(t, nil, "-c", "alias.x="+alias, "x")
		words, ok := Split(alias)
		if _, failed := errors.AsType[*exec.ExitError](err); failed == ok {
			t.Fatalf("%q: git says %q, and Split says %v", alias, got, ok)
		}
		if want, _ := realGit(t, nil, words...); ok && got != want {
			t.Fatalf("%q: git reads %q, and Split %q", alias, got, words)
		}
	}
}

func TestReadOnly(t *testing.T) {
	for _, line := range []string{"git", "git --version commit", "git -C commit log", "git branch -avv", "git branch --contains x", "git config a.b",
		"git config --get a.b c", "git config get a.b", "git stash list", "git tag -l v*", "git remote -v", "git-upload-pack x", "git worktree list"} {
		if !call(line).ReadOnly() {
			t.Errorf("%s only reads", line)
		}
	}
	for _, line := range []string{"git ci", "git whatchanged", "git branch x", "git branch -D x", "git config a.b --get", "git config --unset-a a.b",
		"git config unset a.b", "git stash", "git stash -m list", "git tag v1", "git remote add a b", "git reflog expire", "git symbolic-ref HEAD x"} {
		if call(line).ReadOnly() {
			t.Errorf("%s may write", line)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("git\x00-c\x00a.b=c\x00commit\x00-anmend\x00--no-veri\x00--\x00-n", "'a.b'='c' 'd.e=f'", "2")
	f.Add("git-push\x00--no-verify\x00-o\x00x", "", "")
	f.Add("git\x00stash\x00drop\x00-q", `'a'\''b'=`, "+1")
	f.Fuzz(func(t *testing.T, line, parameters, count string) {
		env := Env{"GIT_CONFIG_PARAMETERS=" + parameters, "GIT_CONFIG_COUNT=" + count, "GIT_CONFIG_KEY_0=a.b", "GIT_CONFIG_VALUE_0=c"}
		inv := Parse(strings.Split(line, "\x00"), env)
		inv.ReadOnly()
		inv.HasFlag("-f")
		inv.WithUsage(parameters).WithOptions("--x")
		Split(line)
		clean := inv.Without(append(inv.Negations("verify"), inv.Overrides()...)...)
		if inv.Invalid || inv.Doubtful || !inv.HasTable() {
			return
		}
		kept := slices.DeleteFunc(slices.Clone(inv.Options), func(o Option) bool { return o.Name == "verify" && !o.On })
		if clean.Invalid || clean.Command != inv.Command || !slices.Equal(clean.Operands, inv.Operands) ||
			!slices.EqualFunc(clean.Options, kept, func(a, b Option) bool { return a.Name == b.Name && a.On == b.On && a.Value == b.Value }) {
			t.Fatalf("%q became %q", inv.Args, clean.Args)
		}
	})
}
