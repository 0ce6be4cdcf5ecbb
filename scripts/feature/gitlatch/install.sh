#!/bin/sh
# Runs as root while the image is built, with the options in MODE, RUNTIMES and DIVERT.
# scripts/release puts an archive for each processor beside this file.
set -eu
cd "$(dirname "$0")"
umask 022

say() { printf 'gitlatch: %s\n' "$1" >&2; }

die() {
	say "$1"
	exit 1
}

case $(uname -m) in
x86_64) archive=linux-amd64.tar.gz ;;
aarch64 | arm64) archive=linux-arm64.tar.gz ;;
*) die "there is no build for $(uname -m)" ;;
esac
[ -e $archive ] || die "$archive is missing: use the Feature that scripts/release builds"

release=$(mktemp -d)
trap 'rm -rf "$release"' EXIT
tar -xzf $archive -C "$release" --strip-components 1
cp "$release/files/share/gitlatch/policy.toml" "$release/refuse.toml"
cp strip.toml observe.toml "$release"

# The mode replaces a policy that an earlier run left, but never one that somebody wrote.
policy=/etc/gitlatch/policy.toml mode=${MODE:-refuse} ours=''
[ -e "$release/$mode.toml" ] || die "mode is $mode, want refuse, strip or observe"
for shipped in "$release"/*.toml; do
	[ "$(cat "$shipped")" != "$(cat $policy 2>/dev/null)" ] || ours=yes
done
if [ -n "$ours" ] || [ ! -e $policy ]; then
	mkdir -p ${policy%/*}
	cat "$release/$mode.toml" >$policy
else
	say "the image has its own $policy, so the mode option has no effect"
fi

if [ "${DIVERT:-false}" = true ]; then set -- --divert; else set --; fi
"$release/install.sh" "$@"

for runtime in $(printf %s "${RUNTIMES:-}" | tr , ' '); do
	/usr/local/bin/gitlatch setup --scope managed "$runtime"
done
[ -z "${RUNTIMES:-}" ] || /usr/local/bin/gitlatch doctor --only runtimes
