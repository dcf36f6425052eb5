package zmtp

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
)

// MaxMessageBytes bounds the frames of one message together.
const MaxMessageBytes = 64 << 20

const (
	flagMore    = 1
	flagLong    = 2
	flagCommand = 4

	frameOverhead = 64 // charged to each frame, so that endless empty ones meet the bound too
)

var (
	// ErrTooLarge reports a message that was skipped. The connection is still usable.
	ErrTooLarge = errors.New("message is too large")
	// ErrBadFrame reports bytes that are not ZMTP, or a box that is refused. Nothing can be read after it.
	ErrBadFrame = errors.New("malformed frame")
)

// frame is one part of a message.
type frame struct {
	body          []byte // not read if size exceeds the room for it
	size          int64
	more, command bool
}

// readMessage reads the frames of one message or command, holding at most limit bytes.
func readMessage(r *bufio.Reader, m mechanism, limit int64) (frames [][]byte, command bool, err error) {
	for {
		f, err := m.readFrame(r, limit-frameOverhead)
		if err != nil {
			return nil, false, err
		}
		if limit = max(limit-f.size-frameOverhead, -1); limit < 0 {
			frames = nil
		} else {
			frames = append(frames, f.body)
		}
		switch {
		case f.more:
			continue
		case limit < 0:
			return nil, false, ErrTooLarge
		}
		return frames, f.command, nil
	}
}

func readFrameHeader(r *bufio.Reader) (flags byte, size int64, err error) {
	if flags, err = r.ReadByte(); err != nil {
		return 0, 0, err
	}
	if flags&^(flagMore|flagLong|flagCommand) != 0 {
		return 0, 0, ErrBadFrame
	}
	if flags&flagLong == 0 {
		short, err := r.ReadByte()
		return flags, int64(short), err
	}
	var long [8]byte
	if _, err := io.ReadFull(r, long[:]); err != nil {
		return 0, 0, err
	}
	length := binary.BigEndian.Uint64(long[:])
	if length > math.MaxInt64/2 {
		return 0, 0, ErrBadFrame
	}
	return flags, int64(length), nil
}

func appendMessage(out []byte, m mechanism, frames [][]byte) []byte {
	for i, body := range frames {
		var flags byte
		if i < len(frames)-1 {
			flags = flagMore
		}
		out = m.appendFrame(out, flags, body)
	}
	return out
}

func appendFrameHeader(out []byte, flags byte, size int) []byte {
	if size > math.MaxUint8 {
		return binary.BigEndian.AppendUint64(append(out, flags|flagLong), uint64(size))
	}
	return append(out, flags, byte(size))
}
