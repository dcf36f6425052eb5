package kerneltest

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// userName is the user's name on a Hub or a gateway. No such system user is needed.
const userName = "ana"

// Hub is a JupyterHub on loopback, behind its default proxy. Its Server is
// the one that it started for the user, rooted at the workspace.
type Hub struct {
	*Server

	admin *Server
}

// StartHub starts a JupyterHub, and the user's server with extra flags.
func (sb *Sandbox) StartHub(t testing.TB, flags ...string) *Hub {
	t.Helper()
	env := fullEnv(t, "hub")
	proxyBin := inFullEnv(t, "hub-proxy", "bin")
	address := func() string { return "http://127.0.0.1:" + quietPort(t) }
	public, private := address(), address()
	h := &Hub{
		Server: &Server{URL: public + "/user/" + userName, t: t, sandbox: sb, env: env},
		admin:  &Server{URL: private + "/hub", Token: rand.Text(), t: t, sandbox: sb},
	}
	variables := map[string]string{"JUPYTERHUB_ALLOW_TOKEN_IN_URL": "1"} // which is how a test's browser logs in
	for _, entry := range sb.Environ() {
		if name, value, _ := strings.Cut(entry, "="); isDevelopersSetting(entry) {
			variables[name] = value
		}
	}
	config, err := json.Marshal(arguments{
		"JupyterHub": arguments{
			"bind_url": public, "hub_bind_url": private,
			"authenticator_class": "null", "spawner_class": "simple",
			"services":         []arguments{{"name": "tests", "api_token": h.admin.Token}},
			"load_roles":       []arguments{{"name": "admin", "services": []string{"tests"}}},
			"tornado_settings": arguments{"slow_spawn_timeout": patience.Seconds() / 2, "slow_stop_timeout": patience.Seconds()},
		},
		"Authenticator": arguments{"allowed_users": []string{userName}},
		"ConfigurableHTTPProxy": arguments{
			"api_url": address(),
			"command": []string{filepath.Join(proxyBin, "node"), filepath.Join(proxyBin, "configurable-http-proxy")},
		},
		"Spawner": arguments{
			"ip": "127.0.0.1", "environment": variables, "notebook_dir": sb.Workspace,
			"cmd": []string{env.Python, "-m", "jupyterhub.singleuser"}, "args": append([]string{"--allow-root"}, flags...),
			"http_timeout": int(2 * patience / time.Second),
		},
		"SimpleLocalProcessSpawner": arguments{"home_dir_template": sb.path("home")},
	})
	must(t, err)
	dir := sb.path("hub")
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "config.json"), config, 0o600))
	cmd := sb.Command(env.Python, "-m", "jupyterhub", "--config=config.json")
	cmd.Dir = dir
	proxyFile := filepath.Join(dir, "jupyterhub-proxy.pid")
	t.Cleanup(func() { endLeftProxy(proxyFile) })
	hub := sb.start(t, "JupyterHub", cmd, func() error { return askToExit(cmd.Process) })
	// Two waits, as the whole can outlast one on a loaded machine.
	Eventually(t, "JupyterHub to start its proxy", func() bool { return exists(proxyFile) || hub.hasExited() })
	h.admin.awaitAnswer("JupyterHub", hub, "/api/users/"+userName)

	h.Token, _ = h.NewToken()
	h.admin.API("POST", "/api/users/"+userName+"/server", nil, nil)
	h.awaitAnswer("the user's server", hub, "/api/status")
	return h
}

// endLeftProxy is for a Hub that was stopped while starting. Any other ends its proxy and removes the file.
func endLeftProxy(pidFile string) {
	text, _ := os.ReadFile(pidFile)
	if pid, err := strconv.Atoi(string(text)); err == nil && pid > 0 {
		if proxy, err := os.FindProcess(pid); err == nil {
			_ = proxy.Kill()
		}
	}
}

// NewToken issues the user a token, as the Hub's token page does.
func (h *Hub) NewToken() (token string, revoke func()) {
	h.t.Helper()
	tokens := "/api/users/" + userName + "/tokens"
	var issued struct{ ID, Token string }
	h.admin.API("POST", tokens, arguments{}, &issued)
	return issued.Token, func() { h.admin.API("DELETE", tokens+"/"+issued.ID, nil, nil) }
}

// StopServer presses "Stop My Server".
func (h *Hub) StopServer() {
	h.t.Helper()
	h.admin.API("DELETE", "/api/users/"+userName+"/server", nil, nil)
}

// LastActivity is when the proxy last saw the user's server in use. The Hub's idle culler goes by that.
func (h *Hub) LastActivity() time.Time {
	h.t.Helper()
	var routes map[string]struct {
		Data struct {
			LastActivity time.Time `json:"last_activity"`
		}
	}
	h.admin.API("GET", "/api/proxy", nil, &routes)
	return routes["/user/"+userName+"/"].Data.LastActivity
}
