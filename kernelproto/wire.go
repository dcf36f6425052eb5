package kernelproto

import (
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	delimiter       = "<IDS|MSG>"
	protocolVersion = "5.3"
	signedParts     = 4 // header, parent header, metadata, content
)

// request is a message on its way to a kernel.
type request struct {
	channel Channel
	header  Header
	content []byte // JSON
}

type wireHeader struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Version  string `json:"version"`
	Subshell any    `json:"subshell_id,omitzero"` // IRkernel echoes JupyterLab's null as {}
	Date     any    `json:"date"`                 // some clients send a number
}

func encodeFrames(r request, p packing, s signer) ([][]byte, error) {
	parts, err := encodeParts(r, p)
	if err != nil {
		return nil, err
	}
	return append([][]byte{[]byte(delimiter), s.sign(parts)}, parts...), nil
}

func encodeParts(r request, p packing) ([][]byte, error) {
	slog.Debug("sending", "type", r.header.Type, "channel", r.channel, "id", r.header.ID)
	header, err := json.Marshal(wireHeader{
		ID: r.header.ID, Type: r.header.Type, Session: r.header.Session, Username: r.header.Username,
		Version: protocolVersion, Date: r.header.Date.UTC().Format("2006-01-02T15:04:05.000000Z"),
	})
	if err != nil {
		return nil, err
	}
	parts := [][]byte{header, []byte("{}"), []byte("{}"), r.content}
	for i := range parts {
		if parts[i], err = p.fromJSON(parts[i]); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// decodeFrames checks the signature on the raw bytes before it reads any of them.
func decodeFrames(frames [][]byte, s signer) (*Message, packing, error) {
	start := slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })
	if start < 0 || len(frames) < start+2+signedParts {
		return nil, 0, errors.New("not a Jupyter message")
	}
	signature, parts, buffers := frames[start+1], frames[start+2:][:signedParts], frames[start+2+signedParts:]
	if !s.verify(signature, parts) {
		return nil, 0, errors.New("bad signature")
	}
	return decodeParts(parts, buffers)
}

func decodeParts(parts, buffers [][]byte) (*Message, packing, error) {
	p := packingOf(parts[0])
	message := &Message{Buffers: buffers, Received: time.Now()}
	own, err := decodeHeader(parts[0], p)
	if err != nil {
		return nil, p, err
	}
	if own.Type == "" {
		return nil, p, errors.New("the header names no type")
	}
	message.Header = own.withDate(own.kernelDate())
	// Kernels write "no parent" as {}, [] or null, and other clients' headers can be odd.
	if parent, err := decodeHeader(parts[1], p); err == nil {
		message.Parent = parent.withDate(parent.date())
	}
	if message.Content, err = p.toJSON(parts[3]); err != nil {
		return nil, p, err
	}
	return message, p, nil
}

func decodeHeader(part []byte, p packing) (wire wireHeader, err error) {
	data, err := p.toJSON(part)
	if err == nil {
		err = json.Unmarshal(data, &wire, lenient)
	}
	return wire, err
}

func (w wireHeader) withDate(text string) Header {
	date, _ := time.Parse(time.RFC3339Nano, text)
	subshell, _ := w.Subshell.(string)
	return Header{ID: w.ID, Type: w.Type, Session: w.Session, Username: w.Username, Subshell: subshell, Date: date}
}
