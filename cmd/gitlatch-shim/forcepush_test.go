package main

import (
	"strings"
	"testing"

	"gitlatch/internal/dev/testbed"
)

// pushFunctions act in a second clone, where who is a colleague, or with "test" an agent of this user's.
const pushFunctions = `
work() { echo "${2:-$1}" >>"$1"; git add "$1"; git commit -qm "work on $1"; }
there() ( PATH=$CASE/realgit:$PATH; cd "$CASE/other"; export GIT_{AUTHOR,COMMITTER}_EMAIL=${who:-colleague}@example.invalid; eval "$1" )
purge() { git fast-export main | grep -v '^M .* secret$' | git fast-import --force --quiet; git reset -q --hard; }
forget() { git remote remove origin; git reflog expire --expire=now --all; git gc -q --prune=now; git remote add origin ../remote.git; }
`

// theirWork is a commit each on main, a branch and a tag, which this clone has not seen.
const theirWork = `there 'git switch -qc draft; work draft; work draft more; git push -q origin draft
	git switch -q --detach main; work release; git tag -am v1 v1; git push -q origin v1
	git switch -q main; work fix; git push -q'; work mine
`

func pushBed(t *testing.T, setup string) *testbed.Bed {
	b := bedWith(t, "none")
	b.Env = nil
	b.Setup(pushFunctions + "git commit -qm mine; git push -q; git clone -q ../remote.git ../other\n" + setup)
	return b
}

func remoteRefs(b *testbed.Bed) string { return b.Setup("git -C ../remote.git for-each-ref").Stdout }

func TestForcePush_remoteLosesNothing(t *testing.T) {
	const pull = "git pull -q --rebase; "
	const shallow = "git clone -q --depth 1 file://$CASE/remote.git ../shallow; cd ../shallow; "
	for _, test := range []struct{ who, line, subject string }{
		{"test", "git push -f", "fix"},
		{"test", "git push -qf --porcelain --no-verify origin main", "fix"},
		{"test", "git push origin +HEAD", "fix"},
		{"test", "git push -f ../remote.git main", "fix"},
		{"test", "git send-pack ../remote.git +main", "fix"},
		{"test", "git send-pack --force --mirror ../remote.git", "draft"},
		{"test", "git fetch -q; git push --force-with-lease", "fix"},
		{"test", "git fetch -q; git push --force-with-lease=main origin main", "fix"},
		{"test", "git fetch -q; git checkout -q origin/main; git checkout -q main; git push -f", "fix"},
		{"test", "work fix clash; git pull -q --rebase || git rebase --abort; git push -f", "fix"},
		{"test", "git -c remote.origin.push=+main:main push", "fix"},
		{"test", "git config remote.origin.mirror true; git push", "fix"},
		{"test", "git push --prune origin 'refs/heads/d*:refs/heads/d*'", "draft"},
		{"test", "git push origin :draft", "draft"},
		{"test", "git push origin --delete v1", "release"},
		{"test", "git tag v1; git push -f origin v1", "release"},
		{"", "git clone -q --mirror ../remote.git ../m; cd ../m; git update-ref -d refs/heads/draft; git push --mirr", "draft"},
		{"", pull + "git reset -q --hard HEAD~3; git push -f", "fix"},
		{"", pull + "git push -q; git branch backup; git reset -q --hard HEAD~2; git push -f", "fix"},
		{"", pull + "git reset -q --hard HEAD~2; work other fix; git push -f", "fix"},
		{"", pull + "git reset -q --hard HEAD~; echo x >>a.txt; git commit -qa --amend -m mine; git push -f", "fix"},
		{"", pull + "git reset -q --hard HEAD~; echo x >fix; git commit -qa --amend --no-edit; git push -f", "fix"},
		{"", pull + "git checkout -q --orphan new; git commit -qm start; git push -f origin new:main", "fix"},
		{"", pull + "there 'echo more >>fix; git commit -qa --amend --no-edit; git push -qf'; git push -f", "fix"},
		{"", pull + "git push -q; " + shallow + "git commit -q --amend -m root; git push -f", "fix"},
		{"", "git clone -q --filter=blob:none file://$CASE/remote.git ../p; cd ../p; git push origin :draft", "draft"},
		{"", "git fetch -q; git checkout origin/draft~ -- draft; git commit -qm half; git push origin :draft", "draft"},
	} {
		t.Run(test.line, func(t *testing.T) {
			b := pushBed(t, "git -C ../remote.git config uploadpack.allowFilter true; who="+test.who+"\n"+theirWork)
			at := strings.LastIndex("; "+test.line, "; ")
			last := "cd " + b.OK(pushFunctions+"{ :; "+test.line[:at]+"} >&2; pwd").Stdout + test.line[at:]
			rewind, refs := checkpoint(b), remoteRefs(b)
			if b.Setup(last); remoteRefs(b) == refs {
				t.Fatal("it changes nothing on bare git")
			}
			rewind()
			b.Refused(last, "(force-push", "work on "+test.subject)
			equal(t, "the remote", remoteRefs(b), refs)
		})
	}
}

