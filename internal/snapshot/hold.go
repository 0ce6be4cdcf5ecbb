package snapshot

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"gitlatch/argv"
	"gitlatch/internal/git"
	"gitlatch/internal/sys/files"
)

// Call is a git call that is about to run.
type Call struct {
	ID      string // of its snapshot, should it get one
	Command string // as the user is shown it
	Inv     *argv.Invocation
	Dir     string
	Config  git.Config

	// Reversible asks for a snapshot that takes back all that the call changes, even at a cost in time.
	Reversible bool
	// Passing means that nothing is to be kept, even if this process is killed.
	Passing bool
}

// Held is the uncommitted work as it was before a call.
type Held struct {
	state
	store       Store
	about       Snapshot
	call        Call
	startDir    string   // where git reads the call's paths from
	quiet       []string // options that keep a question from starting a filter
	lock        *os.File // on the folder, for as long as this process lives
	inMemory    int64    // how many bytes of files
	noFolder    error    // why everything is in memory
	recovered   bool     // its process was killed
	latestStash string
}

// Small files are held in memory, and in the manifest for the case of a kill. That is quicker than
// a hard link, which also changes the file's ctime and so makes git take it for modified.
const (
	smallFile    = 256 << 10
	memoryBudget = 8 << 20
	memoryLimit  = 256 << 20 // where nothing can be written
)

// Hold takes hold of what a call could destroy. It returns nil if there is nothing.
func (s Store) Hold(call Call) (*Held, error) {
	h := s.newHold(call)
	h.startDir, _ = filepath.EvalSymlinks(call.Inv.Dir(call.Dir))
	if !s.Repo.Inside {
		h.startDir = s.Repo.WorkTree
	}
	var err error
	switch inv := call.Inv; {
	case inv.Command == "branch":
		err = h.holdBranches()
	case inv.Command == "worktree":
		err = h.holdWorktrees()
	case inv.Command == "stash":
		err = h.holdStash()
	case s.Repo.WorkTree == "":
	case inv.Command == "clean":
		err = h.holdCleaned()
	default:
		within := h.scopeOf(call)
		scratchIndex := inv.Env.Get("GIT_INDEX_FILE") != "" && !files.Same(inv.Env.Get("GIT_INDEX_FILE"), s.Repo.GitDir+"/index")
		if !within.indexOnly || !scratchIndex {
			err = h.survey(checkoutOf(s.Repo), within)
		}
	}
	if err != nil || !h.has((*entry).isWork) && !h.makesSharedStash() {
		return nil, err
	}
	if err := h.secure(); err != nil {
		h.Release()
		return nil, err
	}
	return h, nil
}

func (s Store) newHold(call Call) *Held {
	h := &Held{store: s, call: call, state: state{gitDir: s.Repo.CommonDir}}
	h.about = Snapshot{ID: call.ID, Time: time.Now(), Checkout: s.Repo.Root(), Command: call.Command}
	h.about.dir = s.dir() + "/" + call.ID + heldSuffix
	for _, entry := range call.Config {
		if name, key := git.Subsection(entry.Key, "filter"); key == "clean" || key == "process" {
			h.quiet = append(h.quiet, "-c", "filter."+name+".process=", "-c", "filter."+name+".required=false")
		}
	}
	return h
}

// secure makes what has been noted so far outlive the call, and this process.
func (h *Held) secure() error {
	if h.lock == nil && h.noFolder == nil {
		h.noFolder = h.makeFolder()
	}
	if h.noFolder == nil {
		h.noFolder = cmp.Or(h.secureFiles(), h.describe())
	}
	if !isUnwritable(h.noFolder) {
		return h.noFolder
	}
	// git may still get by, and a clean is the way out of a full disk.
	if err := h.secureFiles(); err != nil {
		return h.noFolder
	}
	h.Release()
	return nil
}

func isUnwritable(err error) bool {
	return slices.ContainsFunc([]error{syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, fs.ErrPermission},
		func(cause error) bool { return errors.Is(err, cause) })
}

