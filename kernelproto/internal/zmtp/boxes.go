package zmtp

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"golang.org/x/crypto/nacl/box"
	"golang.org/x/crypto/poly1305" //nolint:staticcheck // the authenticator of nacl/box, which cannot stream
	"golang.org/x/crypto/salsa20"
)

// Under CURVE, each frame travels as the name, a short nonce, and a box: a tag, then flags and body encrypted.
const (
	messageName = "\x07MESSAGE"
	nonceAt     = len(messageName)
	tagAt       = nonceAt + shortNonceBytes
	flagsAt     = tagAt + box.Overhead
	bodyAt      = flagsAt + 1

	boxedMore    = 1
	boxedCommand = 2
)

var (
	errNoBox      = fmt.Errorf("%w: it is not encrypted", ErrBadFrame)
	errOutOfOrder = fmt.Errorf("%w: a CURVE box is repeated, missing or out of order", ErrBadFrame)
	errAltered    = fmt.Errorf("%w: a CURVE box was altered", ErrBadFrame)
)

func (c *curve) appendFrame(out []byte, flags byte, body []byte) []byte {
	out = append(appendFrameHeader(out, 0, bodyAt+len(body)), messageName...)
	return c.appendBox(out, "CurveZMQMESSAGEC", slices.Concat([]byte{flags & boxedMore}, body), c.session)
}

// readFrame opens a box from its two primitives. box.Open would need a second copy of each
// image, and could not check a frame too large to hold, whose flags say where the next message starts.
func (c *curve) readFrame(r *bufio.Reader, room int64) (frame, error) {
	_, size, err := readFrameHeader(r) // only the flags in the box are to be trusted
	if err != nil {
		return frame{}, err
	}
	f := frame{size: size - int64(bodyAt)}
	if f.size < 0 {
		return frame{}, errNoBox
	}
	heldBytes := size
	if f.size > room {
		heldBytes = int64(bodyAt)
	}
	held := make([]byte, heldBytes)
	if _, err := io.ReadFull(r, held[:bodyAt]); err != nil {
		return frame{}, err
	}
	boxNonce, err := c.acceptNonce(held)
	if err != nil {
		return frame{}, err
	}
	if _, err := io.ReadFull(r, held[bodyAt:]); err != nil {
		return frame{}, err
	}

	var tagKey key
	salsa20.XORKeyStream(tagKey[:], tagKey[:], boxNonce[:], c.session)
	tag := poly1305.New(&tagKey)
	_, _ = tag.Write(held[flagsAt:])
	if size > heldBytes {
		if _, err := io.CopyN(tag, r, size-heldBytes); err != nil {
			return frame{}, err
		}
	}
	if !tag.Verify(held[tagAt:flagsAt]) {
		return frame{}, errAltered
	}
	// The tag's key took the stream's first 32 bytes, and as many lie before the flags.
	salsa20.XORKeyStream(held, held, boxNonce[:], c.session)
	f.body, f.more, f.command = held[bodyAt:], held[flagsAt]&boxedMore != 0, held[flagsAt]&boxedCommand != 0
	return f, nil
}

// acceptNonce wants the very next one. libzmq takes any higher one, which lets a frame be cut
// out unseen, but itself always counts by one.
func (c *curve) acceptNonce(head []byte) (*[24]byte, error) {
	if string(head[:nonceAt]) != messageName {
		return nil, errNoBox
	}
	if next := binary.BigEndian.Uint64(head[nonceAt:]); next == 0 || next-1 != c.received {
		return nil, errOutOfOrder
	}
	c.received++
	return nonce("CurveZMQMESSAGES", head[nonceAt:tagAt]), nil
}
