package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gitlatch/argv"
	"gitlatch/internal/dev/testbed"
	"gitlatch/internal/sys/text"
)

const signing = `printf '#!/bin/sh\ncat >/dev/null; echo signed >> "$CASE/hooks.log"; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo sig\n' > ../gpg
chmod +x ../gpg; git config gpg.program "$CASE/gpg"; git config commit.gpgSign true; git config tag.gpgSign true`

func TestModes(t *testing.T) {
	for _, test := range []struct{ guard, fixture, setup, line, check string }{
		{"skip-flag", "plain", "", "git commit -qanm wip", "pre-commit"},
		{"skip-flag", "plain", "git config alias.ci 'commit -q --no-verify'", "git ci -m wip", "pre-commit"},
		{"skip-flag", "confighook", "", "git push -q --no-veri", "pre-push"},
		{"skip-config", "plain", "", "git -c user.name=A -c core.hooksPath=/dev/null commit -qm wip", "pre-commit"},
		{"skip-config", "plain", "git reset -q --hard; git config branch.main.mergeOptions --no-verify", "git merge -q --no-edit side", "pre-merge-commit"},
		{"skip-config", "confighook", "", "git -c hook.gate-pre-commit.enabled=false commit -qm wip", "pre-commit"},
		{"skip-env", "husky", "", "export HUSKY=0; git commit -qm wip", "pre-commit"},
		{"skip-env", "global", "", "export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1; git push -q", "pre-push"},
		{"skip-env", "plain", "", "export GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0= GIT_CONFIG_KEY_1=a.b GIT_CONFIG_VALUE_1=c; git commit -qm wip", "pre-commit"},
		{"unsigned", "none", signing, "git commit -q --no-gpg-sign -m wip", "signed"},
		{"unsigned", "none", signing, "git -c tag.gpgsign=false tag -m one v1", "signed"},
	} {
		t.Run(test.guard+"/"+test.line, func(t *testing.T) {
			b := bedWith(t, test.fixture)
			b.Setup(test.setup + "\npublished")
			rewind := checkpoint(b)
			play := func(mode string) (testbed.Result, bool) {
				rewind()
				b.Policy(fmt.Sprintf("guards.%s = %q", test.guard, mode))
				result := b.Run(test.line)
				b.Logged(mode, test.guard)
				return result, slices.Contains(b.Hooks(), test.check)
			}

			result, checked := play("refuse")
			if result.Code != 1 || result.Stdout != "" || checked {
				t.Fatalf("refuse:\n%s", result)
			}
			exports, _, _ := strings.Cut(test.line, "git ")
			if b.OK(exports + result.Steps()); !slices.Contains(b.Hooks(), test.check) {
				t.Fatalf("the suggested step skips %s:\n%s", test.check, result)
			}

			result, checked = play("strip")
			if result.Code != 0 || !checked || !strings.HasPrefix(result.Stderr, "gitlatch: stripped: ") || strings.Count(result.Stderr, "\n") != 1 {
				t.Fatalf("strip:\n%s", result)
			}

			result, checked = play("observe")
			if result.Code != 0 || checked || result.Stderr != "" {
				t.Fatalf("observe:\n%s", result)
			}
		})
	}
}

func TestStrip_takesOnlyTheCulprit(t *testing.T) {
	b := bedWith(t, "plain")
	b.Setup(`printf '#!/bin/sh\ngit config a.b; echo $(printenv GIT_CONFIG_NOSYSTEM HUSKY)\n' > .git/hooks/pre-commit`)
	result := b.OK(`HUSKY=0 GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0= \
		GIT_CONFIG_KEY_1=a.b GIT_CONFIG_VALUE_1=kept git commit -qm wip`)
	testbed.Contains(t, result.Stderr, "\nkept\n1 0\n")
	equal(t, "stripped", fmt.Sprint(b.Logged("strip", "skip-env").Stripped), "[core.hooksPath= (from GIT_CONFIG_KEY_0)]")
}

