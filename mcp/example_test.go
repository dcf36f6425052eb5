package mcp_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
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
	workspace, err := os.MkdirTemp("", "workspace")
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	token, served := rand.Text(), make(chan error)
	go func() {
		served <- mcp.ServeStreamableHTTP(ctx, listener, token, mcp.Options{Workspace: workspace, ReadOnly: true})
	}()

	request, _ := http.NewRequest(http.MethodPost, "http://"+listener.Addr().String()+"/mcp", strings.NewReader(
		`{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18",
		"capabilities": {}, "clientInfo": {"name": "example", "version": "1"}}}`))
	request.Header = http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}
	if response, err := http.DefaultClient.Do(request); err == nil {
		fmt.Println(response.Status)
		_ = response.Body.Close()
	}
	stop()
	fmt.Println(<-served, os.Remove(workspace))
	// Output:
	// 200 OK
	// <nil> <nil>
}
