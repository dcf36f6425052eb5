package zmtp

import (
	"bufio"
	"bytes"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAnOversizedMessageCostsOnlyItself(t *testing.T) {
	small := [][]byte{{}, bytes.Repeat([]byte("a"), 255), bytes.Repeat([]byte("b"), 256)}
	wire := appendMessage(nil, plain{}, [][]byte{make([]byte, 600), make([]byte, 600), {1}})
	wire = appendMessage(wire, plain{}, make([][]byte, 100))
	reader := bufio.NewReader(bytes.NewReader(appendMessage(wire, plain{}, small)))
	for range 2 {
		if _, _, err := readMessage(reader, plain{}, 1000); !errors.Is(err, ErrTooLarge) {
			t.Fatalf("err = %v", err)
		}
	}
	if frames, _, err := readMessage(reader, plain{}, 1000); err != nil || !cmp.Equal(frames, small) {
		t.Fatalf("got %q, %v", frames, err)
	}
}

func FuzzReadMessage(f *testing.F) {
	f.Add(appendMessage(nil, plain{}, [][]byte{[]byte("a"), make([]byte, 300)}))
	f.Add([]byte("\x02\xff\xff\xff\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, wire []byte) {
		const limit = 1000
		frames, _, err := readMessage(bufio.NewReader(bytes.NewReader(wire)), plain{}, limit)
		if size := len(bytes.Join(frames, nil)); err == nil && (len(frames) == 0 || size > limit) {
			t.Errorf("%d frames of %d bytes", len(frames), size)
		}
	})
}
