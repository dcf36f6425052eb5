//go:build unix

package compat

import (
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/kerneltap/kerneltap/internal/state/formats"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/mount"
)

func TestKeptMountTools(t *testing.T) {
	db := server.NewMCPServer("db", "1")
	db.AddTool(protocol.NewTool("query", protocol.WithDescription("Run SQL."), protocol.WithString("sql", protocol.Required())), nil)
	remote := httptest.NewServer(server.NewStreamableHTTPServer(db))
	defer remote.Close()
	mounts := func(entry string) []settings.Mount {
		config, err := loadSettings(t, "mounts: [{name: db, "+entry+"}]")
		must(t, err)
		return config.Mounts
	}
	store := func() error {
		_, notes, err := mount.Check(t.Context(), mounts("url: '" + remote.URL + "'")[0], time.Minute)
		return errors.Join(err, errors.New(strings.Join(notes, "")))
	}
	for _, dir := range Samples(t, "mount-tools", formats.MountTools.Version, func(dir string) {
		t.Setenv("KERNELTAP_STATE_DIR", dir)
		// The sample is of a program that does not exist where it is opened.
		bin := t.TempDir()
		const script = `#!/bin/sh
read -r _; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}}'
read -r _; read -r _; echo '{"jsonrpc":"2.0","id":2,"result":{"tools":[{"name":"query","title":"Query","description":"Run SQL.","inputSchema":{"type":"object","properties":{"sql":{"type":"string"}},"required":["sql"]}}]}}'
read -r _`
		must(t, os.WriteFile(filepath.Join(bin, "example-db-server"), []byte(script), 0o700))
		t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
		_, _, err := mount.Check(t.Context(), mounts("command: example-db-server, args: [--local]")[0], time.Minute)
		must(t, errors.Join(err, os.RemoveAll(bin)))
	}) {
		t.Setenv("KERNELTAP_STATE_DIR", dir)
		lastKnown := func() (tools []string) {
			set := mount.NewSet(mount.Options{
				Settings: func() []settings.Mount { return mounts("command: example-db-server, args: [--local]") },
				Warn:     func(string) {},
				Publish: func(_, now []*tool.Tool) {
					for _, known := range now {
						schema, _ := known.InputSchema()
						tools = append(tools, known.Name, known.Title, known.Description, string(schema))
					}
				},
			})
			set.Follow()
			set.Close()
			return tools
		}
		equal(t, lastKnown(), []string{"db__query", "Query", "Run SQL.", `{"properties":{"sql":{"type":"string"}},"required":["sql"],"type":"object"}`})
		requireRefusal(t, dir, store)
		equal(t, lastKnown(), nil)
	}
}
