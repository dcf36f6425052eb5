package kerneltest

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// quietPort is for a program that binds long after the choice, and cannot move on to another port.
// It lies below the range that systems hand out, where a kernel would be likely to take it meanwhile.
func quietPort(t testing.TB) (port string) {
	t.Helper()
	const lowest, ephemeral = 12000, 32768
	Eventually(t, "a free port", func() bool {
		port = strconv.Itoa(lowest + rand.IntN(ephemeral-lowest))
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		return err == nil && listener.Close() == nil
	})
	return port
}

// awaitAnswer returns once the server gives JSON at apiPath.
func (s *Server) awaitAnswer(name string, running *process, apiPath string) {
	s.t.Helper()
	Eventually(s.t, name+" to answer", func() bool {
		if running.hasExited() {
			s.t.Fatal(name + " exited")
		}
		return s.request("GET", apiPath, nil, new(any)) == nil
	})
}
