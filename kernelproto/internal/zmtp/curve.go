package zmtp

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/go-zeromq/zmq4"
	"golang.org/x/crypto/nacl/box"
)

const (
	shortNonceBytes = 8
	longNonceBytes  = 16
	cookieBytes     = 96

	helloVersion        = "\x01\x00"
	helloPaddingBytes   = 72
	helloSignatureBytes = 64
)

var errNotTheServer = errors.New("the peer's CURVE handshake is not made with the expected key")

// curve is the client's side of CurveZMQ (https://rfc.zeromq.org/spec/26/).
// One goroutine may read frames while another appends them.
type curve struct {
	keys      *Keys
	transient keyPair // this connection's alone, so that no box of another opens here
	session   *key

	sent, received uint64 // the last short nonce each way
}

func newCurve(keys *Keys) *curve { return &curve{keys: keys, transient: newKeyPair()} }

func (*curve) name() zmq4.SecurityType { return zmq4.CurveSecurity }

func nonce(prefix string, suffix []byte) *[24]byte {
	var whole [24]byte
	copy(whole[copy(whole[:], prefix):], suffix)
	return &whole
}

// appendBox appends the next short nonce, and content in a box.
func (c *curve) appendBox(out []byte, noncePrefix string, content []byte, shared *key) []byte {
	c.sent++
	out = binary.BigEndian.AppendUint64(out, c.sent)
	return box.SealAfterPrecomputation(out, content, nonce(noncePrefix, out[len(out)-shortNonceBytes:]), shared)
}

// openCommand opens the body of a handshake's command: the end of a nonce, then a box.
func openCommand(body []byte, noncePrefix string, shared *key) ([]byte, bool) {
	suffixBytes := shortNonceBytes + longNonceBytes - len(noncePrefix)
	if len(body) < suffixBytes {
		return nil, false
	}
	return box.OpenAfterPrecomputation(nil, body[suffixBytes:], nonce(noncePrefix, body[:suffixBytes]), shared)
}

func (c *curve) handshake(peer commands, metadata []byte) ([]byte, error) {
	serverTransient, cookie, err := c.hello(peer)
	if err != nil {
		return nil, err
	}
	if c.session, err = c.transient.share(serverTransient); err != nil {
		return nil, err
	}
	return c.initiate(peer, serverTransient, cookie, metadata)
}

// hello trades transient keys. Only the holder of the server's secret key can answer it.
func (c *curve) hello(peer commands) (serverTransient *key, cookie []byte, err error) {
	shared, err := c.transient.share(c.keys.server)
	if err != nil {
		return nil, nil, err
	}
	signature := c.appendBox(nil, "CurveZMQHELLO---", make([]byte, helloSignatureBytes), shared)
	if err := peer.send("HELLO", []byte(helloVersion), make([]byte, helloPaddingBytes), c.transient.public[:], signature); err != nil {
		return nil, nil, err
	}
	body, err := peer.expect("WELCOME")
	if err != nil {
		return nil, nil, fmt.Errorf("it may have another CURVE key: %w", err) // libzmq just hangs up
	}
	welcome, ok := openCommand(body, "WELCOME-", shared)
	if !ok || len(welcome) != keyBytes+cookieBytes {
		return nil, nil, errNotTheServer
	}
	return (*key)(welcome), welcome[keyBytes:], nil
}

// initiate vouches for our transient key with the long-term one, and trades metadata.
func (c *curve) initiate(peer commands, serverTransient *key, cookie, metadata []byte) ([]byte, error) {
	vouchNonce := randomBytes(longNonceBytes)
	vouch := box.Seal(nil, slices.Concat(c.transient.public[:], c.keys.server[:]), nonce("VOUCH---", vouchNonce), serverTransient, c.keys.client.secret)
	content := slices.Concat(c.keys.client.public[:], vouchNonce, vouch, metadata)
	if err := peer.send("INITIATE", cookie, c.appendBox(nil, "CurveZMQINITIATE", content, c.session)); err != nil {
		return nil, err
	}
	body, err := peer.expect("READY")
	if err != nil {
		return nil, err
	}
	theirs, ok := openCommand(body, "CurveZMQREADY---", c.session)
	if !ok {
		return nil, errNotTheServer
	}
	c.received = binary.BigEndian.Uint64(body)
	return theirs, nil
}
