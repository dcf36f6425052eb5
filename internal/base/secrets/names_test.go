package secrets

import (
	"strings"
	"testing"
)

func TestABarePwIsAPasswordOnlyAsAString(t *testing.T) {
	for _, name := range []string{"pw", "PW", "pw2"} {
		if got := RedactValue(name, "'"+weak+"'"); got != "'"+Redacted+"'" {
			t.Errorf("%s became %s", name, got)
		}
	}
	for _, form := range []string{`pw = "§"`, `f(pw='§')`, `{"pw": "§"}`, `{'pw': '§'}`, `pw <- "§"`, `pw: str = "§"`} {
		text := strings.ReplaceAll(form, "§", weak)
		if got := Redact(text); got != strings.ReplaceAll(form, "§", Redacted) || len(Find(text)) > 0 {
			t.Errorf("%s: redacted as %s, and reported as %v", form, got, Find(text))
		}
	}
	// It is also a petal's width, and a pulse's.
	for _, text := range []string{"pw = 1.199333", "pw: 1.199333", "pw=1.5e-06", `pw = iris["petal_width"]`, `pw = df.pw2`, `mean_pw = "a b"`, `upw = "a b"`} {
		if got := Redact(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
	if got := RedactValue("pw", "array([0.2, 1.199333])"); got != "array([0.2, 1.199333])" {
		t.Errorf("numbers became %s", got)
	}
}
