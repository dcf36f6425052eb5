//go:build linux || darwin

package nbedit

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// copyOwnership gives a file the owner and group of the original, and those extended attributes
// that it may, among which Linux keeps access lists.
func copyOwnership(file *os.File, original string, info fs.FileInfo) error {
	own, err := file.Stat()
	if err != nil {
		return err
	}
	have, want := own.Sys().(*syscall.Stat_t), info.Sys().(*syscall.Stat_t)
	if (have.Uid != want.Uid || have.Gid != want.Gid) && file.Chown(int(want.Uid), int(want.Gid)) != nil {
		return errOtherOwner
	}
	buffer := make([]byte, 64<<10)
	size, _ := unix.Listxattr(original, buffer)
	for name := range strings.SplitSeq(string(buffer[:max(size, 0)]), "\x00") {
		if size, err := unix.Getxattr(original, name, buffer); err == nil {
			_ = unix.Fsetxattr(int(file.Fd()), name, buffer[:size], 0)
		}
	}
	return nil
}
