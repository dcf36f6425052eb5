package zmtp

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// quietReader reads a socket without telling the runtime, which is safe because the call cannot
// block. An ordinary read wakes the runtime's monitor thread, and with messages milliseconds
// apart that thread takes up to a fifth of a listener's CPU time.
type quietReader struct{ socket syscall.RawConn }

func readerOf(conn net.Conn) io.Reader {
	if socket, ok := conn.(syscall.Conn); ok {
		if raw, err := socket.SyscallConn(); err == nil {
			return quietReader{raw}
		}
	}
	return conn
}

func (r quietReader) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	var n uintptr
	var errno syscall.Errno
	err := r.socket.Read(func(fd uintptr) (done bool) {
		for errno = syscall.EINTR; errno == syscall.EINTR; {
			n, _, errno = syscall.RawSyscall(syscall.SYS_READ, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)))
		}
		return errno != syscall.EAGAIN
	})
	switch {
	case err != nil:
		return 0, err
	case errno != 0:
		return 0, os.NewSyscallError("read", errno)
	case n == 0:
		return 0, io.EOF
	}
	return int(n), nil
}
