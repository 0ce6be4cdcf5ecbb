package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestLoadInstalled_releasedPolicyOpensWhole(t *testing.T) {
	p, err := LoadInstalled("testdata/released.toml")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, setting := range p.Settings() {
		if setting.Source != "default" {
			got = append(got, setting.Key+"="+setting.Value)
		}
	}
	want := strings.Split(`git="/usr/bin/git"|allow="root"|guards.skip-flag="refuse"|guards.skip-config="observe"|guards.skip-env="refuse"|`+
		`guards.unsigned="observe"|guards.missing-hook="observe"|guards.uninstalled-hook="refuse"|guards.plumbing="observe"|`+
		`guards.branch-switch="observe"|guards.force-push="observe"|guards.discard="refuse"|guards.tamper="observe"|`+
		`branches.pin_main_checkouts=true|branches.protected=["main" "release/**"]|log.required=true|log.syslog="/run/example/log"|`+
		`log.max_age_days=30|log.max_size_mb=64|snapshots.max_age_days=7|snapshots.max_size_mb=0`, "|")
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	rule := Rule{
		Advice: Advice{"use-logger", Observe, "Only the logger's output is collected.", "Use the logger.", []string{`print("saved")`}, []string{"pprint(order)"}},
		On:     OnLines, Pattern: `^\s*print\(`, Paths: []string{"app/**/*.py"}, Exclude: []string{"app/cli/**"}, Origin: p.Rules[0].Origin,
	}
	command := CommandRule{
		Advice:     Advice{"name-your-files", Observe, "Others work in this checkout.", "Add your files by name.", []string{"git add -A"}, []string{"git add a"}},
		Subcommand: "add", Flags: []string{"--all"}, Origin: p.Commands[0].Origin,
	}
	if !reflect.DeepEqual(p.Rules, []Rule{rule}) || !reflect.DeepEqual(p.Commands, []CommandRule{command}) {
		t.Errorf("got %+v and %+v", p.Rules, p.Commands)
	}
	if p.ForRepo("/srv/fixtures/a", nil).Mode(SkipFlag, true) != Observe {
		t.Error("the [[repo]] section has no effect")
	}
}

func TestMode_agentsAndPeople(t *testing.T) {
	const lenient = "people.guards.skip-flag = 'observe'\n"
	for _, test := range []struct {
		installed, file, guard string
		agent, person          Mode
	}{
		{"", "", UninstalledHook, Refuse, Observe},
		{"", "", "unknown", Refuse, Refuse},
		{"guards.uninstalled-hook = 'refuse'", "", UninstalledHook, Refuse, Refuse},
		{"", "guards.uninstalled-hook = 'refuse'", UninstalledHook, Refuse, Refuse},
		{lenient + "guards.skip-flag = 'refuse'", "", SkipFlag, Refuse, Observe},
		{lenient, "guards.skip-flag = 'refuse'", SkipFlag, Refuse, Refuse},
		{lenient, lenient + "guards.skip-flag = 'refuse'", SkipFlag, Refuse, Observe},
		{"", lenient, SkipFlag, Strip, Strip},
		{"", lenient + "guards.skip-flag = 'refuse'", SkipFlag, Refuse, Strip},
		{"", "people.guards.skip-flag = 'refuse'", SkipFlag, Strip, Refuse},
		{"mode = 'observe'", "guards.skip-flag = 'refuse'", SkipFlag, Observe, Observe},
		{"mode = 'observe'", "guards.discard = 'refuse'", Discard, Snapshot, Snapshot},
		{"mode = 'observe'\npeople.guards.discard = 'observe'", "", Discard, Snapshot, Observe},
	} {
		p := mustParse(t, test.installed, true).ForRepo("/r", nil, mustParse(t, test.file, false))
		if agent, person := p.Mode(test.guard, true), p.Mode(test.guard, false); agent != test.agent || person != test.person {
			t.Errorf("%+v: got %s and %s", test, agent, person)
		}
	}
}

