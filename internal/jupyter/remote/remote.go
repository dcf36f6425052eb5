// Package remote reaches kernels through a Jupyter Server, a JupyterHub user's server or a gateway.
package remote

import "github.com/kerneltap/kerneltap/internal/jupyter/server"

type (
	// Token is a credential.
	Token = server.Token
	// Access is a server's URL, token and CA file.
	Access = server.Access
)

// ErrGone means that the server no longer has the kernel.
var ErrGone = server.ErrGone
