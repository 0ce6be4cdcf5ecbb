package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
)

// Each script prints what its shell offers for $LINE, from the completions that were installed.
var completers = map[string]string{
	"bash": `export XDG_DATA_DIRS=$PREFIX/share:/usr/share
		. /usr/share/bash-completion/bash_completion; __load_completion gitlatch
		read -ra COMP_WORDS <<<"$LINE"; [[ $LINE != *' ' ]] || COMP_WORDS+=('')
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMP_LINE=$LINE COMP_POINT=${#LINE}
		_gitlatch gitlatch 2>/dev/null; printf '%s\n' "${COMPREPLY[@]}"`,
	"fish": `XDG_DATA_DIRS=$PREFIX/share fish -c 'complete -C "$LINE"' | cut -f1`,
	// zsh completes only in its line editor. The wrapper notes each match that compadd would take.
	"zsh": `cat >"$HOME/.zshrc" <<'END'
fpath=($PREFIX/share/zsh/site-functions $fpath)
autoload compinit && compinit -u -D
compadd() {
	local -a found
	[[ ${@[1,(i)(-|--)]} == *-[OAD]\ * ]] || builtin compadd -A found "$@"
	print -rl -- $found >>$HOME/offers
	builtin compadd "$@"
}
comppostfuncs=(exit)
END
		: >"$HOME/offers"
		zsh -fc 'zmodload zsh/zpty; zpty z zsh -di; zpty -wn z "$LINE"$'"'\t'"'; zpty -r z >/dev/null'; cat "$HOME/offers"`,
}

func TestCompletion_inRealShells(t *testing.T) {
	for shell, script := range completers {
		t.Run(shell, func(t *testing.T) {
			testbed.Need(t, shell)
			if _, err := os.Stat("/usr/share/bash-completion/bash_completion"); shell == "bash" && err != nil {
				testbed.Need(t, "bash-completion")
			}
			b := withManuals(t)
			for line, want := range map[string]string{
				"gitlatch expl":                   "explain",
				"gitlatch latch --re":             "--reset",
				"gitlatch completion z":           "zsh",
				"gitlatch doctor --only sh":       "shells shim",
				"gitlatch run -- gitlatch unp":    "unpin",
				"gitlatch run -- touch ran no-su": "",
				"gitlatch setup co":               "codex copilot",
				"gitlatch setup codex --scope m":  "managed",
				"gitlatch check --format s":       "sarif",
				"gitlatch log --since d":          "",
				"gitlatch ma":                     "",
			} {
				b.Env = []string{"LINE=" + line, "TERM=dumb"}
				result := b.Run(script)
				got := slices.DeleteFunc(strings.Fields(result.Stdout), func(word string) bool {
					return !strings.HasPrefix(word, line[strings.LastIndex(line, " ")+1:]) || strings.HasSuffix(word, ".txt")
				})
				if slices.Sort(got); strings.Join(slices.Compact(got), " ") != want {
					t.Errorf("%q: want %q:\n%s", line, want, result)
				}
			}
			b.Setup("test ! -e ran")
		})
	}
}

// withManuals adds the installation's share folder, which a bed leaves out.
func withManuals(t *testing.T) *testbed.Bed {
	b := testbed.New(t)
	b.Setup(`test -e "$PREFIX/share" || cp -R "$CASE/../prefix/share" "$PREFIX"`)
	return b
}

func TestManual_namesEveryCommandAndSetting(t *testing.T) {
	testbed.Need(t, "mandoc")
	b := withManuals(t)
	render := func(page string) string {
		// The pages have no date, so that a build does not depend on the day.
		return b.OK(`page=$PREFIX/share/man/` + page + `
			test -z "$(mandoc -Tlint -Wwarning "$page" | grep -v 'missing date' | tee /dev/stderr)"
			mandoc -Tascii "$page" | sed 's/.\x08//g'`).Stdout
	}
	page := render("man1/gitlatch.1")
	for _, command := range newApp().VisibleCommands() {
		testbed.Contains(t, page, "\n   "+command.Name)
		for _, flag := range command.VisibleFlags() {
			testbed.Contains(t, page, "--"+flag.Names()[0])
		}
	}
	testbed.Contains(t, render("man5/gitlatch.toml.5"), "[guards]", `skip-env = "refuse" | "strip" | "observe"`,
		"[people.guards]", "policy.d", "[[rule]]", "paths = [string, ...]", "Default: 90.", `subcommand = "stash"`)
}

func TestHelp_endsInAnExampleThatTheCommandTakes(t *testing.T) {
	names := []string{""}
	for _, command := range newApp().VisibleCommands() {
		names = append(names, command.Name)
	}
	for _, name := range names {
		b := testbed.New(t)
		help := strings.TrimSpace(b.OK("gitlatch " + name + " --help").Stdout)
		example := help[strings.LastIndex(help, "\n")+1:]
		if !strings.HasPrefix(example, " ") || !strings.Contains(example, "gitlatch "+name) {
			t.Errorf("want an example at the end of:\n%s", help)
		} else if result := b.Run(example); result.Code > 2 || strings.Contains(result.Stdout, "Incorrect Usage") ||
			strings.Contains(result.Stderr, "unexpected argument") {
			t.Errorf("the example does not work:\n%s", result)
		}
	}
}
