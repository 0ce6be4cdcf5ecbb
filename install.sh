#!/bin/sh
# Installs gitlatch: in a release archive from the folder named files, and in a clone by building it.
set -eu

usage() {
	cat <<'END'
usage: ./install.sh [--prefix DIR | --divert] [--uninstall]

As root it installs for the system, and otherwise for you alone. Run it again to upgrade.
  --prefix DIR  install into DIR, and touch nothing outside it
  --divert      also guard /usr/bin/git itself (Debian and Ubuntu, as root)
  --uninstall   remove gitlatch; the policy and the log stay

Example:
  ./install.sh --prefix /tmp/gitlatch && /tmp/gitlatch/bin/gitlatch run -- git status
END
}

say() { printf 'install.sh: %s\n' "$1" >&2; }

die() {
	say "$1"
	exit 1
}

parse_options() {
	scope=user prefix='' divert='' uninstall=''
	[ "$(id -u)" != 0 ] || scope=system
	while [ $# -gt 0 ]; do
		case $1 in
		--prefix) scope=prefix prefix=${2:-} && [ $# -gt 1 ] && shift ;;
		--prefix=*) scope=prefix prefix=${1#*=} ;;
		--divert) divert=yes ;;
		--uninstall) uninstall=yes ;;
		-h | --help) usage && exit ;;
		*) die "unknown option $1: see ./install.sh --help" ;;
		esac
		shift
	done
	case $scope:$prefix in prefix: | prefix:-*) die "--prefix needs a folder" ;; esac
	[ -z "$divert" ] || [ $scope = system ] || die "--divert needs root, and does not go with --prefix"
}

# xdg VALUE DEFAULT: the specification ignores a path that is not absolute.
xdg() {
	case $1 in
	/*) printf %s "$1" ;;
	*) printf %s "$HOME/$2" ;;
	esac
}

choose_folders() {
	case $scope in
	system) prefix=/usr/local etc=/etc/gitlatch log=/var/log/gitlatch log_mode=1777 ;;
	user)
		prefix=${HOME:?}/.local log_mode=700
		etc=$(xdg "${XDG_CONFIG_HOME:-}" .config)/gitlatch log=$(xdg "${XDG_STATE_HOME:-}" .local/state)/gitlatch
		;;
	prefix)
		case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
		prefix=${prefix%/}
		etc=$prefix/etc/gitlatch log=$prefix/var/log/gitlatch log_mode=1777
		;;
	esac
	case $prefix in *:* | *"
"*) die "a folder with a colon or a newline in its name cannot go on PATH" ;; esac
	lib=$prefix/lib/gitlatch manifest=$prefix/lib/gitlatch/manifest
	# An upgrade never moves the policy or the log, whatever the environment says by then.
	if [ -L "$lib/etc" ]; then
		[ $scope != prefix ] || die "$prefix holds a system's or a user's installation: leave --prefix out"
		etc=$(readlink "$lib/etc") log=$(readlink "$lib/log")
	elif [ -e "$manifest" ] && [ $scope != prefix ]; then
		die "$prefix holds an installation made with --prefix: name it with --prefix"
	fi
}

find_files() {
	here=$(CDPATH='' cd -- "$(dirname "$0")" && pwd)
	files=$here/files
	if [ -d "$files" ]; then
		"$files/bin/gitlatch" --version >/dev/null 2>&1 || die "this archive's programs do not run on this $(uname -sm)"
		return
	fi
	# sudo takes Go's usual folder off PATH.
	PATH=$PATH:/usr/local/go/bin
	command -v go >/dev/null || die "building needs Go on PATH: install Go, or use a release archive"
	files=$(mktemp -d)
	trap 'rm -rf "$files"' EXIT
	trap 'exit 1' HUP INT TERM
	"$here/scripts/build" "$files"
}

# put FROM TO copies a file or a link by rename, since the old one may be running.
put() {
	[ -d "${2%/*}" ] || mkdir -p "${2%/*}"
	cp -RP "$1" "$2.new$$" # without -R, macOS 12 and older follow a link
	[ -L "$1" ] || chmod u=rwX,go=rX "$2.new$$"
	mv -f "$2.new$$" "$2"
}

# remove_files reads paths below the prefix. Of the folders, only gitlatch's own go, once empty.
remove_files() {
	while read -r file; do
		rm -f "$prefix/$file"
		case $file in */gitlatch/*) rmdir "$prefix/${file%/*}" 2>/dev/null || : ;; esac
	done
}

install_files() {
	mkdir -p "$lib" "$etc" "$log"
	# A log folder in use keeps the mode that its owner gave it.
	[ -n "$(ls -A "$log")" ] || chmod "$log_mode" "$log"
	[ -e "$etc/policy.toml" ] || [ -L "$etc/policy.toml" ] || put "$files/share/gitlatch/policy.toml" "$etc/policy.toml"
	if [ $scope != prefix ] && [ ! -L "$lib/etc" ]; then
		ln -sfn "$log" "$lib/log"
		ln -s "$etc" "$lib/etc"
	fi
	list=$(cd "$files" && find bin lib share ! -type d | sort)
	for file in $list; do put "$files/$file" "$prefix/$file"; done
	[ ! -e "$manifest" ] || grep -vxF -e "$list" "$manifest" | remove_files
	printf '%s\n' "$list" >"$manifest"
}

install() {
	find_files
	install_files
	set -- --only install --only shim
	if [ $scope != prefix ]; then
		"$lib/attach" ${divert:+--divert}
		set -- "$@" --only shells
	fi
	"$prefix/bin/gitlatch" run -- "$prefix/bin/gitlatch" doctor "$@" </dev/null ||
		die "gitlatch is installed in $prefix, but does not work yet: see above"
	say "installed in $prefix; the policy is $etc/policy.toml"
	if [ $scope = prefix ]; then
		say "put $lib/bin first on PATH, or start a program with: $prefix/bin/gitlatch run -- PROGRAM"
	else
		say "new login shells get the shim; in this one, run: $prefix/bin/gitlatch run -- ${SHELL:-sh}"
	fi
}

uninstall() {
	if [ ! -e "$manifest" ]; then
		say "this script has installed nothing in $prefix"
		return
	fi
	[ $scope = prefix ] || "$lib/attach" --remove
	remove_files <"$manifest"
	rm -f "$lib/etc" "$lib/log" "$manifest"
	rmdir "$lib" 2>/dev/null || say "kept $lib, which holds files that are not gitlatch's"
	say "removed gitlatch from $prefix; kept $etc and $log"
	say "an agent whose settings still name this gitlatch is blocked until you take that hook out"
}

main() {
	umask 022
	parse_options "$@"
	choose_folders
	if [ -n "$uninstall" ]; then uninstall; else install; fi
}

main "$@"
