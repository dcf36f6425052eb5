package journal

import (
	"bytes"
	"encoding/json"
	"regexp"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/widgets"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Kind says what a Record holds. Readers skip kinds that they do not know.
type Kind string

// The kinds of record.
const (
	KindSnapshot   Kind = "snapshot" // the first of every file: all that came before
	KindMessage    Kind = "message"
	KindSession    Kind = "session" // names the kernel process that the next messages come from
	KindDisconnect Kind = "disconnect"
	KindRestart    Kind = "restart"
	KindTooLarge   Kind = "too_large" // stands for a message that was skipped for its size
	KindGap        Kind = "gap"       // messages were lost here
	// KindWidget is a comm message, trimmed. Not every recorder writes these, so readers never join at one.
	KindWidget Kind = "widget"
)

// Record is one entry of a journal. The msgpack names in this package are the stored format.
type Record struct {
	Kind     Kind      `msgpack:"kind"`
	Message  *message  `msgpack:"message,omitempty"`
	Session  string    `msgpack:"session,omitempty"`
	Position *Position `msgpack:"position,omitempty"` // of a snapshot
	History  []byte    `msgpack:"history,omitempty"`  // of a snapshot
}

type message struct {
	Header   messageHeader `msgpack:"header"`
	Parent   messageHeader `msgpack:"parent"`
	Content  []byte        `msgpack:"content"`
	Buffers  [][]byte      `msgpack:"buffers,omitempty"` // an Output widget's images
	Received time.Time     `msgpack:"received"`
}

type messageHeader struct {
	ID       string    `msgpack:"id,omitempty"`
	Type     string    `msgpack:"type,omitempty"`
	Session  string    `msgpack:"session,omitempty"`
	Username string    `msgpack:"username,omitempty"`
	Subshell string    `msgpack:"subshell,omitempty"`
	Date     time.Time `msgpack:"date,omitempty"`
}

// Message returns the record of an IOPub message. It shares m.Content and m.Buffers.
func Message(m *kernelproto.Message) Record {
	return Record{Kind: KindMessage, Message: &message{
		Header: messageHeader(m.Header), Parent: messageHeader(m.Parent), Content: m.Content, Buffers: m.Buffers, Received: m.Received,
	}}
}

func (m *message) restore() *kernelproto.Message {
	return &kernelproto.Message{
		Channel: kernelproto.IOPub, Header: kernelproto.Header(m.Header), Parent: kernelproto.Header(m.Parent),
		Content: m.Content, Buffers: m.Buffers, Received: m.Received,
	}
}

// MessageID is empty for a record of another kind.
func (r Record) MessageID() string {
	if r.Message == nil || r.Kind != KindMessage {
		return ""
	}
	return r.Message.Header.ID
}

// Size estimates the memory that a record other than a snapshot holds.
func (r Record) Size() int {
	const overhead = 512
	if r.Message == nil {
		return overhead
	}
	size := overhead + len(r.Message.Content)
	for _, buffer := range r.Message.Buffers {
		size += len(buffer)
	}
	return size
}

// RecordOf returns the record of a message that can change a History.
func RecordOf(m *kernelproto.Message) (record Record, ok bool) {
	if Matters(m) {
		return Message(m), true
	}
	trimmed := widgets.Trim(m.Header.Type, m.Content)
	if trimmed == nil {
		return Record{}, false
	}
	record = Message(m)
	record.Kind, record.Message.Content, record.Message.Buffers = KindWidget, trimmed, nil
	return record, true
}

// Matters reports whether a message is recorded whole. It depends on nothing but the message, and is the
// same in every release, so a reader knows which of the messages that it receives will turn up in the journal.
func Matters(m *kernelproto.Message) bool {
	probe := m.Parent.Username == kernelproto.Username && m.Parent.Type == "debug_request"
	switch m.Header.Type {
	case "execute_input":
		return true
	case "stream":
		return !probe && !isDebuggerNotice(m)
	case "error", "display_data", "execute_result", "update_display_data", "clear_output":
		return !probe
	case "status":
		// The end of any request releases the Output widgets that were taking its output.
		return m.Parent.Type == "execute_request" || !probe && bytes.Contains(m.Content, []byte("idle"))
	case "comm_msg":
		return bytes.Contains(m.Content, []byte(`"msg_id"`)) || bytes.Contains(m.Content, []byte(`"outputs"`))
	}
	return false
}

// debuggerNotice matches any lines of what debugpy prints as ipykernel starts. No notebook shows it.
var debuggerNotice = regexp.MustCompile(`^(\s*[\d.]+s - (Debugger warning: It seems that frozen modules|make the debugger miss breakpoints|` +
	`to python to disable frozen modules|Note: Debugging will proceed)[^\n]*)+\s*$`)

func isDebuggerNotice(m *kernelproto.Message) bool {
	var content struct{ Text string }
	return m.Parent.Type != "execute_request" && json.Unmarshal(m.Content, &content) == nil && debuggerNotice.MatchString(content.Text)
}

// SessionOf names the kernel process that sent a message. It is empty for a kernel that only echoes its client's.
func SessionOf(m *kernelproto.Message) string {
	if m.Header.Session == m.Parent.Session {
		return ""
	}
	return m.Header.Session
}
