// Package retention keeps each user's log within the policy's age and size.
package retention

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"gitlatch/config"
	"gitlatch/internal/audit"
	"gitlatch/internal/audit/read"
	"gitlatch/internal/audit/review/coverage"
)

// Cut is what pruning took from a file.
type Cut struct {
	File  string
	What  string
	Freed int64
}

// expendable lists what goes before any whole day does, the least telling first.
var expendable = []struct {
	what string
	is   func(*audit.Record) bool
}{
	{"read-only calls", (*audit.Record).Routine},
	{"uneventful calls", uneventful},
}

// uneventful is a pass that says nothing about a rule, a person or coverage: git fetch on a timer.
func uneventful(r *audit.Record) bool {
	telling := r.Verdict != audit.Pass || len(r.Rules) > 0 || r.Source == audit.SourceCLI || r.Awaited || len(r.Receipts) > 0
	return r.Routine() || !telling && !coverage.MayMoveHead(r)
}

type dayFile struct {
	path string
	day  time.Time
	uid  int
	size int64
}

type pruner struct {
	limits config.Retention
	today  time.Time
	cuts   []Cut
}

// Prune applies the limits to this user's files in dir, or as root to each user's.
// It never changes today's.
func Prune(dir string, limits config.Retention, now time.Time) ([]Cut, error) {
	entries, err := os.ReadDir(dir)
	byUser := map[int][]*dayFile{}
	for _, entry := range entries {
		day, uid, ok := audit.ParseFileName(entry.Name())
		if !ok || entry.Name() != audit.FileName(day, uid) || uid != os.Geteuid() && os.Geteuid() != 0 {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			byUser[uid] = append(byUser[uid], &dayFile{filepath.Join(dir, entry.Name()), day, uid, info.Size()})
		}
	}
	p := pruner{limits: limits, today: now.UTC().Truncate(24 * time.Hour)}
	for _, days := range byUser {
		err = errors.Join(err, p.prune(days))
	}
	return p.cuts, err
}

// prune takes one user's files, oldest first. It stops at the first trouble, so that a file
// which could not be thinned never costs a day.
func (p *pruner) prune(days []*dayFile) error {
	for ; p.limits.MaxAgeDays > 0 && len(days) > 0 && days[0].day.Before(p.today.AddDate(0, 0, -p.limits.MaxAgeDays)); days = days[1:] {
		if err := p.remove(days[0], "removed: past the age limit"); err != nil {
			return err
		}
	}
	if p.limits.MaxSizeMB == 0 {
		return nil
	}
	excess, past := -int64(p.limits.MaxSizeMB)<<20, days
	for i, file := range days {
		excess += file.size
		if !file.day.Before(p.today) {
			past = past[:min(i, len(past))]
		}
	}
	for _, kind := range expendable {
		for i := 0; excess > 0 && i < len(past); i++ {
			freed, err := p.thin(past[i], kind.what, kind.is)
			if err != nil {
				return err
			}
			excess -= freed
		}
	}
	// Today's chatter can go tomorrow, and pushes nothing out meanwhile.
	for i := len(past); excess > 0 && i < len(days); i++ {
		today, err := os.Open(days[i].path)
		if err != nil {
			return err
		}
		kept, err := copyWithout(io.Discard, today, uneventful)
		err = errors.Join(err, today.Close())
		if err != nil {
			return err
		}
		excess -= max(0, days[i].size-kept)
	}
	for i := 0; excess > 0 && i < len(past); i++ {
		if err := p.remove(past[i], "removed: past the size limit"); err != nil {
			return err
		}
		excess -= past[i].size
	}
	return nil
}

func (p *pruner) remove(file *dayFile, why string) error {
	err := os.Remove(file.path)
	if err == nil {
		p.cuts = append(p.cuts, Cut{file.path, why, file.size})
	} else if errors.Is(err, fs.ErrNotExist) { // another prune was quicker
		return nil
	}
	return err
}

// thin rewrites a file without some of its records. Damaged lines stay.
func (p *pruner) thin(file *dayFile, what string, drop func(*audit.Record) bool) (freed int64, err error) {
	old, info, err := audit.OpenLocked(file.path, os.O_RDWR, file.uid, 5*time.Second)
	if err != nil {
		return 0, err
	}
	defer old.Close()
	// The lock guards this name too, and a copy that a crash left is not left twice.
	tempPath := filepath.Join(filepath.Dir(file.path), "."+filepath.Base(file.path)+".new")
	_ = os.Remove(tempPath)
	temp, err := os.OpenFile(tempPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	defer temp.Close()
	kept, err := copyWithout(temp, old, drop)
	freed, file.size = file.size-kept, kept
	if err != nil || kept == info.Size {
		return freed, errors.Join(err, os.Remove(tempPath))
	}
	_ = temp.Chown(file.uid, int(info.Gid)) // for root's sake; a user's own group will do
	err = errors.Join(temp.Chmod(fs.FileMode(info.Mode).Perm()), temp.Sync())
	if err == nil {
		err = os.Rename(tempPath, file.path)
	}
	if err == nil {
		p.cuts = append(p.cuts, Cut{file.path, "dropped its " + what, info.Size - kept})
	}
	return freed, err
}

func copyWithout(to io.Writer, from io.Reader, drop func(*audit.Record) bool) (kept int64, err error) {
	in, out := bufio.NewReaderSize(from, 4*audit.MaxRecord), bufio.NewWriter(to)
	for err == nil || err == bufio.ErrBufferFull {
		var line []byte
		line, err = in.ReadSlice('\n')
		if record := read.Decode(line); record == nil || !drop(record) {
			_, _ = out.Write(line) // Flush reports the error
			kept += int64(len(line))
		}
	}
	if err != io.EOF {
		return kept, err
	}
	return kept, out.Flush()
}
