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

# shipped_checksums lists this release's policies, and then the three of the first release.
shipped_checksums() {
	for file in "$release"/*.toml; do cksum <"$file"; done
	printf '%s\n' '1179423871 196' '973368401 164' '3879423382 337'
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
cp "$release/files/share/gitlatch/policy.toml" "$release/strip.toml"
cp refuse.toml observe.toml "$release"

# The mode replaces a policy that an earlier run left, but never one that somebody wrote.
policy=/etc/gitlatch/policy.toml mode=${MODE:-strip}
[ -e "$release/$mode.toml" ] || die "mode is $mode, want strip, refuse or observe"
if [ ! -e $policy ] || shipped_checksums | grep -qxF "$(cksum <$policy)"; then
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
