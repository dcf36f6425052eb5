package kerneltest

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/websocket" // Not the library that kerneltap uses.
)

// Tab is a user's browser tab: a kernel whose client is a websocket with a
// fixed session id, so the server counts it and keeps what it misses.
// Its Kernel has no connection file or process id, and cannot be restarted or killed.
type Tab struct {
	*Kernel

	session string
	socket  *websocket.Conn
	reading chan struct{} // closed when the socket has ended
}

// OpenTab opens a notebook, given relative to the workspace, as JupyterLab
// does. A missing notebook is created empty.
func (s *Server) OpenTab(notebookPath string) *Tab {
	s.t.Helper()
	if file := filepath.Join(s.sandbox.Workspace, notebookPath); !exists(file) {
		must(s.t, os.MkdirAll(filepath.Dir(file), 0o700))
		must(s.t, os.WriteFile(file, []byte(emptyNotebook), 0o600))
	}
	var created struct{ Kernel struct{ ID string } }
	s.API("POST", "/api/sessions", arguments{
		"path": notebookPath, "name": path.Base(notebookPath), "type": "notebook",
		"kernel": arguments{"name": "python3"},
	}, &created)
	return s.TabOn(created.Kernel.ID)
}

// OpenKernel starts a kernel that has no notebook, as a gateway's clients do.
func (s *Server) OpenKernel() *Tab {
	s.t.Helper()
	var created struct{ ID string }
	s.API("POST", "/api/kernels", arguments{"name": "python3", "env": arguments{"KERNEL_USERNAME": userName}}, &created)
	return s.TabOn(created.ID)
}

// TabOn connects a new tab to a running kernel, which must be idle.
func (s *Server) TabOn(kernelID string) *Tab {
	s.t.Helper()
	tab := &Tab{session: rand.Text()}
	tab.Kernel = &Kernel{ID: kernelID, t: s.t, sandbox: s.sandbox, server: s, user: &user{
		t:        s.t,
		commands: tabCommands{tab},
		outcomes: make(chan event, 1),
		process:  &process{}, // there is none, so it never exits
		received: map[string][]Message{},
	}}
	tab.Return()
	s.t.Cleanup(tab.Drop)
	return tab
}

// Drop loses the tab's connection.
func (tab *Tab) Drop() {
	// With its deadline past, the socket closes without a goodbye.
	_ = tab.socket.SetDeadline(time.Unix(1, 0))
	_ = tab.socket.Close()
	<-tab.reading
}

// Return connects again after Drop, with the same session id.
func (tab *Tab) Return() {
	tab.t.Helper()
	address := "ws" + strings.TrimPrefix(tab.server.URL, "http") + "/api/kernels/" + tab.ID + "/channels?session_id=" + tab.session
	config, err := websocket.NewConfig(address, tab.server.URL)
	must(tab.t, err)
	config.Header.Set("Authorization", "token "+tab.server.Token)
	tab.socket, err = websocket.DialConfig(config)
	must(tab.t, err)
	tab.reading = make(chan struct{})
	go tab.read(tab.socket, tab.reading)
}

func (tab *Tab) read(socket *websocket.Conn, ended chan<- struct{}) {
	defer close(ended)
	type header struct {
		ID       string `json:"msg_id"`
		Type     string `json:"msg_type"`
		Username string
	}
	for {
		var m struct {
			Channel string
			Header  header
			Parent  header `json:"parent_header"`
			Content map[string]any
		}
		var frame []byte
		if websocket.Message.Receive(socket, &frame) != nil {
			return
		}
		if json.Unmarshal(frame, &m) != nil {
			continue // a message with binary buffers
		}
		u := tab.user
		u.mu.Lock()
		u.received[m.Channel] = append(u.received[m.Channel], Message{
			Type: m.Header.Type, Content: m.Content,
			ParentID: m.Parent.ID, ParentType: m.Parent.Type, ParentUsername: m.Parent.Username,
		})
		u.mu.Unlock()
	}
}

func (tab *Tab) send(channel, messageType string, content arguments) (id string, err error) {
	id = rand.Text()
	return id, websocket.JSON.Send(tab.socket, arguments{
		"channel": channel, "content": content, "parent_header": arguments{}, "metadata": arguments{},
		"header": arguments{
			"msg_id": id, "msg_type": messageType, "session": tab.session, "username": "",
			"version": "5.3", "date": time.Now().UTC().Format("2006-01-02T15:04:05.000Z"),
		},
	})
}

// tabCommands obeys the commands that user.py would, so that cells work alike with both.
type tabCommands struct{ tab *Tab }

func (c tabCommands) Write(line []byte) (int, error) {
	var command struct {
		Name string
		Args struct{ Code, Text string }
	}
	err := json.Unmarshal(line, &command)
	var id, failure string
	switch command.Name {
	case "execute":
		id, err = c.tab.send("shell", "execute_request", arguments{
			"code": command.Args.Code, "silent": false, "store_history": true, "allow_stdin": true, "stop_on_error": true,
		})
	case "input":
		id, err = c.tab.send("stdin", "input_reply", arguments{"value": command.Args.Text})
	default:
		failure = "a tab cannot do that"
	}
	c.tab.user.outcomes <- event{Answer: json.RawMessage(`"` + id + `"`), Failure: failure}
	return len(line), err
}
