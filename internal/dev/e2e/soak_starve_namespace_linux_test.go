package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const outerNamespaces = "KERNELTAP_TEST_OUTER_NAMESPACES"

// inOwnNamespaces runs the test again in a new user and mount namespace, and is true only there.
// Mounts and inotify limits are then the test's own, and the machine keeps its disk and its watches.
func inOwnNamespaces(t *testing.T) bool {
	user, err := os.Readlink("/proc/self/ns/user")
	if err != nil {
		t.Skipf("this system has no user namespaces: %v", err)
	}
	if outer := os.Getenv(outerNamespaces); outer != "" {
		if outer == user {
			t.Fatal("the test is still in the machine's namespace")
		}
		skipIfRefused(t, syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""))
		return true
	}
	self, err := os.Executable()
	must(t, err)
	var printed output
	again := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=15m")
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), outerNamespaces+"="+user), &printed, &printed
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := again.Start(); err != nil {
		t.Skipf("this system refuses a user namespace: %v", err)
	}
	err = again.Wait()
	t.Log("\n" + printed.String())
	must(t, err)
	if strings.Contains(printed.String(), "--- SKIP") {
		t.Skip("skipped inside the namespace")
	}
	return false
}

func skipIfRefused(t *testing.T, err error) {
	t.Helper()
	if errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.EROFS) {
		t.Skipf("this system's user namespaces have no such right: %v", err)
	}
	must(t, err)
}

// smallDisk is a tmpfs of 1 MiB, for use inOwnNamespaces.
type smallDisk struct {
	t   *testing.T
	dir string
}

func mountSmallDisk(t *testing.T, dir string) smallDisk {
	must(t, os.MkdirAll(dir, 0o700))
	skipIfRefused(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=1m,mode=700"))
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	return smallDisk{t, dir}
}

func (d smallDisk) fill() (free func()) {
	filler := filepath.Join(d.dir, "filler")
	if err := os.WriteFile(filler, make([]byte, 2<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatalf("the disk did not fill: %v", err)
	}
	return func() { must(d.t, os.Remove(filler)) }
}

// protect covers the disk with a read-only view of itself, which stops root too.
func (d smallDisk) protect() (allow func()) {
	must(d.t, syscall.Mount(d.dir, d.dir, "", syscall.MS_BIND, ""))
	must(d.t, syscall.Mount("", d.dir, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	return func() { must(d.t, syscall.Unmount(d.dir, syscall.MNT_DETACH)) }
}

// denyInotify sets "watches" or "instances" to none. Unlike /proc/sys/fs, /proc/sys/user is per namespace.
func denyInotify(t *testing.T, what string) {
	limit := "/proc/sys/user/max_inotify_" + what
	before, err := os.ReadFile(limit)
	must(t, err)
	skipIfRefused(t, os.WriteFile(limit, []byte("0"), 0))
	t.Cleanup(func() { must(t, os.WriteFile(limit, before, 0)) })
}
