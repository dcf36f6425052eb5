package mcp_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"strings"

	"github.com/kerneltap/kerneltap/mcp"
)

// A host passes os.Stdin, and the server runs until that closes.
func ExampleServeStdio() {
	workspace, err := os.MkdirTemp("", "workspace")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.Remove(workspace) }()

	requests := strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "ping"}` + "\n")
	if err := mcp.ServeStdio(context.Background(), requests, os.Stdout, mcp.Options{Workspace: workspace}); err != nil {
		log.Print(err)
	}
	// Output: {"jsonrpc":"2.0","id":1,"result":{}}
}

// A client posts to /mcp, with the token as its bearer token.
func ExampleServeStreamableHTTP() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	token := rand.Text()
	fmt.Printf("http://%s/mcp\nAuthorization: Bearer %s\n", listener.Addr(), token)
	if err := mcp.ServeStreamableHTTP(ctx, listener, token, mcp.Options{ReadOnly: true}); err != nil {
		log.Print(err)
	}
}
