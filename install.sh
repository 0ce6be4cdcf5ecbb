#!/bin/sh
# Builds and installs gitlatch. Run it with --help for the options.
set -eu

usage() {
	cat <<'END'
usage: ./install.sh [--prefix DIR] [--uninstall]

As root it installs for the system, and otherwise for you alone.
  --prefix DIR  install into DIR, and touch nothing outside it
  --uninstall   remove the programs; the policy and the log stay
END
}

die() {
	printf 'install.sh: %s\n' "$1" >&2
	exit 1
}

# The builtins that the user's text may start as git-NAME, and the hooks that git may look for.
dashed='am checkout cherry-pick clean commit config merge pull push rebase reset restore revert rm
	send-pack stash switch update-ref'
events='applypatch-msg commit-msg post-applypatch post-checkout post-commit post-index-change post-merge
	post-rewrite pre-applypatch pre-auto-gc pre-commit pre-merge-commit pre-push pre-rebase
	prepare-commit-msg reference-transaction sendemail-validate'

# put MODE FILE writes standard input by rename, since the old file may be running.
put() {
	cat >"$2.new$$"
	chmod "$1" "$2.new$$"
	mv -f "$2.new$$" "$2"
}

link() {
	[ "$(readlink "$2")" = "$1" ] || ln -sfn "$1" "$2"
}

install_files() {
	built=$(mktemp -d)
	trap 'rm -rf "$built"' EXIT
	"$here/scripts/build" "$built"
	mkdir -p "$prefix/bin" "$lib/bin" "$lib/exec" "$lib/hooks" "$etc" "$log"
	put 755 "$prefix/bin/gitlatch" <"$built/gitlatch"
	put 755 "$lib/bin/git" <"$built/gitlatch-shim"
	link ../bin/git "$lib/exec/git"
	for name in $dashed; do link ../bin/git "$lib/exec/git-$name"; done
	for name in git-sh-setup git-sh-i18n; do
		# shellcheck disable=SC2016 # expanded when it is sourced
		printf '. "$(git --exec-path)/%s"\n' "$name" | put 644 "$lib/exec/$name"
	done
	for name in $events; do link ../bin/git "$lib/hooks/$name"; done
	[ -e "$etc/policy.toml" ] || put 644 "$etc/policy.toml" <"$here/config/policy.toml"
	chmod 1777 "$log"
}

main() {
	prefix=
	while [ $# -gt 0 ]; do
		case $1 in
		--prefix) prefix=${2:?--prefix needs a folder} && shift ;;
		--help) usage && return ;;
		*) die "unknown option $1" ;;
		esac
		shift
	done
	umask 022
	here=$(cd "$(dirname "$0")" && pwd)
	mkdir -p "$prefix"
	prefix=$(cd "$prefix" && pwd -P)
	lib=$prefix/lib/gitlatch etc=$prefix/etc/gitlatch log=$prefix/var/log/gitlatch
	install_files
}

main "$@"
