package shell

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestCommands(t *testing.T) {
	for text, want := range map[string]string{
		`a "b c" 'd"e' f\ g ""`:                 `1 a|b c|d"e|f g|`,
		"a && b || c; d | e &\n(f; g)":          "1 a, 1 b, 1 c, 1 d, 1 e, 2 f, 2 g",
		"a \\\n b\nc 'x\ny'\nd":                 "1 a|b, 3 c|x\ny, 5 d",
		"a b#c # d; e\nf":                       "1 a|b#c, 2 f",
		"a>b 2>&1 <c &>>d":                      "1 a|>|b|2>&|1|<|c|&>>|d",
		"cat <<'E' >f\npip install x\nE\nb":     "1 cat|<<|E|>|f, 4 b",
		"cat <<-E\n\tx\n\tE\nb":                 "1 cat|<<-|E, 4 b",
		"a $((1<<2))\n((b<<1))\nc":              "1 a|$((1<<2)), 3 c",
		`{sys.executable} {f("a b", 1)}/x $v`:   `1 {sys.executable}|{f("a b", 1)}/x|$v`,
		"a \"$(b \"c d\")\" `e`":                "1 b|c d, 1 e, 1 a|$(b \"c d\")|`e`",
		"if ! a; then { b; }; fi; echo if done": "1 a, 1 b, 1 echo|if|done",
		`copy C:\data\a.csv .`:                  `1 copy|C:\data\a.csv|.`,
		`echo "open`:                            "1 echo|open",
	} {
		commands, _ := Commands(text, 1)
		var got []string
		for _, command := range commands {
			got = append(got, fmt.Sprint(command.Line, " ", strings.Join(command.Words, "|")))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestTextAndComments(t *testing.T) {
	commands, comments := Commands("a\n  b 'c'  # why", 7)
	if commands[1].Text != "b 'c'" || len(comments) != 1 || comments[0].Text != " why" || comments[0].Line != 8 {
		t.Errorf("got %+v and %+v", commands, comments)
	}
}

func TestQuotedWordsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const alphabet = "ab \n\t'\"\\$`;&|()<>#"
	for range 2000 {
		words, text := []string{"run"}, "run"
		for range random.IntN(5) {
			word := make([]byte, random.IntN(8))
			for i := range word {
				word[i] = alphabet[random.IntN(len(alphabet))]
			}
			words = append(words, string(word))
			text += " '" + strings.ReplaceAll(string(word), "'", `'\''`) + "'"
		}
		if commands, _ := Commands(text, 1); len(commands) != 1 || !slices.Equal(commands[0].Words, words) {
			t.Fatalf("%q gives %+v, want %q", text, commands, words)
		}
	}
}

var shapes = []string{"a 'b' && c > d\n", "$(", "{a", "`\"", "<<a ", "((", "\\\n"}

func FuzzCommands(f *testing.F) {
	for _, shape := range shapes {
		f.Add(strings.Repeat(shape, 12))
	}
	f.Fuzz(func(t *testing.T, text string) {
		commands, _ := Commands(text, 1)
		for _, command := range commands {
			if len(command.Words) == 0 || command.Line < 1 || command.Line > strings.Count(text, "\n")+1 {
				t.Fatalf("%q gives %+v", text, command)
			}
		}
	})
}

// Time is linear if a shape's MB/s is about the same at both sizes.
func BenchmarkCommands(b *testing.B) {
	for i, shape := range shapes {
		for _, size := range []int{1 << 16, 1 << 20} {
			text := strings.Repeat(shape, size/len(shape))
			b.Run(fmt.Sprintf("shape%d/%d", i, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Commands(text, 1)
				}
			})
		}
	}
}
