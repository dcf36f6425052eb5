package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// afar is a kernel on a server, the user's tab on it, and the laptop where kerneltap runs.
// The laptop shares no folder with the server, and reaches it only through the relay.
type afar struct {
	t      *testing.T
	server *kerneltest.Server
	owner  *kerneltest.Server // what runs the kernel: the server, or a gateway behind it
	tab    *kerneltest.Tab
	page   string // what follows the server's URL in the address that the user pastes
	relay  *kerneltest.Relay
	laptop *kerneltest.Sandbox
}

func afarNotebook(t *testing.T, server *kerneltest.Server, notebook string) *afar {
	t.Helper()
	return newAfar(t, server, server.OpenTab(notebook), "/lab/tree/"+notebook)
}

func newAfar(t *testing.T, server *kerneltest.Server, tab *kerneltest.Tab, page string) *afar {
	t.Helper()
	return &afar{t: t, server: server, owner: server, tab: tab, page: page,
		relay: kerneltest.NewRelay(t, server.URL), laptop: kerneltest.NewSandbox(t)}
}

func (f *afar) connect(flags ...string) *command {
	f.t.Helper()
	return f.connectWith(f.server.Token, 0, flags...)
}

func (f *afar) connectWith(token string, status int, flags ...string) *command {
	f.t.Helper()
	file := filepath.Join(f.laptop.Workspace, "token")
	writeFile(f.t, file, token+"\n")
	c := runCommand(f.t, f.laptop, status, append([]string{"connect", f.relay.URL + f.page, "--token-file", file}, flags...)...)
	if strings.Contains(c.stdout.String()+c.stderr.String(), token) {
		f.t.Error("connect printed the token")
	}
	return c
}

// listen starts an agent, and returns once it hears the cells of the tab, which must be the only client.
func (f *afar) listen() *agent {
	f.t.Helper()
	a := startAgent(f.t, f.laptop)
	f.awaitConnections(2)
	f.awaitHeard(a)
	return a
}

// awaitHeard runs cells until one is heard, as a server counts a websocket before it passes anything on.
func (f *afar) awaitHeard(a *agent) {
	f.t.Helper()
	mark := fmt.Sprintf("heard after %d", f.tab.MustRun("pass").Count)
	kerneltest.Eventually(f.t, "a cell to be heard", func() bool {
		f.tab.MustRun("# " + mark)
		return strings.Contains(a.call("get_activity", nil).text, mark)
	})
}

type kernelModel struct {
	Connections int
	State       string `json:"execution_state"`
}

func (f *afar) model() (kernel kernelModel) {
	f.t.Helper()
	f.owner.API("GET", "/api/kernels/"+f.tab.ID, nil, &kernel)
	return kernel
}

func (f *afar) awaitConnections(count int) {
	f.t.Helper()
	kerneltest.Eventually(f.t, fmt.Sprintf("%d websocket(s)", count), func() bool { return f.model().Connections == count })
}

// afarServers starts each kind of server with a tab on it.
var afarServers = map[string]func(*testing.T, *kerneltest.Sandbox) *afar{
	"JupyterHub": func(t *testing.T, sb *kerneltest.Sandbox) *afar {
		return afarNotebook(t, sb.StartHub(t).Server, "far.ipynb")
	},
	"Kernel Gateway": func(t *testing.T, sb *kerneltest.Sandbox) *afar {
		return afarUnlisted(t, sb.StartKernelGateway(t))
	},
	"Enterprise Gateway": func(t *testing.T, sb *kerneltest.Sandbox) *afar {
		return afarUnlisted(t, sb.StartEnterpriseGateway(t))
	},
	"Jupyter Server before Kernel Gateway": func(t *testing.T, sb *kerneltest.Sandbox) *afar {
		return afarBehindServer(t, sb.StartKernelGateway(t, kernelGatewayLists))
	},
	"Jupyter Server before Enterprise Gateway": func(t *testing.T, sb *kerneltest.Sandbox) *afar {
		return afarBehindServer(t, sb.StartEnterpriseGateway(t, "--EnterpriseGatewayApp.list_kernels=True"))
	},
}

const kernelGatewayLists = "--JupyterWebsocketPersonality.list_kernels=True"

func afarUnlisted(t *testing.T, gateway *kerneltest.Server) *afar {
	t.Helper()
	tab := gateway.OpenKernel()
	return newAfar(t, gateway, tab, "/api/kernels/"+tab.ID)
}

func afarBehindServer(t *testing.T, gateway *kerneltest.Server) *afar {
	t.Helper()
	f := afarNotebook(t, kerneltest.NewSandbox(t).StartServerBefore(t, kerneltest.Current(t), gateway), "far.ipynb")
	f.owner = gateway
	return f
}
