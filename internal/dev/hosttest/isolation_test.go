//go:build linux

// Package hosttest runs real agent hosts against a scripted model. Only `make test-hosts` runs it.
package hosttest

import (
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestMain(m *testing.M) {
	if os.Getenv("KERNELTAP_TEST_HOSTS") != "1" {
		fmt.Println("run by `make test-hosts`")
		return
	}
	if err := isolate(); err != nil {
		log.Fatalf("no host was started: %v", err)
	}
	m.Run()
}

// isolate checks the namespaces that the Makefile made, and prepares them.
func isolate() error {
	links, err := net.Interfaces()
	if err != nil {
		return err
	}
	if os.Getpid() != 1 || os.Getenv("HOME") != "" || len(links) != 1 || links[0].Flags != net.FlagLoopback {
		return errors.New("the tests are not in new namespaces with loopback alone and an empty environment; use `make test-hosts`")
	}
	// Hosts read an administrator's settings from here, whatever HOME is.
	for _, dir := range []string{"/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/opencode"} {
		if _, err := os.Stat(dir); err == nil {
			return fmt.Errorf("%s holds this machine's settings for a host; use a container", dir)
		}
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq(links[0].Name)
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// installed returns the path of a file from testdata/envs/hosts.npm.
func installed(t *testing.T, path string) string {
	return filepath.Join(kerneltest.Root(t), ".tools", "hosts", "node_modules", path)
}

// platform ends the names of the packages that hold native programs. Install scripts would have linked those.
var platform = "-linux-" + map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
