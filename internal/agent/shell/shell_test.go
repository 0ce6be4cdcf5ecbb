package shell

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// trace notes each call of a program named git, as "DIR [X=VALUE] [ARG]...".
type trace struct{ lines []string }

func (t *trace) Command(c Command, _ bool) string {
	if c.Name() == "git" {
		x, _ := c.Lookup("X")
		t.lines = append(t.lines, strings.ReplaceAll(fmt.Sprintf("%s %s [%s]", c.Dir, x, strings.Join(c.Args()[1:], "][")), Unknown, "?"))
	}
	return Unknown
}

func (t *trace) Redirect(path, content string, appends bool) {
	t.lines = append(t.lines, strings.ReplaceAll(fmt.Sprintf("%s<-%s %v", path, content, appends), Unknown, "?"))
}

func (t *trace) Unreadable(string, error) { t.lines = append(t.lines, "unreadable") }

func walk(line string, env ...string) string {
	var t trace
	Walk(line, "/", env, &t)
	return strings.Join(t.lines, "\n")
}

func TestWalk(t *testing.T) {
	for line, want := range map[string]string{
		"cd a && (cd b; git x) | git y; git z":                "/a/b  [x]\n/a  [y]\n/a  [z]",
		"X=1 git a; git b; export X=2; git c; unset X; git d": "/ 1 [a]\n/  [b]\n/ 2 [c]\n/  [d]",
		"X=1; git a $X": "/  [a][1]",
		"sudo -u u env -C d X=1 timeout -s 9 5 nice -n1 git a":          "/d 1 [a]",
		"export X=1; env -i git a; env -u X git b; command git c":       "/  [a]\n/  [b]\n/ 1 [c]",
		"command -v git; echo git a; # git b":                           "",
		`bash -lc 'git "$1" $2' sh a 'b c'`:                             "/  [a][b][c]",
		"eval git \"'a b'\"; echo 'git c' | sh; sh <<E\ngit d\nE":       "/  [a b]\n/  [c]\n/  [d]",
		"cat <<'E'\n$(git a)\nE\ncat <<E\n$(git b)\nE":                  "/  [b]",
		"git m \"$(cat <<'E'\nit's $x\nE\n)\" `git n` \"$u\"":           "/  [n]\n/  [m][it's $x][?][?]",
		"f() { git a \"$@\"; }; g() { git never; }; f 'x y' z":          "/  [a][x y][z]",
		"for d in a b; do git -C $d x; done":                            "/  [-C][a][x]\n/  [-C][b][x]",
		"if git a; then cd x; fi; git b":                                "/  [a]\n?  [b]",
		"echo -n | xargs git a; ls | xargs -I% git b %":                 "/  [a]\n/  [b][?]",
		"[[ $(git a) ]]; x=${y:-$(git b)}; diff <(git c) -; time git d": "/  [a]\n/  [b]\n/  [c]\n/  [d]",
		`printf '%s\n' a b >> f; ls > g; : > ~/h`:                       "/f<-a\nb\n true\n/g<-? false\n/home/h<- false",
		"git 'a": "unreadable",
		"git m \"$(cat <<'E'\nx\nE)\"; ((git a); (git b))": "/  [m][x]\n/  [a]\n/  [b]",
		"git a <<E\nunended": "/  [a]",
		"bash -n <<<'git a'; sh -nc 'git b'; bash -o noexec -c 'git c'; bash +n --norc -c 'git d'": "/  [d]",
		"git {a,b}{,.c} '{d,e}' {f} {1..3}; {git,g}; f() { git {h,i}; }; f; f":                     "/  [a][a.c][b][b.c][{d,e}][{f}][1][2][3]\n/  [g]\n/  [h][i]\n/  [h][i]",
		"echo {1..999999999}{1..999999999} | wc; git a":                                            "/  [a]",
		"t=$(mktemp); echo a >$t; pwsh -NoProfile -Command 'git b; git c'":                         "/tmp/mktemp-1<-a\n false\n/  [b]\n/  [c]",
		"f() { f; f; }; f; a=xx; " + strings.Repeat("a=$a$a; ", 99) + "git ${#a}":                  "/  [?]",
	} {
		if got := walk(line, "HOME=/home"); got != want {
			t.Errorf("%s\n got %q\nwant %q", line, got, want)
		}
	}
}

