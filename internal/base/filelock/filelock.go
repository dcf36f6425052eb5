// Package filelock locks open files between processes. A lock ends when its file is closed or its
// process dies. Unlike libraries that lock a path, it works below an os.Root, and leaves the content readable on Windows.
package filelock

import (
	"errors"
	"os"
)

// ErrLocked means that a conflicting lock is held through another open file.
var ErrLocked = errors.New("the file is locked")

// Lock waits for an exclusive lock.
func Lock(file *os.File) error { return lock(file, true, true) }

// TryLock takes an exclusive or a shared lock, or fails at once with ErrLocked.
func TryLock(file *os.File, exclusive bool) error { return lock(file, exclusive, false) }
