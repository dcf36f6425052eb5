package zmtp

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/nacl/box"
)

// Fixed keys, so that a recorded conversation opens again.
var (
	serverPair      = pairOf(&key{1: 1})
	serverTransient = pairOf(&key{1: 2})
	clientTransient = pairOf(&key{1: 3})
	sessionKey, _   = serverTransient.share(clientTransient.public)
)

func shortNonce(number uint64) []byte { return binary.BigEndian.AppendUint64(nil, number) }

// serverHandshake is WELCOME and READY.
func serverHandshake(transient *key) []byte {
	var wire bytes.Buffer
	server, long := commands{writer: &wire}, make([]byte, longNonceBytes)
	welcome := slices.Concat(transient[:], make([]byte, cookieBytes))
	_ = server.send("WELCOME", long, box.Seal(nil, welcome, nonce("WELCOME-", long), clientTransient.public, serverPair.secret))
	_ = server.send("READY", shortNonce(1), box.SealAfterPrecomputation(nil, []byte("metadata"), nonce("CurveZMQREADY---", shortNonce(1)), sessionKey))
	return wire.Bytes()
}

func serverBox(number uint64, flags byte, body []byte) []byte {
	head := append([]byte(messageName), shortNonce(number)...)
	sealed := box.SealAfterPrecomputation(head, append([]byte{flags}, body...), nonce("CurveZMQMESSAGES", shortNonce(number)), sessionKey)
	return plain{}.appendFrame(nil, 0, sealed)
}

// hear returns what a client makes of a server's bytes, up to the error that ends them.
func hear(wire []byte) ([]string, error) {
	client := &curve{keys: &Keys{serverPair.public, clientTransient}, transient: clientTransient}
	reader := bufio.NewReader(bytes.NewReader(wire))
	metadata, err := client.handshake(commands{reader, io.Discard}, nil)
	if err != nil {
		return nil, err
	}
	return hearBoxes(client, reader, string(metadata))
}

func hearBoxes(client *curve, reader *bufio.Reader, heard ...string) ([]string, error) {
	for {
		switch frames, command, err := readMessage(reader, client, 300); {
		case errors.Is(err, ErrTooLarge):
			heard = append(heard, "too large")
		case err != nil:
			return heard, err
		default:
			heard = append(heard, fmt.Sprintf("%q %t", frames, command))
		}
	}
}

var (
	conversation = slices.Concat(serverHandshake(serverTransient.public),
		serverBox(2, boxedMore, nil), serverBox(3, 0, []byte("a")),
		serverBox(4, boxedMore, make([]byte, 301)), serverBox(5, 0, []byte("its tail")),
		serverBox(6, boxedCommand, []byte("b")), serverBox(7, 0, []byte("c")))
	transcript = []string{"metadata", `["" "a"] false`, "too large", `["b"] true`, `["c"] false`}
)

func isStartOfTranscript(heard []string) bool {
	return len(heard) <= len(transcript) && slices.Equal(heard, transcript[:len(heard)])
}

func TestBoxesOpen(t *testing.T) {
	if heard, err := hear(conversation); !errors.Is(err, io.EOF) || !cmp.Equal(heard, transcript) {
		t.Errorf("heard %q, then %v", heard, err)
	}
}

func TestEveryByteIsChecked(t *testing.T) {
	boxesAt := len(serverHandshake(serverTransient.public))
	for i := range conversation {
		altered := slices.Clone(conversation)
		altered[i] ^= 0x10
		for _, wire := range [][]byte{altered, conversation[:i]} {
			var heard []string
			if i < boxesAt {
				heard, _ = hear(wire)
			} else { // spare the costly handshake
				heard, _ = hearBoxes(&curve{session: sessionKey, received: 1}, bufio.NewReader(bytes.NewReader(wire[boxesAt:])), transcript[0])
			}
			if len(heard) == len(transcript) || !isStartOfTranscript(heard) {
				t.Fatalf("with byte %d altered or the first missing, heard %q", i, heard)
			}
		}
	}
}

func TestAnotherConnectionsHandshakeIsRefused(t *testing.T) {
	client := newCurve(&Keys{serverPair.public, clientTransient})
	if _, err := client.handshake(commands{bufio.NewReader(bytes.NewReader(conversation)), io.Discard}, nil); !errors.Is(err, errNotTheServer) {
		t.Errorf("err = %v", err)
	}
}

func TestKeys(t *testing.T) {
	// The server's pair in the zmq_curve manual.
	keys, err := ParseKeys("rq:rM>}U?@Lns47E1%kR.o@n%FcmmsL/@{H8]yf7", "JTKVSB%%)wK0E.X)V>+}o?pNmC{O&4W4b!Ni{Lh6")
	if err != nil {
		t.Fatal(err)
	}
	if got := hex.EncodeToString(keys.server[:]); got != "54fcba24e93249969316fb617c872bb0c1d1ff14800427c594cbfacf1bc2d652" || *keys.client.public != *keys.server {
		t.Errorf("the public key is %s, and the secret key's is %x", got, *keys.client.public)
	}
	if printed := fmt.Sprintf("%#v, %x", keys, *keys); printed != "CURVE keys, CURVE keys" {
		t.Errorf("printed %s", printed)
	}
}

// Without the keys, no input may make the client hear what the server did not say.
func FuzzCurve(f *testing.F) {
	f.Add(conversation)
	f.Add(serverHandshake(new(key)))
	f.Add(append(serverHandshake(serverTransient.public), "\x02\x00\x00\x7f\xff\xff\xff\xff\xff"+messageName...))
	f.Fuzz(func(t *testing.T, wire []byte) {
		if heard, _ := hear(wire); !isStartOfTranscript(heard) {
			t.Errorf("heard %q", heard)
		}
	})
}

func BenchmarkOpenImage(b *testing.B) {
	wire := serverBox(1, 0, make([]byte, 1<<20))
	b.SetBytes(1 << 20)
	b.ReportAllocs()
	for b.Loop() {
		if _, _, err := readMessage(bufio.NewReader(bytes.NewReader(wire)), &curve{session: sessionKey}, MaxMessageBytes); err != nil {
			b.Fatal(err)
		}
	}
}
