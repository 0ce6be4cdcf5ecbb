# scripts/release reads this in the folder of an unpacked archive.
name: gitlatch
version: ${GITLATCH_VERSION}
arch: ${ARCH}
section: vcs
maintainer: gitlatch
description: |
  keep git's hooks running, and every git call on record
  A program named git, ahead of real git on PATH, strips or refuses whatever
  would skip a hook, logs the call, and then runs real git.
overrides:
  deb: { depends: ["git (>= 1:2.32)"] }
  rpm: { depends: ["git >= 2.32"] }
  apk: { depends: ["git>=2.32"] }
contents:
  - { src: files, dst: /usr, type: tree }
  - { src: /etc/gitlatch, dst: /usr/lib/gitlatch/etc, type: symlink }
  - { src: /var/log/gitlatch, dst: /usr/lib/gitlatch/log, type: symlink }
  - { src: files/share/gitlatch/policy.toml, dst: /etc/gitlatch/policy.toml, type: config|noreplace }
  - { dst: /var/log/gitlatch, type: dir, file_info: { mode: 01777 } }
  # Debian's zsh does not look in site-functions below /usr.
  - { src: ../site-functions/_gitlatch, dst: /usr/share/zsh/vendor-completions/_gitlatch, type: symlink, packager: deb }
scripts:
  postinstall: after-install
  preremove: before-remove
apk:
  scripts:
    postupgrade: after-install
rpm:
  buildhost: localhost
