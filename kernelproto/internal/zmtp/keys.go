package zmtp

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"golang.org/x/crypto/curve25519"
	"golang.org/x/crypto/nacl/box"
)

const (
	keyBytes    = 32
	z85Alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
)

type key = [keyBytes]byte

type keyPair struct{ public, secret *key }

// Keys are the long-term keys of a CURVE connection.
type Keys struct {
	server *key
	client keyPair
}

// Format keeps the keys out of any message or log.
func (Keys) Format(out fmt.State, _ rune) { _, _ = io.WriteString(out, "CURVE keys") }

// ParseKeys reads keys in Z85. Without a secret key, the client makes up its own.
// The errors quote neither key.
func ParseKeys(serverPublic, clientSecret string) (*Keys, error) {
	server, ok := decodeKey(serverPublic)
	if !ok {
		return nil, errors.New("the CURVE public key is not 40 characters of Z85")
	}
	client := newKeyPair()
	if clientSecret != "" {
		secret, ok := decodeKey(clientSecret)
		if !ok {
			return nil, errors.New("the CURVE secret key is not 40 characters of Z85")
		}
		client = pairOf(secret)
	}
	if _, err := client.share(server); err != nil {
		return nil, err
	}
	return &Keys{server, client}, nil
}

// decodeKey follows https://rfc.zeromq.org/spec/32/.
func decodeKey(text string) (*key, bool) {
	if len(text) != keyBytes/4*5 {
		return nil, false
	}
	decoded := new(key)
	for word := range keyBytes / 4 {
		var value uint64
		for _, character := range []byte(text[word*5:][:5]) {
			digit := strings.IndexByte(z85Alphabet, character)
			if digit < 0 {
				return nil, false
			}
			value = value*85 + uint64(digit)
		}
		if value > math.MaxUint32 {
			return nil, false
		}
		binary.BigEndian.PutUint32(decoded[word*4:], uint32(value))
	}
	return decoded, true
}

func newKeyPair() keyPair { return pairOf((*key)(randomBytes(keyBytes))) }

func pairOf(secret *key) keyPair {
	pair := keyPair{new(key), secret}
	curve25519.ScalarBaseMult(pair.public, secret)
	return pair
}

// share returns the key of the boxes between p and a peer.
func (p keyPair) share(peer *key) (*key, error) {
	// With a point of low order, anyone could compute the result.
	if _, err := curve25519.X25519(p.secret[:], peer[:]); err != nil {
		return nil, errors.New("the CURVE public key is a weak one")
	}
	shared := new(key)
	box.Precompute(shared, peer, p.secret)
	return shared, nil
}

func randomBytes(count int) []byte {
	random := make([]byte, count)
	_, _ = rand.Read(random) // never fails
	return random
}
