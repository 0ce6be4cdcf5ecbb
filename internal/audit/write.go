package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"gitlatch/config"
	"gitlatch/internal/sys/files"
)

// Log is where records go.
type Log struct {
	Dir      string
	Settings config.Log
	CLI      string // the gitlatch command
}

// FileName returns the name of a user's file for a day, in UTC.
func FileName(day time.Time, uid int) string {
	return day.UTC().Format(time.DateOnly) + "." + strconv.Itoa(uid) + ".jsonl"
}

// ParseFileName reads a name that FileName made. Anything may follow it, such as ".gz".
func ParseFileName(name string) (day time.Time, uid int, ok bool) {
	name, _, isLog := strings.Cut(name, ".jsonl")
	date, user, _ := strings.Cut(name, ".")
	day, dayErr := time.Parse(time.DateOnly, date)
	uid, uidErr := strconv.Atoi(user)
	return day, uid, isLog && dayErr == nil && uidErr == nil
}

// Write appends a record to the log, or else to a spool. It fails only if nothing takes it.
func (l Log) Write(r *Record) error {
	if l.Settings.Syslog != "" {
		if err := l.sendToSyslog(r.lineWithin(maxSyslogRecord), r.Verdict == Refuse, 0); err != nil {
			r.SyslogError = err.Error()
		}
	}
	name, line := FileName(r.Time, r.UID), r.Line()
	err := l.append(name, line)
	if err == nil {
		return nil
	}
	for _, spool := range l.Spools(r.Repo, r.Cwd) {
		if makeSpool(spool) != nil {
			continue
		}
		if _, err := appendLines(spool+"/"+name, line, drainPatience); err == nil {
			return nil
		}
	}
	return fmt.Errorf("cannot write the log or a spool: %w", err)
}

// append does not wait for a file that is being pruned: a spool takes the lines instead.
func (l Log) append(name string, lines []byte) error {
	first, err := appendLines(l.Dir+"/"+name, lines, 0)
	if first && err == nil {
		l.startPruning(name)
	}
	return err
}

// appendLines adds whole lines to a file of this user's own, in one write.
func appendLines(path string, lines []byte, patience time.Duration) (first bool, err error) {
	file, info, err := OpenLocked(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, os.Geteuid(), patience)
	if err != nil {
		return false, err
	}
	defer file.Close()
	if info.Mode&0o600 != 0o600 { // the umask took the owner's own bits
		_ = file.Chmod(0o600)
	}
	if endsTorn(file, info.Size) {
		lines = append([]byte{'\n'}, lines...)
	}
	_, err = file.Write(lines)
	return info.Size == 0, err
}

// OpenLocked opens a user's own file. Those who append share its lock. A reader holds it alone,
// and so may remove or replace the file without losing a record.
func OpenLocked(path string, flags, uid int, patience time.Duration) (*os.File, *syscall.Stat_t, error) {
	how := syscall.LOCK_EX
	if flags&os.O_APPEND != 0 {
		how = syscall.LOCK_SH
	}
	for tries := 1; ; tries++ {
		file, info, err := files.Open(path, flags|syscall.O_NOFOLLOW, 0o600)
		if err != nil {
			return nil, nil, err
		}
		err = lock(file, how, patience)
		if err == nil {
			err = syscall.Fstat(int(file.Fd()), info)
		}
		if err == nil && (int(info.Uid) != uid || info.Nlink != 1) {
			err = errors.New("not this user's own file")
		}
		if err == nil {
			return file, info, nil
		}
		_ = file.Close()
		if removedMeanwhile := info.Nlink == 0; !removedMeanwhile || tries == 10 {
			return nil, nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// lock fails only if another holds the file. On a file system without locks, records still go in.
func lock(file *os.File, how int, patience time.Duration) error {
	for start := time.Now(); syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB) == syscall.EWOULDBLOCK; time.Sleep(time.Millisecond) {
		if time.Since(start) >= patience {
			return errors.New("locked by another process")
		}
	}
	return nil
}

// endsTorn reports whether a short write left the last line open. A write that is still
// under way looks the same, but goes on.
func endsTorn(file *os.File, size int64) bool {
	var last [2]byte
	for range 20 {
		if n, _ := file.ReadAt(last[:], size-1); n != 1 || last[0] == '\n' {
			return false
		}
		time.Sleep(time.Millisecond)
	}
	return true
}
