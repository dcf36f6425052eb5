package e2e

import (
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestLifeOnAHub(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	hub := kerneltest.NewSandbox(t).StartHub(t)
	f := afarNotebook(t, hub.Server, "far.ipynb")
	f.tab.MustRun("x = 1")

	root, _, _ := strings.Cut(f.relay.URL, "/user/")
	for _, page := range []string{"/user/ana/notebooks/far.ipynb", "/hub/user/ana/lab", "/user-redirect/lab/tree/far.ipynb", "/hub/home"} {
		connected := runCommand(t, kerneltest.NewSandbox(t), 0, "connect", root+page+"?token="+hub.Token)
		requireParts(t, connected.stdout.String(), "far.ipynb")
	}

	revoked, revoke := hub.NewToken()
	revoke()
	requireParts(t, f.connectWith(revoked, 2).stderr.String(), "refuses the token")

	f.connect()
	a := f.listen()
	a.call("list_variables", nil).has("x: int = 1")
	a.call("check_state", nil).succeeds()

	// The Hub stops a server that its proxy has not seen in use, and the proxy counts any 200.
	f.tab.Drop()
	f.awaitConnections(0)
	// The lists of kernels and of sessions have changed, so each gets one more 200. A request is counted before it is answered.
	f.relay.AwaitRequests(t, 5)
	before := hub.LastActivity()
	f.relay.AwaitRequests(t, outlastLinger)
	if after := hub.LastActivity(); before.IsZero() || !after.Equal(before) {
		t.Errorf("an idle agent moved the server's last activity from %v to %v", before, after)
	}

	hub.StopServer()
	a.until("is stopped", "list_variables", nil)
	requireParts(t, f.connectWith(hub.Token, 2).stderr.String(), "is stopped")
}
