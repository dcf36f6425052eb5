package kerneltest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

const emptyNotebook = `{"cells": [], "nbformat": 4, "nbformat_minor": 5, "metadata":
 {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}}`

// Server is a Jupyter Server on loopback, rooted at the workspace. It serves
// JupyterLab under /lab when the environment has that.
type Server struct {
	URL   string // without a trailing slash
	Token string

	t       testing.TB
	sandbox *Sandbox
	env     Env
	kill    func() error // nil unless StartServer made it
}

// Session is a notebook open on a Server, with its kernel. The user's client
// uses ZeroMQ, so the server counts no connection and is free to cull it.
type Session struct {
	*Kernel
	SessionID string
	Path      string // relative to the workspace, with forward slashes
}

// StartServer starts a server with extra flags, and returns once it answers.
func (sb *Sandbox) StartServer(t testing.TB, env Env, args ...string) *Server {
	t.Helper()
	s := &Server{Token: rand.Text(), t: t, sandbox: sb, env: env}
	cmd := sb.Command(env.Python, append([]string{
		"-m", "jupyter_server", "--no-browser", "--allow-root",
		"--ServerApp.ip=127.0.0.1", "--ServerApp.port=" + freePort(t),
		"--ServerApp.root_dir=" + sb.Workspace,
		"--IdentityProvider.token=" + s.Token,
		// Both checks start Node.js, which takes seconds.
		"--LanguageServerManager.autodetect=False",
		`--ServerApp.tornado_settings={"page_config_data": {"buildCheck": False}}`,
		// Keep JupyterLab off the network.
		"--LabApp.news_url=None", "--LabApp.extension_manager=readonly",
		"--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
	}, args...)...)
	server := sb.start(t, "Jupyter Server", cmd, func() error { return askToExit(cmd.Process) })
	s.kill = cmd.Process.Kill

	infoFile := filepath.Join(sb.RuntimeDir, fmt.Sprintf("jpserver-%d.json", cmd.Process.Pid))
	Eventually(t, "Jupyter Server to answer", func() bool {
		if server.hasExited() {
			t.Fatal("Jupyter Server exited")
		}
		var info struct{ URL string }
		if data, err := os.ReadFile(infoFile); err != nil || json.Unmarshal(data, &info) != nil {
			return false
		}
		s.URL = strings.TrimSuffix(info.URL, "/")
		return s.request("GET", "/api/status", nil, nil) == nil
	})
	return s
}

// Kill ends the server as a crash would: its runtime files stay behind. Its kernels end soon after.
func (s *Server) Kill() {
	s.t.Helper()
	must(s.t, s.kill())
}

// freePort stands in for port 0, which Jupyter Server 2.14 does not report back.
// If the port is taken meanwhile, the server moves on to another.
func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { _ = listener.Close() }()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	must(t, err)
	return port
}

// API sends body as JSON to a path such as "/api/kernels", and decodes the
// response into out. Either may be nil.
func (s *Server) API(method, apiPath string, body, out any) {
	s.t.Helper()
	if err := s.request(method, apiPath, body, out); err != nil {
		s.t.Fatalf("%s %s: %v", method, apiPath, err)
	}
}

func (s *Server) request(method, apiPath string, body, out any) error {
	var payload bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequest(method, s.URL+apiPath, &payload)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "token "+s.Token)
	request.Close = true
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusBadRequest:
		return fmt.Errorf("%s: %s", response.Status, data)
	case out == nil:
		return nil
	}
	return json.Unmarshal(data, out)
}

// StartSession opens a notebook, given relative to the workspace, as JupyterLab
// does. A missing notebook is created empty.
func (s *Server) StartSession(notebookPath string) *Session {
	s.t.Helper()
	return s.StartSessionOf("python3", notebookPath)
}

// StartSessionOf is StartSession with the kernelspec of that name.
func (s *Server) StartSessionOf(spec, notebookPath string) *Session {
	s.t.Helper()
	if file := filepath.Join(s.sandbox.Workspace, notebookPath); !exists(file) {
		must(s.t, os.MkdirAll(filepath.Dir(file), 0o700))
		must(s.t, os.WriteFile(file, []byte(emptyNotebook), 0o600))
	}
	var created struct {
		ID     string
		Kernel struct{ ID string }
	}
	s.API("POST", "/api/sessions", arguments{
		"path": notebookPath, "name": path.Base(notebookPath), "type": "notebook",
		"kernel": arguments{"name": spec},
	}, &created)

	kernel := s.sandbox.newKernel(s.t, s.env, created.Kernel.ID, s.sandbox.RuntimeDir)
	kernel.server, kernel.spec = s, spec
	kernel.connect("attach", arguments{"file": kernel.ConnectionFile})
	return &Session{Kernel: kernel, SessionID: created.ID, Path: notebookPath}
}

// Rename moves the notebook and tells its session, as JupyterLab does.
func (s *Session) Rename(newPath string) {
	s.t.Helper()
	contents := url.URL{Path: "/api/contents/" + s.Path}
	s.server.API("PATCH", contents.EscapedPath(), arguments{"path": newPath}, nil)
	s.server.API("PATCH", "/api/sessions/"+s.SessionID, arguments{"path": newPath, "name": path.Base(newPath)}, nil)
	s.Path = newPath
}
