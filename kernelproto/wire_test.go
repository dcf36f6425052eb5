package kernelproto

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestSignaturesEqualPythons(t *testing.T) {
	const script = `
import hashlib, hmac
for name in sorted(hashlib.algorithms_guaranteed):
    if not name.startswith("shake"):
        print("hmac-" + name, hmac.new(b"key", b"abcd", getattr(hashlib, name)).hexdigest())`
	out, err := exec.Command(kerneltest.Current(t).Python, "-c", script).Output()
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if len(lines) != len(signatureSchemes) {
		t.Errorf("Python has %d schemes, we have %d", len(lines), len(signatureSchemes))
	}
	for _, line := range lines {
		fields := strings.Fields(line)
		s, err := newSigner(fields[0], "key")
		if err != nil || !s.verify([]byte(fields[1]), toBytes([]string{"a", "b", "c", "d"})) {
			t.Errorf("%s does not verify: %v", fields[0], err)
		}
	}
}

func TestMessagesSurviveTheWireAndAlterationsDoNot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s, _ := newSigner("hmac-sha256", "key")
	for i := range 200 {
		text, number := strings.Repeat("é", random.IntN(300)), random.IntN(1<<40)-1<<39
		sent := request{
			header:  Header{ID: fmt.Sprint(i), Type: "any_request", Session: "s", Username: Username, Date: time.UnixMicro(random.Int64N(1 << 51)).UTC()},
			content: fmt.Appendf(nil, `{"a":[%q,%d,0.5,null,{"b":true}]}`, text, number),
		}
		want := packing(i % 2)
		frames, err := encodeFrames(sent, want, s)
		if err != nil {
			t.Fatal(err)
		}
		got, seen, err := decodeFrames(frames, s)
		if err != nil || seen != want || !cmp.Equal(got.Header, sent.header) || string(got.Content) != string(sent.content) {
			t.Fatalf("sent %+v, got %+v in packing %d: %v", sent, got, seen, err)
		}
		frame := frames[random.IntN(len(frames))]
		frame[random.IntN(len(frame))] ^= 1
		if _, _, err := decodeFrames(frames, s); err == nil {
			t.Fatalf("accepted altered frames %q", frames)
		}
	}
}

func TestAParentSurvivesAnyFormOfNoSubshell(t *testing.T) {
	for sent, want := range map[string]string{`null`: "", `{}`: "", `[]`: "", `"s1"`: "s1"} {
		parent := `{"msg_id": "m1", "msg_type": "execute_request", "subshell_id": ` + sent + `}`
		m, _, err := decodeParts(toBytes([]string{`{"msg_type": "status"}`, parent, `{}`, `{}`}), nil)
		if err != nil || m.Parent.ID != "m1" || m.Parent.Subshell != want {
			t.Errorf("%s: %+v, %v", sent, m, err)
		}
	}
}

func TestMsgpackToJSON(t *testing.T) {
	for packed, want := range map[string]string{
		"\x81\x01\xc4\x02hi":                   `{"1":"aGk="}`,
		"\xcb\x7f\xf8\x00\x00\x00\x00\x00\x00": "null",
		"\xa2a\xe9":                            "\"a\ufffd\"",
		"\xdb\xff\xff\xff\xff":                 "error",
		"\xdd\xff\xff\xff\xff":                 "error",
		strings.Repeat("\x91", 100_000):        "error",
	} {
		got, err := packedMsgpack.toJSON([]byte(packed))
		if err != nil {
			got = []byte("error")
		}
		if string(got) != want {
			t.Errorf("%.20q gave %.40s (%v), want %s", packed, got, err, want)
		}
	}
}

func FuzzDecodeFrames(f *testing.F) {
	f.Add([]byte(`{"msg_type":"status","date":1}`), []byte("[]"), []byte("{}"))
	f.Add([]byte("\x81\xa8msg_type\xa1x"), []byte("\x80"), []byte("\x81\xa1a\x92\x01\xc0"))
	f.Fuzz(func(t *testing.T, header, parent, content []byte) {
		m, _, err := decodeFrames([][]byte{[]byte(delimiter), nil, header, parent, nil, content}, signer{})
		if err == nil && m.Header.Type == "" {
			t.Error("accepted a message without a type")
		}
	})
}