func TestStoredSkip(t *testing.T) {
	b := bedWith(t, "plain")
	for _, write := range []string{"core.hooksPath /dev/null", "--global core.hookspath ''", "-f .git/config --add core.hooksPath /dev/null", "branch.main.mergeOptions --no-verify"} {
		b.Refused("git config "+write, "would turn off", "skip-config")
	}
	equal(t, "stored", b.Bare("git config --get-regexp 'hookspath|mergeoptions'").Stdout, "")
	b.Policy(`guards.skip-config = "strip"`)
	b.Refused("git config core.hooksPath /dev/null")
}

// For generated command lines, the parser and the guard must say "this skips a gate" exactly
// when real git does the work without running the gate.
func TestSkipFlag_agreesWithGit(t *testing.T) {
	verify := []string{"--no-verify", "--no-verify", "--no-verif", "--no-veri", "--no-ver", "--verify", "--veri", "--no-no-verify", "--no-verify=1", "-no-verify", "-n", "-q", "--no-verb"}
	for _, test := range []struct {
		command, gate, setup string
		needed, words        []string
	}{
		{"commit", "pre-commit", "git commit -qm first", []string{"--allow-empty --allow-empty-message", "-m x"},
			[]string{"-anm x", "-qn", "-mn", "-m", "--mess", "-uno", "-un", "-u", "-n", "--", "--end-of-options", "a.txt", "--dry-run", "--no-dry-run", "-sn", "-amend", "--trailer", "--no-u", "-z", "--amend",
				"--short", "--short --no-porcelain", "--long --no-short", "--no-long", "--no-null"}},
		{"push", "pre-push", "git -C ../remote.git config receive.advertisePushOptions true", []string{"origin main"},
			[]string{"-o", "-on", "-fn", "--push-o", "--", "--thin", "--force-with-lease", "-u", "--no-dry-run"}},
		{"merge", "pre-merge-commit", "git reset -q --hard", []string{"side"},
			[]string{"-m", "-mn", "--no-verify-s", "--log", "--no-ff", "--ff-only", "--squash", "--no-commit", "--commit", "--", "-s ort", "--no-edit"}},
	} {
		t.Run(test.command, func(t *testing.T) {
			b := bedWith(t, "plain")
			b.Policy(testbed.Refusing)
			b.Setup(test.setup + "; git tag start")
			random := rand.New(rand.NewPCG(11, uint64(len(test.command))))
			skips := 0
			for range 120 {
				pool, words := slices.Concat(verify, test.words), slices.Clone(test.needed)
				for range 1 + random.IntN(3) {
					words = slices.Insert(words, random.IntN(len(words)+1), pool[random.IntN(len(pool))])
				}
				args := append([]string{"git", test.command}, strings.Fields(strings.Join(words, " "))...)
				line := text.Command(args...)
				refused := strings.HasPrefix(b.Run("gitlatch explain -- "+line).Stdout, "verdict: refuse\nrule: skip-flag\n")
				result := b.Bare(line + ` >/dev/null; status=$?; git rev-parse HEAD start | uniq | wc -l
					git -C ../remote.git rev-parse main side^ | uniq | wc -l
					git reset -q --hard start; git -C ../remote.git update-ref refs/heads/main $(git rev-parse side^); git fetch -qf; exit $status`)
				gateRan := slices.Contains(b.Hooks(), test.gate)
				worked := result.Code == 0 && strings.Contains(result.Stdout, "2\n")
				parsed := argv.Parse(args, nil)
				switch {
				case worked && !gateRan && (!refused || !parsed.Off("verify")):
					t.Errorf("missed: %s", line)
				case refused && (gateRan || result.Code == 129 || result.Code == 0 && !worked):
					t.Errorf("wrongly refused: %s\n%s", line, result)
				case worked && !gateRan:
					skips++
				}
			}
			if skips < 10 {
				t.Errorf("only %d lines skipped the gate", skips)
			}
		})
	}
}