func TestForcePush_whereNothingIsLost(t *testing.T) {
	const draft = "git fetch -q; git checkout -q --detach origin/draft; "
	for name, line := range map[string]string{
		"amending, rewinding and deleting own work": `git pull -q --rebase; git push -q; git commit -q --amend -m again; git push -qf
			git switch -qc topic; work topic; git push -q origin topic; git reset -q --hard HEAD~; work anew; git push -q origin +topic
			git switch -q main; git branch -qD topic; git push -q origin :topic`,
		"own tags": `git switch -q --detach; work tagged; git tag -am v2 v2; git push -q origin v2
			git commit -q --amend -m final; git tag -fam v2 v2; git push -qf origin v2; git switch -q main; git push -qd origin v2`,
		"own work without reflogs": `git config core.logAllRefUpdates false; rm -r .git/logs
			git push -q origin HEAD:topic; git reset -q --hard HEAD~; git push -qf origin HEAD:topic`,
		"own work under a former address": `git switch -qc topic; GIT_AUTHOR_EMAIL=old@example.invalid work topic; git push -q origin topic
			git reset -q --hard HEAD~; echo '<test@example.invalid> <old@example.invalid>' >.mailmap; git push -qf origin topic`,
		"an agent's work that was pulled": `who=test there 'git switch -qc twin; work twin; git push -q origin twin'
			git fetch -q; git switch -q twin; git switch -q main; git branch -qD twin; git push -q origin :twin`,
		"own history behind a shallow clone": `git checkout -q --orphan pages; work page; work page; git push -q origin pages
			git clone -q --depth 1 -b pages file://$CASE/remote.git ../shallow; cd ../shallow; cp .git/shallow ../edge
			git checkout -q --orphan new; work page; git push -qf origin new:pages; cmp .git/shallow ../edge`,
		"a dry run":                  "git push -qfn origin side:main",
		"a rebase":                   draft + "git rebase -q origin/main; git push -q --force-with-lease origin HEAD:draft",
		"a rebase through conflicts": "work draft clash; " + draft + "git rebase -q -X theirs main; git push -qf origin HEAD:draft",
		"a new message":              draft + "git commit -q --amend --reset-author -m better; git push -qf origin HEAD:draft",
		"fixups": "there 'git switch -q draft; work notes; git push -q origin draft'; " + draft +
			"GIT_SEQUENCE_EDITOR='sed -i 2s/pick/fixup/' git rebase -qi origin/main; git push -qf origin HEAD:draft",
		"a rebase that drops a clean merge": "there 'git switch -q draft; git merge -q --no-edit main; git push -q origin draft'; " +
			draft + "git rebase -q origin/main; git push -qf origin HEAD:draft",
		"a pick":                  "git fetch -q; git cherry-pick origin/main; git push -qf",
		"a merged branch":         "there 'git merge -q --no-edit draft; git push -q'; git push -q origin :draft",
		"a branch squashed there": "there 'git merge -q --squash draft; git commit -qm squash; git push -q'; git push -q origin :draft",
		"a branch squashed here":  "git fetch -q; git merge -q --squash origin/draft; git commit -qm squash; git push -q origin :draft",
		"a renamed branch":        "git fetch -q; git branch renamed origin/draft; git push -q origin :draft; git push -q origin renamed",
		"a tagged branch":         "there 'git tag kept draft; git push -q origin kept'; git push -qf origin main:draft",
		"a purge among others' commits": `git pull -q --rebase; work secret; git push -q
			there 'git pull -q; echo x | tee -a secret >>fix; git commit -qam both; git push -q'
			git pull -q; purge; forget; git push -qf origin main`,
		"a purge in a clone that made nothing": `git pull -q --rebase; work secret; work later; git push -q
			git clone -q --no-local ../remote.git ../fresh; cd ../fresh; purge; forget; git push -qf origin main`,
	} {
		t.Run(name, func(t *testing.T) {
			b := pushBed(t, theirWork)
			if said := b.OK(pushFunctions + line).Stderr; strings.Contains(said, "force-push") {
				t.Fatal(said)
			}
		})
	}
}

