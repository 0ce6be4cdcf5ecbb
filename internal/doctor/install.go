package doctor

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
)

const reinstall = "install gitlatch again"

func (e *exam) install() {
	e.policy()
	e.realGit()
	if err := unix.Access(e.Install.LogDir, unix.W_OK|unix.X_OK); err != nil {
		e.fail("log", e.Install.LogDir+" takes no records: "+err.Error(), text.Command("install", "-d", "-m", "1777", e.Install.LogDir))
	} else {
		e.ok("log", e.Install.LogDir+" is writable")
	}
	e.links()
}

func (e *exam) policy() {
	path := e.Install.Policy
	if e.Broken != nil {
		e.fail("policy", e.Broken.Error(), "fix that file; `gitlatch policy` checks it")
		return
	}
	for _, place := range []string{path, filepath.Dir(path)} {
		if info, err := os.Stat(place); err == nil && info.Mode()&0o022 != 0 && info.Mode()&fs.ModeSticky == 0 {
			e.fail("policy", "other users can write to "+place, text.Command("chmod", "go-w", place))
			return
		}
	}
	if files.Exists(path) {
		e.ok("policy", path+" parses, and only its owner can change it")
	} else {
		e.ok("policy", "there is no "+path+", so the defaults hold")
	}
}

func (e *exam) realGit() {
	call := e.here()
	version, err := "", call.Err()
	if err == nil {
		version, err = call.Git.Ask("version").Output()
	}
	if err != nil {
		e.fail("real git", err.Error(), "install git, or name it in "+e.Install.Policy)
		return
	}
	e.ok("real git", call.Git.Path+", "+strings.TrimSpace(version))
}

func (e *exam) links() {
	for _, path := range []string{e.Install.Shim, e.Install.ExecDir + "/git"} {
		if !files.Executable(path) || !files.Same(path, e.Install.Shim) {
			e.fail("files", path+" is missing or is not the shim", reinstall)
			return
		}
	}
	e.ok("files", "the shim and its links are in "+filepath.Dir(e.Install.ShimDir))
}
