package secrets

import (
	"strings"
	"testing"
)

func TestWhatRPrints(t *testing.T) {
	for _, text := range []string{
		"$user\n[1] \"ana\"\n\n$db$api.key\n[1] \"§\" \"§\"\n\n$n\n[1] \"x\"\n",
		" $ user    : chr \"ana\"\n $ password: chr [1:2] \"§\" \"§\"\n  ..$ pwd: chr \"§\"",
		"  n  password user\n1 1 §  é é\n2 2        NA   bo\nthe end",
		"  user  password \n  <chr> <chr>    \n1 ana   §\n",
		"       user    password \n      \"ana\" \"§\" \n",
		"         [,1]      [,2]     \nuser     ana       bo       \npassword § §\n",
		"                 a\nuser           ana\npassword §\n",
		"  n      city\n1 1 amsterdam\n  n  password\n1 1 §\n",
		"      abcdefgh ijklmn\n [9,] abcdefgh ijklmn\n[10,] abcdefgh ijklmn\n      a b c password \n [9,] x y z §\n[10,] x y z §\n",
		"   1,user  password,eu\n1  ana     §\n",
		`list(secret = 2 values: ["§", "§"], b = c("x"))`, `db.pass <- c("§")`,
		" the password is wrong\n so try it once again.\n",
	} {
		if got, want := RedactCut(strings.ReplaceAll(text, "§", "swordfish")), strings.ReplaceAll(text, "§", Redacted); got != want {
			t.Errorf("got:\n%s\nwant:\n%s", got, want)
		}
	}
}

func TestWhatRCodeShows(t *testing.T) {
	for code, want := range map[string][2]string{
		"api.key": {"", "api.key"}, "cfg$db.pass": {"", "db.pass"}, `cfg[["password"]]`: {"", "password"}, `Sys.getenv("X_TOKEN")`: {"", "X_TOKEN"},
		"cat(password)": {"password"}, "message(db.pass)": {"db.pass"}, "torch.cat(token)": {}, "sort.key": {},
	} {
		if printed, result := Shown(code); [2]string{printed, result} != want {
			t.Errorf("%s: got %q and %q, want %q", code, printed, result, want)
		}
	}
}
