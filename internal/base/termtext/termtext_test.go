package termtext

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var cleanCases = []struct{ name, in, want string }{
	{"plain", "a\tb  \né\n", "a\tb  \né\n"},
	{"colours", "\x1b[1;38;5;196mred\x1b[0m\x1b[?25l", "red"},
	{"CRLF keeps trailing spaces", "a  \r\nb\r\n", "a  \nb\n"},
	{"return overwrites", "hello world\rHi", "Hillo world"},
	{"return counts characters", "███░\r##", "##█░"},
	{"last return keeps the line", "50%\r", "50%"},
	{"padding goes", "a long bar\rdone      \n", "done\n"},
	{"wiped bar", "\r 50%|##|\r        \rnext\n", "next\n"},
	{"keras", "1/2 [=>.]\b\b\b\b\b\b\b\b\b\b\b\r2/2 \x1b[32m━━\x1b[0m\n", "2/2 ━━\n"},
	{"backspace stops at the line's start", "a\nb\b\b\bc", "a\nc"},
	{"nested tqdm", "\router 0\n\rinner 0\x1b[A\n\rinner 9\x1b[A\router 1\n\n", "outer 1\ninner 9\n"},
	{"rich live", "a\nb\r\x1b[2K\x1b[1A\x1b[2Kc\nd", "c\nd"},
	{"erase to the end", "abcdef\rxy\x1b[K", "xy"},
	{"erase to the start", "éécd\x1b[2D\x1b[1K", "  cd"},
	{"erase below", "a\nb\nc\x1b[2F\x1b[Jz", "z"},
	{"down", "a\nb\nc\x1b[99A\x1b[Ex\x1b[By", "a\nx\ncy"},
	{"columns", "abc\x1b[2Gx\x1b[3Cy", "axc  y"},
	{"link", "\x1b]8;;http://a/é\x1b\\text\x1b]8;;\a", "text"},
	{"unended title", "\x1b]0;title\nnext", "\nnext"},
	{"character set", "\x1b(Ba\x1b=b", "ab"},
	{"stray escape", "a\x1b\nb\x1b[é\x1b", "a\nbé"},
	{"controls", "a\x00\a\x7f\u009b\fb", "ab"},
	{"bad UTF-8", "caf\xe9 \xed\xb3\xa9 \xe2\x96", "caf\uFFFD \uFFFD\uFFFD\uFFFD \uFFFD"},
}

func TestClean(t *testing.T) {
	for _, c := range cleanCases {
		if got := Clean(c.in); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
	long := strings.Repeat("é line\n", 50_000)
	if Clean("\x1b[0m"+long) != long {
		t.Error("Clean changed a long text")
	}
}

func TestLine(t *testing.T) {
	if got := Line(" éé\n\x1b[1mbb  cc ", 7); got != "éé b..." {
		t.Errorf("got %q", got)
	}
}

func TestCutIsCounted(t *testing.T) {
	for _, c := range []struct{ in, want string }{
		{strings.Repeat("z", 16), strings.Repeat("z", 16)},
		{strings.Repeat("z", 1000), "zzzzzzzz\n[... 984 characters cut ...]\nzzzzzzzz"},
		{strings.Repeat("é", 1000), "éééé\n[... 992 characters cut ...]\néééé"},
		{strings.Repeat("ab\n", 100), "ab\nab\n[... 288 characters in 96 lines cut ...]\nab\nab\n"},
	} {
		if got := Bounded(c.in, 8, 8); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAppendEqualsWritingInOne(t *testing.T) {
	for _, sizes := range [][]int{{1, 1}, {1, 500}, {500, 1}, {500, 500}, {12, 12, 12, 500, 3}} {
		joined, whole := New(40, 40), ""
		for i, n := range sizes {
			text := strings.Repeat(fmt.Sprintf("p%d\n", i), n)
			part := New(40, 40)
			part.WriteString(text)
			joined.Append(&part)
			whole += text
		}
		if got, want := joined.String(), Bounded(whole, 40, 40); got != want {
			t.Errorf("%v: got %q, want %q", sizes, got, want)
		}
	}
}

func checkText(t *testing.T, text string, step int) {
	t.Helper()
	chunked, small := New(1<<20, 1<<20), New(5, 5)
	for rest := text; rest != ""; rest = rest[min(step, len(rest)):] {
		chunk := rest[:min(step, len(rest))]
		chunked.WriteString(chunk)
		small.WriteString(chunk)
		if small.Size() > 15 {
			t.Fatalf("%q: holds %d bytes", text, small.Size())
		}
	}
	chunked.flushPartial()
	if got, want := chunked.String(), Bounded(text, 1<<20, 1<<20); got != want {
		t.Fatalf("%q: %q in chunks, %q whole", text, got, want)
	}
	control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	for _, out := range []string{chunked.String(), small.String()} {
		if !utf8.ValidString(out) || strings.ContainsFunc(out, control) {
			t.Fatalf("%q gave %q", text, out)
		}
	}
}

func TestAnyTextInAnyChunks(t *testing.T) {
	pieces := strings.Split("a|bc |é|█|😀|\n|\r|\b|\x1b|\x1b[|\x1b]|\a|1|2|;|A|B|C|D|F|G|J|K|m|\xe2|\x96|\x1b[A|\x1b[1K|  ", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text strings.Builder
		for range random.IntN(40) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkText(t, text.String(), 1+random.IntN(5))
	}
}

func FuzzBuffer(f *testing.F) {
	for _, c := range cleanCases {
		f.Add(c.in, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, step uint8) { checkText(t, text, int(step)+1) })
}

func BenchmarkLines(b *testing.B) {
	chunk, buffer := strings.Repeat("epoch 12 loss 0.1234\n", 1000), New(32<<10, 32<<10)
	b.SetBytes(int64(len(chunk)))
	for b.Loop() {
		buffer.WriteString(chunk)
	}
}
