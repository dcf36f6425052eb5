package kernelproto

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Username is in the header of every request that a Client sends, so that observers
// can tell those requests from a user's.
const Username = "kerneltap"

// Channel is one of a kernel's message channels.
type Channel string

// The channels that a Client uses.
const (
	Shell   Channel = "shell"
	Control Channel = "control"
	IOPub   Channel = "iopub"
)

// Header identifies a message. A message without a parent has the zero Header as its Parent.
type Header struct {
	ID       string
	Type     string
	Session  string
	Username string
	Subshell string    // the subshell that a request was sent to; empty for the main shell
	Date     time.Time // zero when the sender's date is absent or unreadable
}

// Message is a verified message from a kernel, of any type, known or not.
type Message struct {
	Channel Channel
	Header  Header
	Parent  Header
	// Content is JSON, whichever way the kernel packs. It may hold invalid UTF-8: use Decode.
	Content  []byte
	Buffers  [][]byte
	Received time.Time
}

// Kernels send surrogate escapes as raw bytes, and nothing stops a repeated key.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Decode unmarshals the content into v, by the rules of encoding/json/v2.
// Invalid UTF-8 becomes U+FFFD.
func (m *Message) Decode(v any) error {
	return json.Unmarshal(m.Content, v, lenient)
}
