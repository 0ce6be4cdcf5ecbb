package files

import (
	"errors"
	"os"
	"syscall"
)

// LockDir waits until it has a folder to itself, and keeps it until the file is closed or the process ends.
// On a file system without locks it goes on without one, and ClaimDir then takes no folder.
func LockDir(dir string) (*os.File, error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err == nil {
		_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX)
	}
	return folder, err
}

// ClaimDir locks a folder that a killed process has left. It fails if the folder is in use, or is a link.
func ClaimDir(dir string) (*os.File, error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}