func (h *Held) makeFolder() (err error) {
	// Until it is locked, another call takes the folder for a killed one's, and may remove it.
	for range 5 {
		h.Release()
		if err := cmp.Or(h.store.makeDir(), makePrivate(h.about.dir)); err != nil {
			return err
		}
		h.lock, err = files.LockDir(h.about.dir)
		if err == nil && files.Exists(h.about.dir) {
			break
		}
	}
	return err
}

// describe writes the files that make a folder a snapshot.
func (h *Held) describe() error {
	if h.call.Passing {
		return nil
	}
	return cmp.Or(h.store.writeManifest(h.about.dir, &h.state), h.store.writeAbout(h.about))
}

func (h *Held) secureFiles() error {
	for i, c := range h.checkouts {
		c.storage = storageOf(h.about.dir, i)
		made := map[string]bool{}
		var onDisk []string
		for _, name := range c.names() {
			e := c.paths[name]
			if e.work != saved || e.content != nil || e.copyPath != "" && h.noFolder == nil {
				continue
			}
			err := h.holdInMemory(c, name, e)
			if e.content == nil && h.noFolder == nil {
				err = makeFolders(filepath.Dir(c.storage+"/"+name), h.about.dir, made)
			}
			if e.content == nil && err == nil {
				onDisk = append(onDisk, name)
			}
			if err := e.unlessUnholdable(err); err != nil {
				return err
			}
		}
		if err := inParallel(onDisk, c.holdOnDisk); err != nil {
			return err
		}
	}
	return nil
}

// holdInMemory reads a file if it is small, or if nothing can be written.
func (h *Held) holdInMemory(c *checkout, name string, e *entry) error {
	size := e.info.Size()
	fits := (e.setIndex || e.inPlace) && size <= smallFile && h.inMemory+size <= memoryBudget
	if !fits && h.noFolder == nil {
		return nil
	}
	e.copyPath = ""
	content, err := readContent(c.abs(name), e.mode, memoryLimit-h.inMemory)
	if err == nil {
		e.content, h.inMemory = &content, h.inMemory+size
	}
	return err
}

func (c *checkout) holdOnDisk(name string) error {
	e, path := c.paths[name], c.storage+"/"+name
	if e.inPlace || link(c.abs(name), path) != nil {
		if err := copyFile(c.abs(name), path); err != nil {
			return e.unlessUnholdable(err)
		}
	}
	e.copyPath = path
	return nil
}

// unlessUnholdable returns err, unless it is about this one file, which must not stop the call.
func (e *entry) unlessUnholdable(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist): // a running build deletes its own files
		e.work = absent
	case errors.Is(err, fs.ErrPermission):
		e.failure = err
	default:
		return err
	}
	return nil
}

func storageOf(dir string, checkout int) string {
	if checkout == 0 {
		return dir + "/files"
	}
	return dir + "/files-" + strconv.Itoa(checkout)
}

// Release lets go of everything, as when git is not started after all.
func (h *Held) Release() {
	if h.lock == nil {
		return
	}
	_ = os.Remove(h.about.dir + aboutFile) // first, so that a part never passes for the whole
	_ = os.RemoveAll(h.about.dir)
	_ = h.lock.Close()
	h.lock = nil
}

// recoverHold settles what a killed process was holding, and returns the snapshot if that makes one.
func (s Store) recoverHold(id string) *Snapshot {
	h := s.newHold(Call{ID: id})
	lock, err := files.ClaimDir(h.about.dir)
	if err != nil {
		return nil
	}
	defer lock.Close()
	h.lock = lock
	if !files.Exists(h.about.dir + aboutFile) { // git never started
		h.Release()
		return nil
	}
	about, errAbout := s.readAbout(id, h.about.dir)
	before, err := s.readManifest(h.about.dir)
	if errAbout != nil || err != nil {
		_ = os.Rename(h.about.dir, s.dir()+"/"+id) // undo names the damage
		return nil
	}
	h.about, h.state, h.recovered = about, *before, true
	for _, c := range h.checkouts {
		c.whole = false // what has changed since is not all git's doing
	}
	return h.Settle(true).Snapshot
}
