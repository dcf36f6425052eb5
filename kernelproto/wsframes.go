package kernelproto

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// protocolV1 carries the parts of a message as the kernel packed them. A server that does not
// choose it speaks JSON, with a binary form for messages that have buffers.
const protocolV1 = "v1.kernel.websocket.jupyter.org"

var errBadOffsets = errors.New("the offsets of a websocket message do not fit it")

// maxParts keeps a table of offsets from costing more memory than its message.
const maxParts = 1 << 16

func encodeV1(channel Channel, parts [][]byte) []byte {
	parts = append([][]byte{[]byte(channel)}, parts...)
	offsets := uint64(len(parts) + 1)
	offset := 8 * (1 + offsets)
	table := binary.LittleEndian.AppendUint64(nil, offsets)
	for _, part := range parts {
		table = binary.LittleEndian.AppendUint64(table, offset)
		offset += uint64(len(part))
	}
	table = binary.LittleEndian.AppendUint64(table, offset)
	return append(table, slices.Concat(parts...)...)
}

func decodeV1(data []byte) (*Message, packing, error) {
	parts, err := splitAtOffsets(data, 8, binary.LittleEndian.Uint64)
	if err != nil {
		return nil, 0, err
	}
	// The last offset is the end of the message.
	if len(parts) < 1+signedParts+1 {
		return nil, 0, errors.New("not a Jupyter message")
	}
	message, p, err := decodeParts(parts[1:][:signedParts], parts[1+signedParts:len(parts)-1])
	if err == nil {
		message.Channel = Channel(parts[0])
	}
	return message, p, err
}

type jsonMessage struct {
	Channel  Channel        `json:"channel"`
	Header   jsontext.Value `json:"header"`
	Parent   jsontext.Value `json:"parent_header"`
	Metadata jsontext.Value `json:"metadata"`
	Content  jsontext.Value `json:"content"`
}

func encodeJSON(channel Channel, parts [][]byte) ([]byte, error) {
	return json.Marshal(jsonMessage{channel, parts[0], parts[1], parts[2], parts[3]}, lenient)
}

func decodeJSON(data []byte, buffers [][]byte) (*Message, error) {
	var wire jsonMessage
	if err := json.Unmarshal(data, &wire, lenient); err != nil {
		return nil, err
	}
	message, _, err := decodeParts([][]byte{wire.Header, wire.Parent, wire.Metadata, wire.Content}, buffers)
	if err == nil {
		message.Channel = wire.Channel
	}
	return message, err
}

func decodeJSONWithBuffers(data []byte) (*Message, error) {
	parts, err := splitAtOffsets(data, 4, func(b []byte) uint64 { return uint64(binary.BigEndian.Uint32(b)) })
	if err != nil {
		return nil, err
	}
	return decodeJSON(parts[0], parts[1:])
}

// splitAtOffsets reads a count and that many offsets, each of width bytes, and returns what lies
// from each offset to the next, or to the end. There is at least one part.
func splitAtOffsets(data []byte, width int, number func([]byte) uint64) ([][]byte, error) {
	if len(data) < width {
		return nil, errBadOffsets
	}
	count := number(data)
	if count == 0 || count > maxParts || count >= uint64(len(data)/width) {
		return nil, errBadOffsets
	}
	parts := make([][]byte, count)
	tableEnd, end := uint64(width)*(count+1), uint64(len(data))
	for i := range slices.Backward(parts) {
		start := number(data[width*(i+1):])
		if start < tableEnd || start > end {
			return nil, errBadOffsets
		}
		parts[i], end = data[start:end:end], start
	}
	return parts, nil
}
