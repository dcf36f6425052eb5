package textfile

import (
	"encoding/binary"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func encode(text string, as Encoding) (data []byte) {
	if as.BOM {
		text = "\ufeff" + text
	}
	var order binary.AppendByteOrder = binary.LittleEndian
	if as.Name == UTF16BE || as.Name == UTF32BE {
		order = binary.BigEndian
	}
	switch as.Name {
	case UTF16LE, UTF16BE:
		for _, unit := range utf16.Encode([]rune(text)) {
			data = order.AppendUint16(data, unit)
		}
	case UTF32LE, UTF32BE:
		for _, r := range text {
			data = order.AppendUint32(data, uint32(r))
		}
	default:
		data = []byte(text)
	}
	return data
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		as := Encoding{
			Name: rapid.SampledFrom([]string{UTF8, UTF16LE, UTF16BE, UTF32LE, UTF32BE}).Draw(t, "name"),
			BOM:  rapid.Bool().Draw(t, "bom"),
		}
		text := rapid.StringMatching(`[\t\n\r -~][^\x00]*`).Draw(t, "text")
		got, found, err := Decode(encode(text, as))
		if err != nil || string(got) != text || found != as {
			t.Fatalf("got %q as %v (%v)", got, found, err)
		}
	})
}

func TestOtherInputIsReturnedItself(t *testing.T) {
	for _, text := range []string{"{", "caf\xe9", "\x00\x00\x00\x00", "\x01\x00\x02"} {
		data := []byte(text)
		got, found, err := Decode(data)
		if err != nil || !found.Plain() || len(got) != len(data) || &got[0] != &data[0] {
			t.Errorf("%q: got %q as %v (%v)", text, got, found, err)
		}
	}
	if got, _, err := Decode(nil); len(got) != 0 || err != nil {
		t.Errorf("nothing gave %q (%v)", got, err)
	}
}

func TestDamagedUTF16(t *testing.T) {
	if _, found, err := Decode([]byte("\xff\xfea\x00b")); err == nil || found.String() != "UTF-16LE with a byte order mark" {
		t.Errorf("a cut text gave %v (%v)", found, err)
	}
	if got, _, err := Decode([]byte("a\x00\x3d\xd8b\x00")); err != nil || string(got) != "a\uFFFDb" {
		t.Errorf("a lone surrogate gave %q (%v)", got, err)
	}
}
