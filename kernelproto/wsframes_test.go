package kernelproto

import (
	"bytes"
	"slices"
	"testing"
)

const someHeader = `{"msg_type":"comm_msg"}`

// withBuffers is what Jupyter Server's serialize_binary_message makes of a message with two buffers.
const withBuffers = "\x00\x00\x00\x03\x00\x00\x00\x10\x00\x00\x00\x42\x00\x00\x00\x44" +
	`{"channel":"iopub","header":{"msg_type":"comm_x"}}` + "abcde"

func someV1() []byte {
	return encodeV1(IOPub, toBytes([]string{someHeader, "{}", "{}", `{"a":1}`, "ab", ""}))
}

func TestWebsocketFrames(t *testing.T) {
	m, _, err := decodeV1(someV1())
	if err != nil || m.Channel != IOPub || string(m.Content) != `{"a":1}` || !slices.EqualFunc(m.Buffers, toBytes([]string{"ab", ""}), bytes.Equal) {
		t.Errorf("v1 gave %+v, %v", m, err)
	}
	m, err = decodeJSONWithBuffers([]byte(withBuffers))
	if err != nil || m.Channel != IOPub || !slices.EqualFunc(m.Buffers, toBytes([]string{"ab", "cde"}), bytes.Equal) {
		t.Errorf("JSON with buffers gave %+v, %v", m, err)
	}
	for length := range len(someV1()) {
		if _, _, err := decodeV1(someV1()[:length]); err == nil {
			t.Errorf("accepted the first %d bytes of a message", length)
		}
	}
}

func checkDecoded(t *testing.T, data []byte, m *Message, err error) {
	if err == nil && (m.Header.Type == "" || len(slices.Concat(m.Buffers...)) > len(data)) {
		t.Errorf("accepted %+v", m)
	}
}

func FuzzDecodeV1(f *testing.F) {
	f.Add(someV1())
	f.Add(bytes.Repeat([]byte{0xff}, 64))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, _, err := decodeV1(data)
		checkDecoded(t, data, m, err)
	})
}

func FuzzDecodeJSON(f *testing.F) {
	f.Add([]byte(withBuffers))
	f.Add([]byte(`{"channel":"shell","header":` + someHeader + `,"parent_header":null,"content":{}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := decodeJSONWithBuffers(data)
		checkDecoded(t, data, m, err)
		m, err = decodeJSON(data, nil)
		checkDecoded(t, data, m, err)
	})
}
