package secrets

import (
	"strings"
	"testing"
)

const (
	random = "q7Rk2mVx9LpT4bNc" + "8WdY1sHf6JgZ3aUe5oKi"
	hex    = "3f9a1c7e5b2d8046" + "a1e7c3b95d20f864"
	weak   = "hunter" + "22"
)

func TestFindAndRedact(t *testing.T) {
	for value, forms := range map[string][]string{
		random: {"ghp_§", "hf_§", "sk-ant-§", `api_key = "§"`, `api_key: str = '§'`, `os.environ["X_TOKEN"] = "§"`, "%env API_KEY=§",
			"http://localhost:8888/?token=§", "Authorization: Bearer §", "a;AccountKey=§;b", "?sv=2020&sig=§", "!wandb login §",
			"-----BEGIN RSA PRIVATE" + " KEY-----\n§\n§\n-----END", "eyJhbGciOiJIUzI1NiJ9.eyJhIjoxfQ.§", `{\"token\": \"§\"}`},
		hex:  {`{"username":"a","key":"§"}`, "dapi§"},
		weak: {`"password": "§"`, "export PGPASSWORD=§", "x --password=§", "pwd <- '§'", "postgres://u:§@h/d", "Uid=a;Pwd=§;", `auth=("u", "§")`},
	} {
		for _, form := range forms {
			text := strings.ReplaceAll(form, "§", value)
			if redacted := Redact(text); len(Find(text)) != 1 || strings.Contains(redacted, value) || Redact(redacted) != redacted {
				t.Errorf("%s: found %v, redacted as %q", form, Find(text), redacted)
			}
		}
	}
}

func TestLeftAlone(t *testing.T) {
	for _, text := range []string{`api_key = "YOUR_API_KEY"`, `token = os.environ["TOKEN"]`, "f(password=password)", `input("Password: ") + "x"`,
		`pad_token = "[PAD]"`, "max_tokens=100", `tokenizer = "bert-base"`, "export TOKEN=$TOKEN", `key = "` + hex + `"`, "sha " + hex,
		`f"postgres://{u}:{p}@h"`, "PWD=/home/a", "http://h:80/a@b"} {
		if len(Find(text)) != 0 || Redact(text) != text {
			t.Errorf("%s: found %v, redacted as %q", text, Find(text), Redact(text))
		}
	}
}

func TestSensitiveName(t *testing.T) {
	for name, want := range map[string]bool{"token": true, "OPENAI_API_KEY": true, "dbPassword": true, "client_secret": true,
		"tokens": false, "tokenizer": false, "pad_token": false, "max_tokens": false, "key": false, "": false} {
		if SensitiveName(name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("a\ntoken = 'ghp_" + random + "'\n://u:p@h curl -u a:b Authorization: Basic x -----BEGIN PRIVATE" + " KEY-----\n" + random)
	f.Add(`x.set("a.key", r"b") --password c auth=("a", "b") ?sig=1 mysql -u -p`)
	f.Fuzz(func(t *testing.T, text string) {
		redacted, end := Redact(text), 0
		if strings.Count(redacted, "\n") != strings.Count(text, "\n") {
			t.Fatal("lines changed")
		}
		for _, m := range Find(text) {
			if m.Start < end || m.End <= m.Start || m.End > len(text) || !strings.Contains(redacted, Redacted) {
				t.Fatalf("bad match %v", m)
			}
			end = m.End
		}
	})
}

func BenchmarkFind(b *testing.B) {
	for name, unit := range map[string]string{"table": "<td>0.25</td> the next row\n", "names": "token=", "prefixes": "sk-"} {
		for size, n := range map[string]int{"small": 1e4, "large": 1e5} {
			text := strings.Repeat(unit, n)
			b.Run(name+"/"+size, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Find(text)
				}
			})
		}
	}
}