func TestForRepo_remotes(t *testing.T) {
	p := mustParse(t, "[[repo]]\nremote = 'example.com/team/*'\nguards = { plumbing = 'observe', skip-flag = 'refuse' }", true)
	for remotes, want := range map[string][2]Mode{
		"https://example.com/team/app":                               {Observe, Refuse},
		"https://bot:pw@Example.com/Team/app.git/":                   {Observe, Refuse},
		"git@example.com:team/app.git ssh://example.com:22/team/app": {Observe, Refuse},
		"git@example.com:team/app.git /srv/other.git":                {Refuse, Refuse},
		"":                                  {Refuse, Strip},
		"https://example.com/team/../other": {Refuse, Strip},
		"https://example.org/x@example.com/team/a":  {Refuse, Strip},
		"https://example.org/../example.com/team/a": {Refuse, Strip},
	} {
		in := p.ForRepo("/r", strings.Fields(remotes))
		if got := [2]Mode{in.Mode(Plumbing, true), in.Mode(SkipFlag, true)}; got != want {
			t.Errorf("%q: got %v, want %v", remotes, got, want)
		}
	}
	if !p.NeedsRemotes() || Default().NeedsRemotes() {
		t.Error("NeedsRemotes is wrong")
	}
}

func TestBranches(t *testing.T) {
	p := mustParse(t, "branches = { protected = ['refs/heads/main', 'wip/keep'], drafts = ['wip/**'] }", true)
	for branch, want := range map[string][2]bool{"main": {true, false}, "wip/a/b": {false, true}, "wip/keep": {true, false}, "wiped": {}, "": {}} {
		if got := [2]bool{p.IsProtected(branch), p.IsDraft(branch)}; got != want {
			t.Errorf("%q: protected and draft are %v, want %v", branch, got, want)
		}
	}
}

func TestParseRepo_cannotLoosen(t *testing.T) {
	for _, toml := range []string{"mode = 'observe'", "branches.drafts = ['**']", "hooks.skippable = ['lint']"} {
		if _, err := ParseRepo("p.toml", []byte(toml)); err == nil || !strings.Contains(err.Error(), "only the installed policy") {
			t.Errorf("%s: got %v", toml, err)
		}
	}
}

func TestLoadInstalled_dropIns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.toml")
	add := func(name, toml string) (*Policy, error) {
		if err := os.MkdirAll(DropInDir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(DropInDir(path), name), []byte(toml), 0o644); err != nil {
			t.Fatal(err)
		}
		return LoadInstalled(path)
	}
	var digests []string
	var p *Policy
	for _, file := range [][2]string{
		{"20-late.toml", "mode = 'enforce'\nbranches.protected = ['b']"},
		{"10-early.toml", "mode = 'observe'\nallow = 'root'\nbranches.protected = ['a']\n" + rule},
		{"20-late.toml.dpkg-old", "nonsense"},
		{".#20-late.toml", "nonsense"},
	} {
		var err error
		if p, err = add(file[0], file[1]); err != nil {
			t.Fatal(err)
		}
		digests = append(digests, p.Digest())
	}
	if p.Observing || p.Allow != AllowRoot || len(p.Rules) != 1 || !slices.Equal(p.Branches.Protected, []string{"a", "b"}) {
		t.Errorf("got %+v", p)
	}
	digests = append(digests, p.With(mustParse(t, "guards.skip-env = 'refuse'", false)).Digest())
	if len(slices.Compact(digests)) != 3 {
		t.Errorf("the digests are %q", digests)
	}
	if _, err := add("30-again.toml", rule); err == nil || !strings.Contains(err.Error(), `30-again.toml:2: id "a" is already`) {
		t.Errorf("got %v", err)
	}
}

func TestLoosened_noticesEveryFieldOfARule(t *testing.T) {
	before := mustParse(t, rule, false)
	for field := range reflect.TypeFor[Rule]().Fields() {
		after := mustParse(t, rule, false)
		switch value := reflect.ValueOf(&after.Rules[0]).Elem().FieldByName(field.Name).Addr().Interface().(type) {
		case *Origin:
			continue
		case *Advice:
			value.Mode = Observe
		case *string:
			*value += "x"
		case *[]string:
			*value = []string{"x"}
		case *int:
			*value++
		case *bool:
			*value = !*value
		}
		if got := Loosened(before, after); !slices.Equal(got, []string{"rule a"}) {
			t.Errorf("%s: got %q", field.Name, got)
		}
	}
	if got := Loosened(before, mustParse(t, strings.Replace(rule, `"w"`, `"reworded"`, 1), false)); got != nil {
		t.Errorf("new words loosen %q", got)
	}
	strict := "guards.skip-env = 'refuse'\n"
	if got := Loosened(mustParse(t, strict, false), mustParse(t, strict+"people.guards.skip-env = 'strip'", false)); len(got) != 1 {
		t.Errorf("an exemption for people loosens %q", got)
	}
}
