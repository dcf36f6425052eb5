package zmtp

import (
	"bufio"
	"io"

	"github.com/go-zeromq/zmq4"
)

// plain is ZMTP's NULL mechanism, which encrypts nothing.
type plain struct{}

func (plain) name() zmq4.SecurityType { return zmq4.NullSecurity }

func (plain) handshake(peer commands, metadata []byte) ([]byte, error) {
	if err := peer.send("READY", metadata); err != nil {
		return nil, err
	}
	return peer.expect("READY")
}

func (plain) readFrame(r *bufio.Reader, room int64) (frame, error) {
	flags, size, err := readFrameHeader(r)
	if err != nil {
		return frame{}, err
	}
	f := frame{size: size, more: flags&flagMore != 0, command: flags&flagCommand != 0}
	if size > room {
		_, err = io.CopyN(io.Discard, r, size)
	} else {
		f.body = make([]byte, size)
		_, err = io.ReadFull(r, f.body)
	}
	return f, err
}

func (plain) appendFrame(out []byte, flags byte, body []byte) []byte {
	return append(appendFrameHeader(out, flags, len(body)), body...)
}
