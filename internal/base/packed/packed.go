// Package packed reads stored msgpack that may be damaged.
package packed

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

const maxDepth = 100

// Unmarshal is msgpack.Unmarshal, which alone would allocate whatever a length claims, recurse without
// limit, and panic at a nil in place of a time.
func Unmarshal(data []byte, into any) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("msgpack of the wrong shape: %v", problem)
		}
	}()
	source := bytes.NewReader(data)
	if err := (checker{source, msgpack.NewDecoder(source)}).value(0); err != nil {
		return err
	}
	return msgpack.Unmarshal(data, into)
}

// checker walks a value, to see that all of it is there.
type checker struct {
	source *bytes.Reader
	in     *msgpack.Decoder
}

func (c checker) value(depth int) error {
	code, err := c.in.PeekCode()
	var items, size int
	switch {
	case err != nil:
	case depth > maxDepth:
		err = errors.New("msgpack is nested too deeply")
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		items, err = c.in.DecodeMapLen()
		items *= 2
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		items, err = c.in.DecodeArrayLen()
	case msgpcode.IsString(code) || msgpcode.IsBin(code):
		size, err = c.in.DecodeBytesLen()
	case msgpcode.IsExt(code):
		_, size, err = c.in.DecodeExtHeader()
	default:
		err = c.in.Skip()
	}
	if err != nil {
		return err
	}
	if claimed := items + size; claimed < 0 || claimed > c.source.Len() {
		return io.ErrUnexpectedEOF
	}
	_, err = c.source.Seek(int64(size), io.SeekCurrent)
	for ; err == nil && items > 0; items-- {
		err = c.value(depth + 1)
	}
	return err
}
