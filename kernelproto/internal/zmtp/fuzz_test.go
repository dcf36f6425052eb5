package zmtp

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"testing"
)

// recitingPeer says its lines whatever it is told.
type recitingPeer struct {
	net.Conn
	lines io.Reader
}

func (p recitingPeer) Read(buffer []byte) (int, error) { return p.lines.Read(buffer) }
func (recitingPeer) Write(data []byte) (int, error)    { return len(data), nil }
func (recitingPeer) Close() error                      { return nil }

func FuzzHandshake(f *testing.F) {
	shake := func(wire []byte) (string, error) {
		peer := recitingPeer{lines: bytes.NewReader(wire)}
		return shakeHands(peer, bufio.NewReader(peer), plain{}, Sub)
	}
	ready := func(metadata string) []byte {
		greeting := make([]byte, 64)
		copy(greeting, "\xff\x00\x00\x00\x00\x00\x00\x00\x01\x7f\x03\x00NULL")
		return plain{}.appendFrame(greeting, flagCommand, append(commandPrefix("READY"), metadata...))
	}
	sound := ready("\x0bSocket-Type\x00\x00\x00\x04XPUB")
	if peerType, err := shake(sound); peerType != "XPUB" {
		f.Fatalf("got %q: %v", peerType, err)
	}
	f.Add(sound)
	f.Add(ready("\x0bSocket-Type\xff\xff\xff\xffPUB"))
	f.Fuzz(func(t *testing.T, wire []byte) {
		if peerType, err := shake(wire); err == nil && (!bytes.Contains(wire, []byte("READY")) || peerType != "PUB" && peerType != "XPUB") {
			t.Fatalf("accepted a %q", peerType)
		}
	})
}
