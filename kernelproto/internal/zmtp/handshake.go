package zmtp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/go-zeromq/zmq4"
	"github.com/gofrs/uuid/v5"
)

const maxHandshakeBytes = 4096

// mechanism is a ZMTP security mechanism, for one connection.
type mechanism interface {
	name() zmq4.SecurityType
	// handshake trades our metadata for the peer's.
	handshake(peer commands, metadata []byte) ([]byte, error)
	readFrame(r *bufio.Reader, room int64) (frame, error)
	appendFrame(out []byte, flags byte, body []byte) []byte
}

// shakeHands fails unless the peer greets with the same mechanism: ZMTP negotiates none.
func shakeHands(conn net.Conn, reader *bufio.Reader, m mechanism, socketType SocketType) (peerType string, err error) {
	defer func() {
		// zmq4 slices a peer's metadata without checking its lengths.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("malformed ZeroMQ handshake: %v", cause)
		}
	}()
	identity, err := uuid.NewV4()
	if err != nil {
		return "", err
	}
	opened, err := zmq4.Open(conn, security{m, commands{reader, conn}}, socketType, zmq4.SocketIdentity(identity.String()), false, nil)
	if err != nil {
		return "", err
	}
	return opened.Peer.Meta["Socket-Type"], nil
}

// security lets zmq4 run a mechanism's handshake. No message passes through it.
type security struct {
	mechanism mechanism
	peer      commands
}

func (s security) Type() zmq4.SecurityType              { return s.mechanism.name() }
func (security) Encrypt(io.Writer, []byte) (int, error) { return 0, errors.ErrUnsupported }
func (security) Decrypt(io.Writer, []byte) (int, error) { return 0, errors.ErrUnsupported }

func (s security) Handshake(conn *zmq4.Conn, _ bool) error {
	ours, err := conn.Meta.MarshalZMTP()
	if err != nil {
		return err
	}
	theirs, err := s.mechanism.handshake(s.peer, ours)
	if err != nil {
		return err
	}
	return conn.Peer.Meta.UnmarshalZMTP(theirs)
}

// commands carries the commands of a handshake.
type commands struct {
	reader *bufio.Reader
	writer io.Writer
}

func commandPrefix(name string) []byte { return append([]byte{byte(len(name))}, name...) }

func (c commands) send(name string, parts ...[]byte) error {
	body := append(commandPrefix(name), bytes.Join(parts, nil)...)
	_, err := c.writer.Write(plain{}.appendFrame(nil, flagCommand, body))
	return err
}

// expect returns the body of the next command, which must have the given name.
func (c commands) expect(name string) ([]byte, error) {
	frames, command, err := readMessage(c.reader, plain{}, maxHandshakeBytes)
	if err != nil {
		return nil, fmt.Errorf("the peer did not send %s: %w", name, err)
	}
	body, named := bytes.CutPrefix(frames[0], commandPrefix(name))
	if !command || !named {
		return nil, fmt.Errorf("the peer did not send %s", name)
	}
	return body, nil
}
