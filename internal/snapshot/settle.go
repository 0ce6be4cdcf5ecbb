package snapshot

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"gitlatch/internal/sys/files"
)

// Loss is what a call has destroyed. Its zero value says that it destroyed nothing.
type Loss struct {
	Summary  string
	Snapshot *Snapshot // nil if it is not kept
	// Unkept is why no snapshot could be written. The files are then back in their places.
	Unkept    error
	Stashable bool     // git stash would have set all of it aside
	Notes     []string // what else the user has to know
}

// Settle compares the work with what was held, and keeps what is gone. killed says that git did
// not end by itself.
func (h *Held) Settle(killed bool) Loss {
	defer h.Release()
	var loss Loss
	comparisons := make([]*comparison, len(h.checkouts))
	for i, c := range h.checkouts {
		comparisons[i] = h.compare(c, killed)
		loss.Notes = append(loss.Notes, comparisons[i].unheld...)
	}
	loss.Notes = append(loss.Notes, h.settleRefs()...)
	if !h.has((*entry).isLost) {
		return loss
	}
	for _, compared := range comparisons {
		compared.keepChanges()
	}
	loss.Summary = h.summary()
	loss.Stashable = len(h.checkouts) == 1 && h.checkouts[0].workTree == h.about.Checkout && len(h.lostCommits()) == 0 &&
		!h.checkouts[0].has(func(e *entry) bool { return e.unmerged() || e.intended || e.lost && !e.setIndex })
	if h.call.Passing {
		return loss
	}
	loss.Unkept = h.keep()
	if loss.Unkept != nil && h.recovered {
		h.abandon()
		return loss
	} else if loss.Unkept != nil {
		loss.Notes = append(loss.Notes, h.putBack()...)
		return loss
	}
	loss.Snapshot = &h.about
	h.store.prune()
	return loss
}

// keep turns the folder into a snapshot.
func (h *Held) keep() error {
	if h.lock == nil {
		if err := h.makeFolder(); err != nil {
			return err
		}
	}
	h.about.Summary = h.summary()
	for i, c := range h.checkouts {
		size, err := c.keepFiles(h.about.dir, i)
		packed, unpacked := c.packStaged(stagedPack(h.about.dir, i))
		if err := cmp.Or(err, unpacked); err != nil {
			return err
		}
		h.about.Size += size + packed
	}
	packed, err := h.packCommits()
	h.about.Size += packed
	if err := cmp.Or(err, h.describe()); err != nil {
		return err
	}
	final := strings.TrimSuffix(h.about.dir, heldSuffix)
	if err := os.Rename(h.about.dir, final); err != nil {
		return err
	}
	_ = h.lock.Close()
	h.about.dir, h.lock = final, nil
	return nil
}

// keepFiles gives each saved file a copy of its own, and returns their size.
func (c *checkout) keepFiles(dir string, number int) (int64, error) {
	made := map[string]bool{}
	c.storage = storageOf(dir, number)
	var copies []string
	for _, name := range c.names() {
		e := c.paths[name]
		if e.work != saved {
			continue
		}
		if e.content != nil {
			e.copyPath = c.storage + "/" + name
			_ = os.Remove(e.copyPath) // left by a process that was killed here
			if err := cmp.Or(makeFolders(filepath.Dir(e.copyPath), dir, made), blobOf(*e.content, e.mode).writeTo(e.copyPath)); err != nil {
				return 0, err
			}
			e.content = nil
		}
		copies = append(copies, e.copyPath)
	}
	var size atomic.Int64
	err := inParallel(copies, func(path string) error {
		info, err := os.Lstat(path)
		if err == nil {
			size.Add(info.Size())
			_ = detach(path, info) // without room or permission for a copy, the link is still better than nothing
		}
		return err
	})
	return size.Load(), err
}

// abandon leaves the folder for a later call to settle.
func (h *Held) abandon() {
	if h.lock != nil {
		_ = h.lock.Close()
		h.lock = nil
	}
}

// putBack is the last resort, and needs no room beyond what git has just freed. What it cannot
// put back stays held, for the next call to settle.
func (h *Held) putBack() (notes []string) {
	var failure error
	for _, c := range h.checkouts {
		for name, e := range c.paths {
			if !e.lost || e.work != saved || e.content == nil && !files.Exists(e.copyPath) {
				continue
			}
			_ = os.Remove(c.abs(name))
			err := os.MkdirAll(filepath.Dir(c.abs(name)), 0o777)
			if e.content != nil {
				err = cmp.Or(err, blobOf(*e.content, e.mode).writeTo(c.abs(name)))
			} else if link(e.copyPath, c.abs(name)) != nil {
				err = cmp.Or(err, copyFile(e.copyPath, c.abs(name)))
			}
			failure = cmp.Or(failure, err)
		}
	}
	if failure != nil {
		notes = append(notes, "not every file could be put back: "+failure.Error())
	}
	objects := h.lostCommits()
	for _, c := range h.checkouts {
		objects = append(objects, c.lostBlobs()...)
	}
	if len(objects) > 0 {
		notes = append(notes, "until git gc runs, git show has the rest: "+strings.Join(objects[:min(len(objects), 20)], " "))
	}
	if failure != nil || len(objects) > 0 {
		h.abandon()
	}
	return notes
}
