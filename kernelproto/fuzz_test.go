package kernelproto

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzMsgpack(f *testing.F) {
	for _, seed := range []string{
		"\x82\xa1a\x93\x01\xc0\xc3\xa1b\xcb\x7f\xf8\x00\x00\x00\x00\x00\x00", "\x82\x01\xc4\x02\xff\x00\x01\xa2\xff\xfe",
		"\xdd\xff\xff\xff\xff", "\xdf\xff\xff\xff\xff", "\xdb\xff\xff\xff\xff", "\xc9\xff\xff\xff\xff\x01", "\x91\xca\x7f\x80\x00\x00",
	} {
		f.Add([]byte(seed))
	}
	f.Add(bytes.Repeat([]byte{0x91}, 2*maxMsgpackDepth))
	f.Fuzz(func(t *testing.T, part []byte) {
		text, err := packedMsgpack.toJSON(part)
		if err != nil {
			return
		}
		const mostGrowth = 8 // one byte becomes "false" in quotes, and a colon
		if !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) || len(text) > mostGrowth*len(part) {
			t.Fatalf("%q became %q", part, text)
		}
	})
}