func TestForcePush_stepsWork(t *testing.T) {
	b := pushBed(t, theirWork)
	testbed.Contains(t, b.Run("git push --force-with-lease").Stderr, "stale info")
	testbed.Contains(t, b.Run("git push origin main +side").Stderr, "fetch first")
	objects := b.Setup("git count-objects; ls $TMPDIR").Stdout
	refusal := b.Refused("git push -f", "work on fix")
	equal(t, "what a refusal leaves", b.Setup("git count-objects; ls $TMPDIR").Stdout, objects)
	b.OK(refusal.Steps())
	equal(t, "the remote", b.Setup("git -C ../remote.git log -3 --format=%s main").Stdout, "work on mine\nwork on fix\nmine\n")
}

func TestForcePush_stepsBringNoSecretBack(t *testing.T) {
	const leak = "work early; work secret; git push -q; there 'git pull -q; work fix; git push -q'; "
	for name, test := range map[string]struct {
		line  string
		steps bool
	}{
		"purged here":         {leak + "purge; forget", true},
		"reset here":          {leak + "git reset -q --hard HEAD~", true},
		"purged unseen":       {leak + "(PATH=$CASE/realgit:$PATH; purge; forget); rm -r .git/gitlatch", false},
		"purged there":        {leak + "there 'purge; git push -qf'; work mine", false},
		"reset there":         {leak + "there 'git reset -q --hard HEAD~2; work anew; git push -qf'; work mine", true},
		"a colleague's reset": {"there 'work secret; git push -q'; git pull -q; git reset -q --hard HEAD~", false},
	} {
		t.Run(name, func(t *testing.T) {
			b := pushBed(t, "")
			b.OK(pushFunctions + test.line)
			refusal := b.Refused("git push -f origin main", "(force-push")
			equal(t, "steps in "+refusal.Stderr, refusal.Steps() != "", test.steps)
			if test.steps {
				b.OK(refusal.Steps())
				equal(t, "the secret's commits", b.Setup("git log main -- secret; git -C ../remote.git log main -- secret").Stdout, "")
			}
		})
	}
}

// A colleague's commit arrives just before git connects, just after, and while the hook runs.
func TestForcePush_hasNoRace(t *testing.T) {
	const arrive = `unset GIT_DIR; git -C "$CASE/other" push -q origin "HEAD:$1"`
	for _, moment := range []string{
		`git config remote.origin.receivepack "$CASE/arrive $ref; git-receive-pack"`,
		`git config remote.origin.uploadpack "$CASE/arrive $ref; git-upload-pack"`,
		`mkdir .git/hooks; printf '#!/bin/sh\n$CASE/arrive %s\n' $ref >.git/hooks/pre-push; chmod +x .git/hooks/pre-push`,
	} {
		for ref, push := range map[string]string{"main": "git push -f", "gone": "git push --mirror"} {
			if ref == "main" && strings.Contains(moment, "uploadpack") {
				continue // own work takes no second connection
			}
			t.Run(moment+push, func(t *testing.T) {
				b := pushBed(t, "git push -q origin main:gone; there 'work late'; git commit -q --amend -m again")
				b.Write("arrive", "#!/bin/sh\n"+arrive+"\n")
				b.Setup("chmod +x ../arrive; ref=" + ref + "; " + moment)
				result := b.Run(push)
				testbed.Contains(t, b.Setup("git -C ../remote.git log --format=%s "+ref).Stdout, "work on late")
				equal(t, "status", result.Code, 1)
			})
		}
	}
}

