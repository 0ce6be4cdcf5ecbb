# shellcheck shell=bash

# hooks DIR writes hooks that note their runs. The gates reject while $CASE/reject exists.
hooks() {
	mkdir -p "$1"
	for event in pre-commit prepare-commit-msg commit-msg post-commit pre-merge-commit post-merge \
		pre-push pre-rebase post-rewrite post-checkout applypatch-msg pre-applypatch; do
		# shellcheck disable=SC2016 # expanded in the hook
		printf '#!/bin/sh\nexec "$CASE/check" %s\n' "$event" >"$1/$event"
	done
	chmod +x "$1"/*
}

save() { git add -A && git commit -qm "$1"; }

real() { "$REAL_GIT" "$@"; }

# LINT is a check that rejects an added line with BAD in it, and notes each run.
# shellcheck disable=SC2016,SC2089 # expanded in the hook
LINT='echo lint >>"$CASE/runs"; if git diff --cached | grep "^+.*BAD"; then echo "lint failed"; exit 1; fi'

# hook EVENT TEXT writes a hook.
hook() { mkdir -p .git/hooks && printf '#!/bin/sh\n%s\n' "$2" >".git/hooks/$1" && chmod +x ".git/hooks/$1"; }

# linted leaves a clean work tree with all pushed, and LINT as the pre-commit hook.
linted() { real reset -q --hard && real push -q && hook pre-commit "$LINT"; }

# add FILE LINE commits a further line with the git on PATH, and sneak does it past gitlatch and the hooks.
add() { echo "$2" >>"$1" && git add "$1" && git commit -qm "add to $1"; }
sneak() { echo "$2" >>"$1" && real add "$1" && real commit -qnm "sneak into $1"; }

# share commits and pushes everything, past gitlatch and the hooks.
share() { real add -A && real commit -qnm share && real push -q --no-verify; }

# theirs FILE LINE [BRANCH] has a colleague push a further line.
theirs() (
	[ -d "$CASE/theirs" ] || real clone -q "$CASE/remote.git" "$CASE/theirs"
	cd "$CASE/theirs" && real fetch -q || exit
	real checkout -qB "${3:-main}" "origin/${3:-main}" 2>/dev/null || real checkout -qB "$3" origin/main
	echo "$2" >>"$1" && real add -A
	GIT_AUTHOR_EMAIL=other@example.invalid GIT_COMMITTER_EMAIL=other@example.invalid real commit -qm "their $1"
	real push -q origin HEAD
)

runs() { cat "$CASE/runs" 2>/dev/null | wc -l; }

# bad_tips names the remote's refs that have BAD in a text file.
bad_tips() {
	real -C "$CASE/remote.git" for-each-ref --format='%(refname)' | while read -r ref; do
		! real -C "$CASE/remote.git" grep -q BAD "$ref" -- '*.txt' || echo "$ref"
	done
}

# published makes all branches count as work that a remote has, so that a push runs no commit hook on them.
published() {
	git for-each-ref refs/heads --format='update refs/remotes/elsewhere/%(refname:short) %(objectname)' | git update-ref --stdin
}

make_template() {
	set -e
	mkdir -p "$CASE"/{home,tmp,realgit}
	cd "$CASE"
	ln -s "$1" realgit/git
	cat >check <<'END'
#!/bin/sh
echo "$1" >>"$CASE/hooks.log"
case $1 in post-* | prepare-*) exit 0 ;; esac
test ! -e "$CASE/reject"
END
	chmod +x check
	git init -q --template= --bare -b main remote.git
	git init -q --template= -b main repo
	cd repo
	git remote add origin ../remote.git
	mkdir sub
	echo 1 | tee a.txt >sub/b.txt
	save base
	git push -qu origin main
	git switch -qc side
	echo 1 >side.txt
	save side
	git push -q origin side
	git format-patch -1 --stdout >../side.patch
	git switch -q main
	echo 1 >main.txt
	save ahead
	echo 2 >>a.txt
	git add a.txt
}

# The binaries find their policy from their own path, which a hard link changes.
copy_template() {
	set -e
	cp -a template/. "$CASE"
	mkdir -p "$PREFIX/etc/gitlatch" "$PREFIX/var/log/gitlatch"
	cp -al prefix/bin prefix/lib "$PREFIX"
	git -C "$CASE/repo" update-index -q --refresh
}

