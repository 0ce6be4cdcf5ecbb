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

