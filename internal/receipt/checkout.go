package receipt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

const checkoutPrefix = "gitlatch-checkout-"

// checkout is a private repository that borrows the objects of the user's. In it, all of the
// unchecked work looks staged, and nothing that a hook does reaches the user's index, stash or tracked files.
type checkout struct {
	from git.Client // in the user's repository
	user *git.Repo
	git  git.Client
	repo *git.Repo
	root *os.File // the folder around it, locked while it is in use
}

// newCheckout makes an empty one in the temporary folder, under the name of the user's.
func newCheckout(from git.Client, user *git.Repo, temp string) (*checkout, error) {
	dir, err := makeRunnableDir(temp, "/var/tmp", user.GitDir)
	if err != nil {
		return nil, err
	}
	c := &checkout{from: from, user: user}
	c.root, err = files.LockDir(dir)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	top := filepath.Join(dir, "up", filepath.Base(user.Root()))
	c.repo = &git.Repo{WorkTree: top, GitDir: top + "/.git", CommonDir: top + "/.git", Inside: true}
	c.git = from.In(top).With("--no-replace-objects", "-c", "core.hooksPath="+os.DevNull)
	c.git.Online = true // a partial clone may lack the files
	return c, os.MkdirAll(top, 0o700)
}

// makeRunnableDir makes a folder in the first of some places where programs may run. Elsewhere, no hook would count as one.
func makeRunnableDir(places ...string) (string, error) {
	for _, place := range places {
		sweep(place)
		dir, err := os.MkdirTemp(place, checkoutPrefix)
		if err != nil {
			continue
		}
		if os.WriteFile(dir+"/probe", nil, 0o700) == nil && files.Executable(dir+"/probe") {
			return filepath.EvalSymlinks(dir)
		}
		_ = os.RemoveAll(dir)
	}
	return "", fmt.Errorf("there is no folder to run the hooks in: tried %s", strings.Join(places, ", "))
}

// sweep removes what killed runs have left. Their lock has gone with them.
func sweep(temp string) {
	for _, path := range files.Glob(temp, checkoutPrefix+"*") {
		dir, err := files.ClaimDir(path)
		if err != nil {
			continue
		}
		var info syscall.Stat_t
		isMine := syscall.Fstat(int(dir.Fd()), &info) == nil && int(info.Uid) == os.Geteuid()
		if isMine && files.Exists(path+"/up") {
			_ = os.RemoveAll(path)
		}
		_ = dir.Close()
	}
}

func (c *checkout) remove() {
	_ = os.RemoveAll(c.root.Name())
	_ = c.root.Close()
}

// run runs git in the checkout, and returns what it printed.
func (c *checkout) run(args ...string) (string, error) {
	out, err := c.git.Output(args...)
	return strings.TrimSpace(out), err
}

