package secrets

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// generated returns a key's body in letters and digits that no form below uses, so that one is a leak.
func generated(r *rand.Rand, length int) string {
	body := make([]byte, length)
	for i := range body {
		alphabet := []string{"QZ", "46", "qj"}[i%3]
		body[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(body)
}

func credentials() []string {
	r := rand.New(rand.NewPCG(1, 2))
	body := func(length int) string { return generated(r, length) }
	return []string{
		"ghp_" + body(36), "sk-" + body(48), "sk-ant-" + body(90), "AIza" + body(35), "AKIA" + strings.ToUpper(body(16)), "hf_" + body(34),
		"eyJ" + body(20) + ".eyJ" + body(300) + "." + body(43), "postgres://ana:" + body(9) + "@db/x", "Authorization: Bearer " + body(30),
		`{"password": "` + body(5) + " " + body(5) + `"}`, "api_key='" + body(32) + "'", "?sv=2020&sig=" + body(40),
		"-----BEGIN PRIVATE" + " KEY-----" + strings.Repeat("\n"+body(64), 6) + "\n-----END PRIVATE" + " KEY-----",
	}
}

func leaks(text string) bool { return strings.ContainsAny(text, "QZqj") }

func TestEveryCutOfACredential(t *testing.T) {
	for _, credential := range credentials() {
		for at := range len(credential) + 1 {
			head, tail := credential[:at], credential[at:]
			if got := RedactCut("see " + head + "..."); leaks(got) {
				t.Fatalf("a preview: %s", got)
			}
			if got := RedactWithin("see ", head, tail+" now") + RedactWithin("see "+head, tail, " now"); leaks(got) {
				t.Fatalf("two pages, split at %d: %s", at, got)
			}
			for _, filler := range []string{"w ", "w\n"} {
				pad := strings.Repeat(filler, 500)
				text := pad + credential + " " + pad + credential + " " + pad
				if got := RedactOutput(termtext.Bounded(text, len(pad)+at, len(tail)+1+len(pad))); leaks(got) {
					t.Fatalf("output cut at %d: %s", at, strings.ReplaceAll(got, filler, ""))
				}
				if got := RedactOutput(pad + head + "\n[9 characters cut]\n" + tail + " " + pad); leaks(got) {
					t.Fatalf("history cut at %d: %s", at, strings.ReplaceAll(got, filler, ""))
				}
			}
		}
	}
}

func TestCutsOfOrdinaryText(t *testing.T) {
	for _, text := range []string{"'" + hex + "...", "tokens: ['the', 'ca...", "Loading the token...", "task-12...", "x[..., 0]", "token = 'the'", "{'token': 'cat'}",
		"a\n[... 90 characters in 9 lines cut ...]\nb\nc\n", "epoch  tokens\n1      many\n"} {
		if got := RedactOutput(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	got := RedactOutput("a\n[... 90 characters cut ...]\n" + strings.Repeat("é ", 200))
	if got != "a\n[... 175 characters cut ...]\n "+strings.Repeat("é ", 157) {
		t.Errorf("the count must include the margin: %q", got)
	}
}

func TestRedactValue(t *testing.T) {
	for _, c := range [][3]string{
		{"password", "'a b'", "'§'"}, {"password", `"it's"`, `"§"`}, {"api_key", "b'x\\'y'", "b'§'"}, {"token", "'abc...", "'§..."},
		{"credentials", "{'user': 'ana', 'n': 3}", "{'user': '§', 'n': 3}"}, {"secret", "Box(" + random + ")", "Box(§)"},
		{"MAPS_KEY", "'" + hex + "'", "'§'"}, {"token", "'" + weak + "'", "'§'"}, {"hf_token", "'the'", "'§'"}, {"token", "'secret'", "'§'"},
		{"cfg", "{'secret': ['a', 'b'], 'c': ['d']}", "{'secret': ['§', '§'], 'c': ['d']}"}, {"x", "[('pwd', 'a'), ('b', 'c')]", "[('pwd', '§'), ('b', 'c')]"},
		{"x", "f(token='letmein')", "f(token='§')"},
		{"password", "''"}, {"password", "None"}, {"token", "50256"}, {"token", "'the'"}, {"token", "'##ing'"}, {"token", "'[CLS]'"},
		{"key", "'" + hex + "'"}, {"pwd", "'/home/ana'"}, {"credentials", "'creds.json'"}, {"secret", "<Box object at 0x7f3a9c1e5b20>"},
	} {
		want := strings.ReplaceAll(c[2], "§", Redacted)
		if want == "" {
			want = c[1]
		}
		if got := RedactValue(c[0], c[1]); got != want {
			t.Errorf("%s = %s became %s, want %s", c[0], c[1], got, want)
		}
	}
}

func TestPrintedTables(t *testing.T) {
	for _, table := range []string{
		"  user   password  n\n0  ana  §  1\n1   bo       None  2\n",
		"user              ana\npassword    §\ndtype: object",
		"│ user ┆ password  │\n│ ---  ┆ ---       │\n│ str  ┆ str       │\n╞══════╪═══════════╡\n│ ana  ┆ § │\n",
	} {
		if got, want := RedactCut(strings.ReplaceAll(table, "§", "swordfish")), strings.ReplaceAll(table, "§", Redacted); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

func TestShown(t *testing.T) {
	for code, want := range map[string][2]string{
		"api_key": {"", "api_key"}, "x = 1\ncfg['password']  # see": {"", "password"}, `os.getenv("X_TOKEN")`: {"", "X_TOKEN"},
		"%env X_TOKEN": {"", "X_TOKEN"}, "print(api_key)": {"api_key"}, `print(f"is {cfg.password}")`: {"password"}, "!echo $X_TOKEN": {"X_TOKEN"},
		`print("no password")`: {}, "print(tokens)": {}, "print(f(api_key=api_key))": {}, "login(password)": {}, "x = api_key": {},
	} {
		if printed, result := Shown(code); [2]string{printed, result} != want {
			t.Errorf("%s: got %q and %q, want %q", code, printed, result, want)
		}
	}
}

func FuzzRedactOutput(f *testing.F) {
	f.Add("token", "a  password\n0  'x y'  z\ntoken='ab...\n[... 3 characters cut ...]\nghp_a... -----END PRIVATE KEY")
	f.Fuzz(func(t *testing.T, name, text string) {
		if strings.Count(RedactOutput(text), "\n") != strings.Count(text, "\n") {
			t.Error("lines changed")
		}
		if strings.Count(RedactValue(name, text)+RedactPrinted(name, name, text), "\n") != 2*strings.Count(text, "\n") {
			t.Error("lines of a value changed")
		}
	})
}
