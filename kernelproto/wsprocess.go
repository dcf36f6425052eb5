package kernelproto

import "strings"

// process tells from a websocket's messages what has become of the kernel behind it. The server
// announces only the restart after a crash, and not one that a user asks for.
type process struct {
	session string
	echoes  bool // it has sent the requester's session as its own
	count   int  // the last execution count of a kernel that echoes
	ended   bool
}

type processEvent int

const (
	ordinary      processEvent = iota
	relayed                    // a status that the server may have made itself
	rateLimited                // the server is leaving output out
	ended                      // the process is gone or going
	restartFailed              // the server will start no other
	replaced                   // the message is a new process's first
)

func (p *process) classify(m *Message) processEvent {
	session := processSession(m)
	foreign := session != "" && session != p.session
	switch state := stateWithoutParent(m); {
	case state == "dead":
		p.ended = true
		return restartFailed
	case state == "restarting" || state == "autorestarting":
		p.ended = true
		return ended
	case state != "" && state != "starting":
		return relayed
	case m.Header.Type == "shutdown_reply":
		p.note(m)
		p.ended = true
		return ended
	case foreign && isRateNotice(m):
		return rateLimited
	case p.ended && m.Parent.Type != "shutdown_request" && (foreign || session == ""):
		return replaced
	case foreign && p.session != "" && !p.echoes:
		return replaced
	case session == "" && countOf(m) > 0 && countOf(m) < p.count:
		return replaced
	}
	p.note(m)
	return ordinary
}

func (p *process) note(m *Message) {
	if session := processSession(m); session != "" {
		p.session = session
	} else if m.Header.Session != "" {
		p.echoes = true
		p.count = max(p.count, countOf(m))
	}
}

func stateWithoutParent(m *Message) string {
	var content struct {
		State string `json:"execution_state"`
	}
	if m.Header.Type == "status" && m.Parent.ID == "" {
		_ = m.Decode(&content)
	}
	return content.State
}

func countOf(m *Message) int {
	var content struct {
		Count int `json:"execution_count"`
	}
	if m.Header.Type == "execute_input" {
		_ = m.Decode(&content)
	}
	return content.Count
}

func isRateNotice(m *Message) bool {
	var content struct {
		Text string `json:"text"`
	}
	return m.Header.Type == "stream" && m.Decode(&content) == nil &&
		(strings.HasPrefix(content.Text, "IOPub message rate exceeded") || strings.HasPrefix(content.Text, "IOPub data rate exceeded"))
}
