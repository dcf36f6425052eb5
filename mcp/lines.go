package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	protocol "github.com/mark3labs/mcp-go/mcp"
)

// boundedLines passes on lines of at most maxRequestBytes, since the library would hold one of any
// length. It answers a longer one itself.
type boundedLines struct {
	in      *bufio.Reader
	peer    *exchange
	pending []byte
}

func (b *boundedLines) Read(buffer []byte) (int, error) {
	for len(b.pending) == 0 {
		line, whole, err := b.next()
		if whole {
			b.pending = b.peer.receive(line)
		} else {
			err = b.refuse(line)
		}
		if err != nil && len(b.pending) == 0 {
			return 0, err
		}
	}
	count := copy(buffer, b.pending)
	if b.pending = b.pending[count:]; len(b.pending) == 0 {
		b.pending = nil
	}
	return count, nil
}

// next consumes a line, and returns as much of its start as may be held.
func (b *boundedLines) next() (line []byte, whole bool, err error) {
	for whole, err = true, bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = b.in.ReadSlice('\n')
		if whole = whole && len(line)+len(piece) <= maxRequestBytes; whole {
			line = append(line, piece...)
		}
	}
	return line, whole, err
}

func (b *boundedLines) refuse(start []byte) error {
	const format = `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"The request is over %d MiB. Put large data in a file, and send its path."}}` + "\n"
	_, err := fmt.Fprintf(b.peer, format, requestID(start), protocol.INVALID_REQUEST, maxRequestBytes>>20)
	return err
}

// requestID returns the id in the start of a request, or null.
func requestID(start []byte) jsontext.Value {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(start))
	for _, err := decoder.ReadToken(); err == nil; {
		var name jsontext.Token
		if name, err = decoder.ReadToken(); err != nil {
			break
		}
		isID := name.String() == "id"
		var value jsontext.Value
		if value, err = decoder.ReadValue(); isID && (value.Kind() == '"' || value.Kind() == '0') {
			return value
		}
	}
	return jsontext.Value("null")
}
