package kerneltest

import (
	"crypto/rand"
	"fmt"
	"os"
	"testing"
)

// A gateway gives a kernel only those of its own variables that are named.
const kernelVariables = "PATH,IPYTHONDIR,MPLCONFIGDIR"

// StartKernelGateway starts Jupyter Kernel Gateway with extra flags. As by
// default, it lists no kernels.
func (sb *Sandbox) StartKernelGateway(t testing.TB, args ...string) *Server {
	t.Helper()
	return sb.startGateway(t, "gateway", "kernel_gateway", "KG_", "KG_ENV_PROCESS_WHITELIST", args)
}

// StartEnterpriseGateway starts Jupyter Enterprise Gateway with extra flags. As
// by default, it lists no kernels. Its kernels are
// local, so it opens no port for remote launchers.
func (sb *Sandbox) StartEnterpriseGateway(t testing.TB, args ...string) *Server {
	t.Helper()
	return sb.startGateway(t, "gateway-enterprise", "enterprise_gateway", "EG_", "EG_INHERITED_ENVS", args)
}

func (sb *Sandbox) startGateway(t testing.TB, envName, module, prefix, inherited string, args []string) *Server {
	t.Helper()
	port := quietPort(t)
	s := &Server{URL: "http://127.0.0.1:" + port, Token: rand.Text(), t: t, sandbox: sb, env: fullEnv(t, envName)}
	cmd := sb.Command(s.env.Python, append([]string{"-m", module}, args...)...)
	cmd.Env = append(cmd.Env,
		prefix+"IP=127.0.0.1", prefix+"RESPONSE_IP=127.0.0.1", prefix+"PORT="+port, prefix+"PORT_RETRIES=0",
		prefix+"AUTH_TOKEN="+s.Token, inherited+"="+kernelVariables)
	s.awaitAnswer(module, sb.start(t, module, cmd, func() error { return askToExit(cmd.Process) }), "/api/kernelspecs")
	return s
}

// StartServerBefore starts a Jupyter Server whose kernels run on a gateway,
// which must list its kernels.
func (sb *Sandbox) StartServerBefore(t testing.TB, env Env, gateway *Server) *Server {
	t.Helper()
	// The gateway learns the user's name from the server's environment.
	config := fmt.Sprintf("import os\nos.environ['KERNEL_USERNAME'] = %q\n", userName)
	must(t, os.WriteFile(sb.path("before_gateway.py"), []byte(config), 0o600))
	return sb.StartServer(t, env, "--config="+sb.path("before_gateway.py"),
		"--gateway-url="+gateway.URL, "--GatewayClient.auth_token="+gateway.Token)
}
