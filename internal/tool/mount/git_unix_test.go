//go:build unix

package mount_test

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestTheOfficialGitServer(t *testing.T) {
	gitServer := kerneltest.GitServer(t)
	s := newScene(t)
	git := func(arguments ...string) text {
		output, err := s.Command("git", arguments...).CombinedOutput()
		must(t, err)
		return text{t, string(output)}
	}
	token := "ghp_" + "Zq81LmN4xT0vB7cR2dK9sW5yH3jF6gA1eU8p"
	git("init", "--quiet")
	git("-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false", "commit", "--allow-empty", "-m", "first")
	must(t, os.WriteFile(filepath.Join(s.Workspace, "load.py"), []byte("connect('"+token+"')\n"), 0o600))
	git("add", "load.py")
	s.configure(fmt.Sprintf(`
mounts: [{name: git, command: /bin/sh, args: [-c, 'echo $$ >>pids; exec "$0" --repository "$1"', %q, %q]}]
security: {autoApprove: [git__git_status, git__git_diff_staged], blocked: [{pattern: wip, tools: ['git__*']}]}`, gitServer, s.Workspace))
	s.start(nil)
	repository := fmt.Sprintf(`{"repo_path": %q}`, s.Workspace)
	commit := func(message string) text {
		return s.call("git__git_commit", fmt.Sprintf(`{"repo_path": %q, "message": %q}`, s.Workspace, message))
	}
	approved := func(message string) { s.run("approve", commit(message).waitingID()) }

	s.call("git__git_status", repository).has("ok: ", "load.py")
	s.call("git__git_diff_staged", repository).has("connect('[REDACTED]')").lacks(token)
	commit("WIP").has("DENIED", "security.blocked")
	approved("second")
	git("log").lacks("second", "WIP")
	commit("second").has("ok: ")
	git("log").has("second")

	t.Log("killed while a hook holds up a commit")
	must(t, os.WriteFile(filepath.Join(s.Workspace, "more.py"), nil, 0o600))
	git("add", "more.py")
	hook := fmt.Sprintf("#!/bin/sh\necho $$ >>'%s/pids'\nexec sleep 120\n", s.dir)
	must(t, os.MkdirAll(filepath.Join(s.Workspace, ".git/hooks"), 0o700))
	must(t, os.WriteFile(filepath.Join(s.Workspace, ".git/hooks/pre-commit"), []byte(hook), 0o700))
	approved("third")
	lost := make(chan text)
	go func() { lost <- commit("third") }()
	kerneltest.Eventually(t, "the hook runs", func() bool { return len(s.pids()) == 2 })
	s.ownToolWorks()
	must(t, syscall.Kill(s.pids()[0], syscall.SIGKILL))
	(<-lost).has("error: TIMEOUT", "signal: killed")
	s.awaitEnd(s.pids()...)
	s.ownToolWorks()
	s.call("git__git_status", repository).has("ok: ", "more.py")
	git("log").lacks("third")
}
