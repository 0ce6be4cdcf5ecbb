package launch

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/hooks"
	"gitlatch/internal/sys/files"
)

// Only a hook sees exactly what git commits or pushes. So for one call git gets a hooks folder of
// links to the shim, which checks what there is to check and then becomes the repository's hook.
const relayPrefix = "gitlatch-relay-" // and the call's event

// RefUpdate is the hook at which a new commit is exact, and can still be stopped.
const RefUpdate = "reference-transaction"

// configHooksOff keeps the effect of a --no-verify on hooks in config, from git 2.55 on.
const configHooksOff = "hook.pre-push.enabled"

var relayFormat = files.Format{Name: "gitlatch-relay", Version: 1}

// Relay is what the shim tells its own hooks about the call that they are part of.
type Relay struct {
	Folder    string   // of links
	Args      []string // the call, without the global options that git has applied
	Digest    string   // of the call, for a grant
	CallerDir string
	Dir       string // where git runs the repository's hooks
	Hooks     string // the repository's hooks folder
	Repo      git.Repo
	Config    git.Config // as git gets it, which spares the hooks a question; may be nil

	Checks     bool // guards have something to judge inside git
	Rules      bool // commit rules are among them
	Unverified bool // the call may skip the repository's pre-push
}

// RelayFolder names a call's folder of links, in the first of some folders that can hold it.
func RelayFolder(event string, places ...string) string {
	usable := slices.IndexFunc(places, func(dir string) bool { return filepath.IsAbs(dir) && unix.Access(dir, unix.W_OK|unix.X_OK) == nil })
	return filepath.Join(places[max(usable, 0)], relayPrefix+event)
}

// InRelay reports whether a path is one of the links.
func InRelay(path string) bool { return isRelayFolder(filepath.Dir(path)) }

func isRelayFolder(dir string) bool { return strings.HasPrefix(filepath.Base(dir), relayPrefix) }

// EnterRelay makes git look for its hooks in folder. A push that may skip its pre-push hook
// loses that flag, since git would skip the relay too.
func EnterRelay(inv *argv.Invocation, folder string) *argv.Invocation {
	if inv.Is("push") && inv.Off("verify") {
		inv = inv.Without(inv.Negations("verify")...).WithConfig(configHooksOff, "false")
	}
	return inv.WithConfig("core.hooksPath", folder)
}

// LeaveRelay hides the folder from hooks and nested calls: lefthook and git-lfs would install themselves there.
func LeaveRelay(env argv.Env) argv.Env {
	if !strings.Contains(env.Get(argv.ParametersVariable), relayPrefix) {
		return env
	}
	inv := argv.Parse([]string{"git"}, env)
	ours := slices.DeleteFunc(inv.Overrides(), func(part argv.Part) bool {
		return part.Key != configHooksOff && (part.Key != hooks.PathKey || !isRelayFolder(part.Value))
	})
	return inv.Without(ours...).Env
}

// Open makes the folder. It links the repository's hooks to the shim, and further events to
// their programs. git starts nothing for the rest.
func (r *Relay) Open(shim string, programs map[string]string) error {
	entries, _ := os.ReadDir(r.Hooks) // like git, take a folder that is not there for empty
	for _, entry := range entries {
		name := entry.Name()
		if strings.Contains(name, "-") && !strings.Contains(name, ".") && files.Executable(filepath.Join(r.Hooks, name)) {
			programs[name] = shim
		}
	}
	if err := os.Mkdir(r.Folder, 0o700); err != nil {
		return err
	}
	problems := []error{os.Chmod(r.Folder, 0o700)} // whatever the umask
	for event, program := range programs {
		problems = append(problems, os.Symlink(program, filepath.Join(r.Folder, event)))
	}
	var rows [][]string
	for _, field := range r.texts() {
		rows = append(rows, []string{*field})
	}
	for _, field := range r.flags() {
		rows = append(rows, []string{strconv.FormatBool(*field)})
	}
	rows = append(rows, r.Args)
	for _, entry := range r.Config {
		rows = append(rows, []string{entry.Scope, entry.Key, entry.Value, strconv.FormatBool(entry.Bare)})
	}
	problems = append(problems, relayFormat.Write(r.Folder+"/call", rows, 0o600))
	return errors.Join(problems...)
}

// texts and flags are the fields in the order in which they are stored.
func (r *Relay) texts() []*string {
	repo := &r.Repo
	return []*string{&r.Digest, &r.CallerDir, &r.Dir, &r.Hooks, &repo.GitDir, &repo.CommonDir, &repo.WorkTree, &repo.Head, &repo.Branch, &repo.HeadFile}
}

func (r *Relay) flags() []*bool { return []*bool{&r.Checks, &r.Rules, &r.Unverified, &r.Repo.Inside} }

// ReadRelay returns what Open has put in a folder.
func ReadRelay(folder string) (*Relay, error) {
	r := &Relay{Folder: folder}
	rows, err := relayFormat.Read(folder + "/call")
	if err != nil {
		return nil, err
	}
	if len(rows) <= len(r.texts())+len(r.flags()) {
		return nil, files.ErrDamaged
	}
	for _, field := range r.texts() {
		*field, rows = rows[0][0], rows[1:]
	}
	for _, field := range r.flags() {
		*field, rows = rows[0][0] == "true", rows[1:]
	}
	r.Args = rows[0]
	for _, row := range rows[1:] {
		if len(row) != 4 {
			return nil, files.ErrDamaged
		}
		r.Config = append(r.Config, git.Entry{Scope: row[0], Key: row[1], Value: row[2], Bare: row[3] == "true"})
	}
	return r, nil
}

// Event returns the id of the call's record.
func (r *Relay) Event() string { return strings.TrimPrefix(filepath.Base(r.Folder), relayPrefix) }

// Offer notes what git is about to push, for the shim that waits.
func (r *Relay) Offer(input string) error {
	return files.Append(r.Folder+"/offered", []byte(input))
}

// Offered returns all that Offer has noted.
func (r *Relay) Offered() string {
	input, _ := files.Read(r.Folder+"/offered", 1<<30, 0) // git may have ended before its hook
	return string(input)
}

// Input reads all that git gives a hook, and leaves it on standard input for the next reader.
func (r *Relay) Input() (string, error) {
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(r.Folder, "input.")
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, err = file.WriteAt(input, 0)
	return string(input), errors.Join(err, unix.Dup2(int(file.Fd()), 0))
}

// Close removes the folder.
func (r *Relay) Close() { _ = os.RemoveAll(r.Folder) }

// ExecHook becomes a hook as git would start it: a script without a "#!" line goes to the shell.
func ExecHook(args, env []string) error {
	err := Exec(args[0], args, env)
	if errors.Is(err, syscall.ENOEXEC) {
		return Exec("/bin/sh", append([]string{"/bin/sh"}, args...), env)
	}
	return err
}
