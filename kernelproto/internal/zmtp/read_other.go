//go:build !linux

package zmtp

import (
	"io"
	"net"
)

func readerOf(conn net.Conn) io.Reader { return conn }
