package doctor

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gitlatch/internal/sys/files"
	"gitlatch/internal/sys/text"
)

// startup names the files that a shell reads, of which a login shell takes the first that exists.
type startup struct {
	login       []string
	interactive string
}

var startups = map[string]startup{
	"bash": {[]string{".bash_profile", ".bash_login", ".profile"}, ".bashrc"},
	"zsh":  {[]string{".zprofile"}, ".zshrc"},
	"fish": {[]string{".config/fish/config.fish"}, ".config/fish/config.fish"},
	"sh":   {[]string{".profile"}, ".profile"},
	"ash":  {[]string{".profile"}, ".profile"},
	"dash": {[]string{".profile"}, ".profile"},
	"ksh":  {[]string{".profile"}, ".kshrc"},
}

func (e *exam) shells() {
	e.whichGit("this PATH", e.pathMend(), "/bin/sh")
	for _, shell := range e.userShells() {
		name, home := filepath.Base(shell), e.env.Get("HOME")
		login := startups[name].login
		profile := login[len(login)-1]
		if i := slices.IndexFunc(login, func(file string) bool { return files.Exists(home + "/" + file) }); i >= 0 {
			profile = login[i]
		}
		line := "export PATH=" + text.Quote(e.Install.ShimDir) + `:"$PATH"`
		if name == "fish" {
			line = "set -gx PATH " + text.Quote(e.Install.ShimDir) + " $PATH"
		}
		e.whichGit("login "+name, "end ~/"+profile+" with: "+line, shell, "-l")
		e.whichGit("interactive "+name, "end ~/"+startups[name].interactive+" with: "+line, shell, "-i")
	}
}

func (e *exam) pathMend() string {
	return "start a new login shell, or use: " + text.Command(e.Install.CLI, "run", "--") + " COMMAND"
}

// userShells returns the user's own shell and bash, which agents start whatever $SHELL is.
func (e *exam) userShells() []string {
	var shells, names []string
	for _, candidate := range []string{e.env.Get("SHELL"), "bash"} {
		name := filepath.Base(candidate)
		_, known := startups[name]
		if path, err := exec.LookPath(candidate); err == nil && known && !slices.Contains(names, name) {
			shells, names = append(shells, path), append(names, name)
		}
	}
	if len(shells) == 0 {
		return []string{"/bin/sh"}
	}
	return shells
}

func (e *exam) whichGit(name, fix string, shell ...string) {
	// Start-up files print what they like, and an inner sh asks in the same way under any shell.
	const mark = "gitlatch-finds="
	got := run(e.dir, e.env, "", append(shell, "-c", `exec /bin/sh -c 'echo "`+mark+`$(command -v git)"'`)...)
	_, answer, answered := strings.Cut(got.stdout, mark)
	git, _, _ := strings.Cut(answer, "\n")
	switch {
	case !answered:
		e.fail(name, "the shell ran no command: "+got.String(), "keep its start-up files from exiting, waiting or starting another shell under -c")
	case git == "" || !files.Same(files.Resolve(e.dir, git), e.Install.Shim):
		e.fail(name, "git is "+cmp.Or(git, "missing")+", not the shim", fix)
	default:
		e.ok(name, "git is the shim")
	}
}