// borrow sets the repository up with the user's objects, config and refs, but for the branch that it will be on.
func (c *checkout) borrow(tip, branch string) error {
	format := "sha1"
	if len(tip) > 40 {
		format = "sha256"
	}
	c.git.Env = c.git.Env.Set("GIT_DEFAULT_REF_FORMAT", "files")
	listing := c.from.Start("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
	_, err := c.run("init", "-q", "--template=", "--object-format="+format)
	refs, unlisted := listing.Output()
	if err := errors.Join(err, unlisted); err != nil {
		return err
	}
	others := slices.DeleteFunc(git.Split(refs, "\n"), func(line string) bool { return strings.HasSuffix(line, " refs/heads/"+branch) })

	own, theirs := c.repo.GitDir, c.user.CommonDir
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	config := fmt.Sprintf("[include]\npath = \"%s/config\"\npath = \"%s/config.worktree\"\n", quote(theirs), quote(c.user.GitDir)) +
		"[core]\nbare = false\nfsmonitor = false\nsplitIndex = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n[rerere]\nenabled = false\n"
	problems := []error{
		os.MkdirAll(own+"/info", 0o700),
		files.Append(own+"/config", []byte(config)),
		files.Append(own+"/objects/info/alternates", []byte(theirs+"/objects\n")),
	}
	if len(others) > 0 { // one file, where update-ref would write one for each
		problems = append(problems, files.Append(own+"/packed-refs", []byte(strings.Join(others, "\n")+"\n")))
	}
	for _, name := range []string{"shallow", "info/attributes", "info/exclude"} {
		problems = append(problems, copyAll(theirs+"/"+name, own+"/"+name, nil))
	}
	problems = append(problems, copyAll(c.user.GitDir+"/info/sparse-checkout", own+"/info/sparse-checkout", nil))
	for _, name := range []string{"lfs", "git-crypt"} { // what filters need to write a file
		if files.Exists(theirs + "/" + name) {
			problems = append(problems, os.Symlink(theirs+"/"+name, own+"/"+name))
		}
	}
	return errors.Join(problems...)
}

// stage puts HEAD at the base, on a branch if there is one, and the tip into the index and the work tree.
func (c *checkout) stage(base, tip, branch string) error {
	head := []string{"update-ref", "--no-deref", "HEAD", base}
	if branch != "" || base == "" {
		if branch == "" {
			branch = "unborn"
		}
		if _, err := c.run("symbolic-ref", "HEAD", "refs/heads/"+branch); err != nil {
			return err
		}
		head = []string{"update-ref", "HEAD", base}
	}
	if base != "" {
		if _, err := c.run(head...); err != nil {
			return err
		}
	}
	_, err := c.run("read-tree", "-u", "--reset", "--no-recurse-submodules", tip)
	return err
}

// linkIgnored brings in what the hooks need and git does not track, such as node_modules and the files of submodules.
func (c *checkout) linkIgnored(except []string) error {
	if c.user.WorkTree == "" {
		return nil
	}
	from := c.from.In(c.user.WorkTree).With("--git-dir="+c.user.GitDir, "--work-tree="+c.user.WorkTree)
	ignored, err := from.Output("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	names := git.Split(ignored, "\x00")
	if files.Exists(c.repo.WorkTree + "/.gitmodules") {
		paths, _ := c.git.Output("config", "-z", "--file", ".gitmodules", "--get-regexp", `\.path$`) // a broken one only brings nothing
		for _, entry := range git.Split(paths, "\x00") {
			_, folder, _ := strings.Cut(entry, "\n")
			for _, path := range files.Glob(filepath.Join(c.user.WorkTree, folder), "*") {
				names = append(names, filepath.Join(folder, filepath.Base(path)))
			}
		}
	}
	var patterns strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?").Replace
	linked := "/" // git lists a folder and then, if it is not itself ignored, what is in it
	for _, name := range names {
		isFolder := strings.HasSuffix(name, "/")
		name = filepath.Clean(name)
		source := filepath.Join(c.user.WorkTree, name)
		if !filepath.IsLocal(name) || filepath.Base(name) == ".git" || strings.HasPrefix(name, linked) || slices.Contains(except, source) {
			continue
		}
		// This fails where the pushed commit has a file of its own, which then stands.
		if c.makeParent(name) && os.Symlink(source, filepath.Join(c.repo.WorkTree, name)) == nil && isFolder {
			linked = name + "/"
			// A pattern that ends in a slash does not match a link.
			patterns.WriteString("\n/" + escape(name))
		}
	}
	return errors.Join(err, files.Append(c.repo.GitDir+"/info/exclude", []byte(patterns.String()+"\n")))
}

// makeParent makes the folders above a path, and reports whether they are the checkout's own.
// Through a link, a write would land in the user's files.
func (c *checkout) makeParent(name string) bool {
	top, err := os.OpenRoot(c.repo.WorkTree)
	if err != nil {
		return false
	}
	defer top.Close()
	return top.MkdirAll(filepath.Dir(name), 0o700) == nil
}

// makeExecutable follows links only within the checkout.
func (c *checkout) makeExecutable(path string) error {
	real, err := filepath.EvalSymlinks(path)
	if _, own := files.Within(c.repo.WorkTree, real); err != nil || !own {
		return nil // the tip does not have the script that it leads to
	}
	return os.Chmod(real, 0o700)
}

// linkNeighbours lets a hook that reaches out by "../" find what lies beside the user's work tree.
func (c *checkout) linkNeighbours() {
	for _, path := range files.Glob(filepath.Dir(c.user.Root()), "*") {
		_ = os.Symlink(path, filepath.Join(filepath.Dir(c.repo.WorkTree), filepath.Base(path))) // its own name is taken
	}
}

// inside returns a path of the user's as the checkout has it. Others stay as they are.
func (c *checkout) inside(path string) string {
	if relative, ok := files.Within(c.user.CommonDir, path); ok {
		return filepath.Join(c.repo.GitDir, relative)
	}
	if relative, ok := files.Within(c.user.WorkTree, path); ok {
		return filepath.Join(c.repo.WorkTree, relative)
	}
	return path
}

// copyAll copies a file or a folder, if it is there, and keeps what the target has. Each link gets the target that relink gives it.
func copyAll(source, target string, relink func(link, to string) string) error {
	return filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		to := target + path[len(source):]
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(to, 0o700)
		case files.Exists(to) || strings.HasSuffix(path, ".sample"):
			return nil
		case entry.Type() == fs.ModeSymlink && relink != nil:
			pointsTo, err := os.Readlink(path)
			return errors.Join(err, os.Symlink(relink(path, pointsTo), to))
		}
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			return nil
		}
		data, err := os.ReadFile(path)
		return errors.Join(err, os.WriteFile(to, data, info.Mode().Perm()|0o600))
	})
}
