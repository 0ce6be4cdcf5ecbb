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
	"gitlatch/internal/files"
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
	name, line := FileName(r.Time, r.UID), r.Line()
	err := appendLines(l.Dir+"/"+name, line, false)
	if err == nil {
		return nil
	}
	for _, spool := range Spools(r.Repo, r.Cwd) {
		if makeSpool(spool) == nil && appendLines(spool+"/"+name, line, true) == nil {
			return nil
		}
	}
	return fmt.Errorf("cannot write the log or a spool: %w", err)
}

// appendLines adds whole lines to a file of this user's own, in one write.
func appendLines(path string, lines []byte, spool bool) error {
	file, info, err := files.Open(path, os.O_RDWR|os.O_APPEND|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if spool {
		// Drain holds this lock alone while it moves the file away.
		if err := errors.Join(lock(file, syscall.LOCK_SH), syscall.Fstat(int(file.Fd()), info)); err != nil {
			return err
		}
	}
	switch {
	case info.Nlink == 0:
		return appendLines(path, lines, spool)
	case int(info.Uid) != os.Geteuid() || info.Nlink > 1:
		return &fs.PathError{Op: "open", Path: path, Err: errors.New("not this user's own file")}
	case endsTorn(file, info.Size):
		lines = append([]byte{'\n'}, lines...)
	}
	_, err = file.Write(lines)
	return err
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

// lock gives up after a second, so that a stuck process never holds git up for long.
func lock(file *os.File, how int) (err error) {
	for range 1000 {
		if err = syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB); err != syscall.EWOULDBLOCK {
			break
		}
		time.Sleep(time.Millisecond)
	}
	return err
}