func TestWalk_wordsAgreeWithBash(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	pieces := []string{"%a", " ", " ", "-n", `'b c'`, `"d e"`, `""`, `\ `, `\"`, `"\$x\a"`, "$V%", `"$V"`, "${V}", "$E%", `"$E"`, `$'\t\x41\''`, "\\\n",
		`$(echo f  g)`, `"$(printf '%s-' h i)"`, "=", "{j,}", "{1..2}", `"{k,l}"`, `"$(echo "$V")"`}
	var script, want strings.Builder
	script.WriteString(`git() { local IFS=; printf '/  '; printf '[%s]' "$@"; echo; }` + "\n")
	for range 400 {
		line := "V=' p  q '; E=; git x"
		for range random.IntN(7) {
			line += pieces[random.IntN(len(pieces))]
		}
		script.WriteString(line + " z\n")
		want.WriteString(walk(line+" z") + "\n")
	}
	got, err := exec.Command("bash", "-c", script.String()).Output()
	if err != nil {
		t.Fatal(err)
	}
	ours := strings.Split(want.String(), "\n")
	for i, line := range strings.Split(string(got), "\n") {
		if line != ours[i] {
			t.Fatalf("line %d: bash has %q, and Walk %q", i, line, ours[i])
		}
	}
}

func TestFromPowerShell(t *testing.T) {
	for line, want := range map[string]string{
		`git a 'it''s' "b ""c"" $HOME"; git.exe d && & "git" e # git f`: "/  [a][it's][b \"c\" /home]\n/  [d]\n/  [e]",
		"git m `\r\n  @'\nx $y\n'@ \"a`n$(date)\"":                      "/  [m][x $y][a\n?]",
		`$env:X = 0; git a; $flag='-n'; git b $flag; $out = git c 2>&1`: "/ 0 [a]\n/ 0 [b][-n]\n/ 0 [c]",
		`Set-Location -Path a\b; if ($LASTEXITCODE -eq 0) { git c }`:    "/a/b  [c]",
		`'exit 0' > a\b; Write-Output "git c" >> d; iex 'git e'`:        "/a/b<-exit 0\n false\n/d<-git c\n true\n/  [e]",
		`git a (git b) -n`:               "/  [b]\n/  [a][?][-n]",
		`Write-Host "git a" <# git b #>`: "",
	} {
		if got := walk(FromPowerShell(line), "HOME=/home"); got != want {
			t.Errorf("%s\n got %q\nwant %q", line, got, want)
		}
	}
}

func FuzzFromPowerShell(f *testing.F) {
	f.Add("$env:A = 1; $b=git c | Out-File -Append 'd''e' 2>&1; if (1) { & \"f`\"$g\" @'\nh\n'@ > i }")
	f.Fuzz(func(t *testing.T, line string) {
		if !utf8.ValidString(line) || strings.Contains(line, Unknown) {
			return // JSON holds none of these, or the walker takes them out
		}
		if _, err := parseAs(syntax.LangBash, FromPowerShell(line)); err != nil {
			t.Fatalf("%q becomes %q: %v", line, FromPowerShell(line), err)
		}
	})
}

func FuzzWalk(f *testing.F) {
	f.Add("f() { env -S 'git a' \"$@\" <<<x; }; for i in 1; do f $(echo -e '\\x41') >y; done | xargs -I{} sh -c 'eval {}'")
	f.Add("declare -x a=1 b; case $a in 1) cd -; find . -name x -exec git {} + ;; esac")
	f.Fuzz(func(t *testing.T, line string) {
		if strings.ContainsAny(line, "*?[") {
			return // a glob would read this machine's folders
		}
		if first := walk(line); walk(line) != first {
			t.Fatalf("%q is walked in two ways", line)
		}
	})
}