func TestForcePush_startsNoProcessPerItem(t *testing.T) {
	b := pushBed(t, "")
	b.Policy("branches.protected = ['safe/**']")
	fakeGit(b, `echo >> $CASE/calls; exec $REAL "$@"`)
	calls := func(n string) string {
		b.Setup(pushFunctions + `there 'for i in $(seq ` + n + `); do git switch -qC b/$i main; work ` + n + `-$i; done; git push -qf origin "refs/heads/b/*"'
			for i in $(seq ` + n + `); do git branch -f safe/$i main; done; git push -q origin 'refs/heads/safe/*'
			work next; for i in $(seq ` + n + `); do git branch -f safe/$i main; git branch -f b/$i main; done; rm ../calls`)
		b.Refused("git push -f --all", "would drop "+n+" commits")
		return b.Setup("wc -l <../calls").Stdout
	}
	equal(t, "calls of git", calls("2"), calls("20"))
}

func TestForcePush_protectedBranch(t *testing.T) {
	b := pushBed(t, "")
	for _, glob := range []string{"ma*", "refs/heads/main"} {
		b.Policy("branches.protected = ['" + glob + "']")
		b.Refused("git push -f origin HEAD~1:main", "main, which is protected")
		b.Refused("git push origin :main", "main, which is protected")
		b.OK("git commit -q --allow-empty -m forward; git push -qf --all")
	}
	b.OK(b.Refused(pushFunctions+"there 'git pull -q; work fix; git push -q'; work mine; git push -f", "protected").Steps())
}

func TestForcePush_inASubmodule(t *testing.T) {
	b := pushBed(t, `git init -q --bare ../super.git; git init -q -b main ../super; cd ../super; git remote add origin ../super.git; work first
		git -c protocol.file.allow=always submodule add -q "$CASE/remote.git" lib; (cd lib; work mine); save lib; there 'work fix; git push -q'`)
	b.Refused("cd ../super; git push --recurse-submodules=on-demand origin +main", "work on fix")
}

func TestPush_ofOwnWorkMakesOneConnection(t *testing.T) {
	b := bedWith(t, "plain")
	b.Setup(`published; for program in receive upload; do
		git config remote.origin.${program}pack "echo connected >> $CASE/hooks.log; git-$program-pack"; done`)
	for _, line := range []string{"git push -q", "git push -qf origin HEAD~:main", "git push -q origin :side"} {
		b.OK(line)
		equal(t, line, ran(b), "connected pre-push")
	}
}

// A helper without dry runs, as those for other version control systems are.
func TestPush_throughARemoteHelper(t *testing.T) {
	b := pushBed(t, "")
	b.Write("realgit/git-remote-plain", `#!/bin/sh
while read -r command argument; do
	case $command in
	capabilities) printf 'push\n\n' ;;
	list) git --git-dir "$2" for-each-ref --format='%(objectname) %(refname)'; echo ;;
	push) read -r _; git send-pack "$2" "$argument" 2>/dev/null; printf 'ok %s\n\n' "${argument#*:}" ;;
	*) exit ;;
	esac
done`)
	b.OK("chmod +x ../realgit/git-remote-plain; git push -q plain::$CASE/remote.git :side")
	equal(t, "the branch", b.Setup("git -C ../remote.git branch --list side").Stdout, "")
}

func TestCommandRules(t *testing.T) {
	b := bedWith(t, "none")
	b.Policy("[[command]]\nid = 'no-patch-log'\nsubcommand = 'log'\nflags = ['-p']\nwhy = 'w'\ninstead = 'i'")
	b.Write("repo/.gitlatch.toml", `
[[command]]
id = "no-stash"
subcommand = "stash"
why = "Worktrees share one stash.\u001b[2J"
instead = "Make a work-in-progress commit."

[[command]]
id = "name-files"
subcommand = "add"
flags = ["--all", "-u"]
why = "w"
instead = "i"

[[command]]
id = "no-amend"
subcommand = "commit"
flags = ["--amend"]
mode = "observe"
why = "w"
instead = "i"`)
	b.Refused("git config alias.park 'stash -u'; git -C sub park", "no-stash", `share one stash.\x1b[2J`, "work-in-progress")
	for _, line := range []string{"git add -vA", "git add . --al", "git add --update", "git log -p"} {
		b.Refused(line)
	}
	b.OK("git stash list; git log; git add -A --no-all a.txt; touch ./-A; git add -- -A; git commit -m --amend; git commit --amen -m x")
	equal(t, "observed", b.Logged("observe", "no-amend").Argv[2], "--amen")
}
