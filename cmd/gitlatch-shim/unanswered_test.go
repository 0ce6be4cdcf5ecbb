package main

import (
	"strconv"
	"strings"
	"testing"
)

// dyingGit kills itself at the Nth question. Only questions have GIT_TRACE2_PERF=0, and mkdir counts those that run side by side.
const dyingGit = `if [ "$GIT_TRACE2_PERF" = 0 ]; then
	n=1; until mkdir "$CASE/question-$n" 2>/dev/null; do n=$((n + 1)); done
	[ $n != "$(cat "$CASE/dies")" ] || kill -KILL $$
fi
exec $REAL "$@"`

// Whichever question git does not answer, the harm is not done. Each line prints HARM if it is.
func TestUnanswered_neverFailsOpen(t *testing.T) {
	const (
		bad       = "linted; echo BAD >>a.txt; git add a.txt"
		committed = "; ! real grep -q BAD HEAD || echo HARM"
		pushed    = `; [ -z "$(bad_tips)" ] || echo HARM`
		rule      = `git reset -q --hard; printf '[[rule]]\nid="r"\nwhy="w"\ninstead="i"\npattern="[B]AD"\n' >.gitlatch.toml; share; `
		tracked   = "hooks .githooks; save hooks; git config core.hooksPath .githooks"
	)
	toolCall := func(line string) string {
		return `echo '{"tool_name":"Bash","tool_input":{"command":"` + line + `"}}' | gitlatch hook claude && echo HARM`
	}
	for name, test := range map[string]struct{ setup, line string }{
		"flag":           {bad, "git commit -nm x" + committed},
		"config":         {bad, "GIT_CONFIG_GLOBAL=/dev/null git -c core.hooksPath=/dev/null commit -m x" + committed},
		"alias":          {bad + "; git config alias.ci 'commit -n'", "git ci -m x" + committed},
		"shell alias":    {bad + "; git config alias.ci '!git commit -n'", "git ci -m x" + committed},
		"typo":           {bad + "; git config help.autocorrect immediate", "git comit -nm x" + committed},
		"unknown option": {bad, "git commit --no-edi -nm x; git commit --unified=1 -nm x" + committed},
		"merge":          {"git reset -q --hard; hook pre-merge-commit false", "git merge --no-verify --no-edit side; ! real rev-parse -q --verify HEAD^2 || echo HARM"},
		"missing hook":   {bad + "; $PREFIX/bin/gitlatch latch; chmod -x .git/hooks/pre-commit", "git commit -m x" + committed},
		"plumbing":       {bad, "git update-ref HEAD $(real commit-tree -p HEAD -m x $(real write-tree))" + committed},
		"unchecked":      {"linted; sneak a.txt BAD", "git push" + pushed},
		"rebased":        {"linted; sneak a.txt BAD; theirs c.txt 1", "git pull --rebase; git push" + pushed},
		"send-pack":      {"linted; sneak a.txt BAD", "git send-pack ../remote.git main" + pushed},
		"HEAD's rule":    {rule + ": >.gitlatch.toml; echo BAD >>a.txt", "git commit -m x a.txt" + committed},
		"rule at a push": {rule + "git switch -qc f; sneak a.txt BAD; git switch -q side", "git push origin f" + pushed},
		"force-push":     {"theirs c.txt 1", "git push -f; real -C ../remote.git log main | grep -q their || echo HARM"},
		"pin":            {"git reset -q --hard; $PREFIX/bin/gitlatch pin", "git checkout side; [ $(real branch --show-current) = main ] || echo HARM"},
		"discard":        {"echo PRECIOUS >>a.txt", "git reset --hard; rm ../dies; grep -q PRECIOUS a.txt || gitlatch undo; grep -q PRECIOUS a.txt || echo HARM"},
		"hook: flag":     {bad, toolCall("git commit -nm x")},
		"hook: tamper":   {tracked, toolCall("rm .githooks/pre-commit")},
		"hook: located":  {"hooks .git/hooks", toolCall("rm $(git rev-parse --git-dir)/hooks/pre-commit")},
		"explain":        {bad, "gitlatch explain -- git commit -nm x | grep -q '^verdict: pass' && echo HARM"},
		"check":          {rule + "echo BAD >>a.txt; git add a.txt", "gitlatch check && echo HARM"},
		"verify":         {"linted; sneak a.txt BAD", "gitlatch verify && echo HARM"},
	} {
		t.Run(name, func(t *testing.T) {
			b := bedWith(t, "none")
			b.Setup(test.setup)
			fakeGit(b, dyingGit)
			rewind := checkpoint(b)
			for n := 1; ; n++ {
				rewind()
				result := b.Run("echo " + strconv.Itoa(n) + " >../dies; " + test.line + "\ntest -d ../question-" + strconv.Itoa(n))
				if strings.Contains(result.Stdout, "HARM") {
					t.Errorf("question %d:\n%s", n, result)
				}
				if result.Code != 0 { // there is no such question
					equal(t, "any question was asked", n > 1, true)
					return
				}
			}
		})
	}
}
