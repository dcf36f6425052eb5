package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// The credentials here are made of letters that nothing else in a reply has in these pairs, so any piece of one shows.
const weakPassword = "QjZq" + "Qj"

func seededToken() string {
	r, token := rand.New(rand.NewPCG(5, 4)), "ghp_"
	for range 12 {
		token += []string{"Qj", "Zq"}[r.IntN(2)] + string(rune('0'+r.IntN(10)))
	}
	return token
}

func requireNoCredential(t *testing.T, where, text string) {
	t.Helper()
	for _, piece := range []string{"Qj", "Zq", "fingerprint"} {
		if i := strings.Index(text, piece); i >= 0 {
			t.Errorf("%s leaks: %s", where, text[max(0, i-200):min(len(text), i+100)])
			return
		}
	}
}

// hideCredentials sets _t to a token and _p to a password, in code that spells neither.
func hideCredentials(kernel *kerneltest.Kernel) {
	kernel.MustRun(fmt.Sprintf("_t, _p = bytes.fromhex('%x').decode(), bytes.fromhex('%x').decode()", seededToken(), weakPassword))
}

const hidingPlaces = `import os, dataclasses, pandas as _pd
api_key = password = _p
long_secret = _p * 3000
plain, as_bytes, url = _t, _t.encode(), f'postgres://ana:{_p}@db/x'
cfg = {'lr': 0.1, 'password': _p, 'db': {'secret': [_p]}, _t: 1}
flat = {'user': 'ana', 'password': _p}
pairs = [('user', 'ana'), ('password', _p)]
records = [{'user': 'ana', 'token': _p + '1'}] * 2
@dataclasses.dataclass
class Login:
    user: str
    password: str
login = Login('ana', _p)
class Own:
    def __repr__(self): return f'Own(api_key=\x1b[1m{_p!r})'
own = Own()
class Client:
    def __init__(self): self.host, self.api_key = "db", _p
client = Client()
users = _pd.DataFrame({'user': ['ana', 'bo'], 'password': _p, 'note': _t})
record = users.iloc[0]
options = _pd.DataFrame({'dev': flat, 'prod': flat})
def connect(host, password=_p, other=_t): pass
connect.__doc__ = 'Use ' + _t
os.environ['X_TOKEN'] = _p
environment = dict(X_TOKEN=os.environ['X_TOKEN'])
tokens, tokenizer, pad_token, max_tokens, token = ['a', 'b'], 'bert-base', '[PAD]', 512, 'the'
sha, run_id, no_password, db_password, hf_token = '3f9a1c7e5b2d8046a1e7c3b95d20f864', 'b7e1c2d4-93af-4c1e-8f27-5a6d0e9b3c18', True, None, ''`

func TestRedaction(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := startNotebook(t, sb, env, "a.ipynb")
		a := startAgent(t, sb, "--execute", "allow")
		a.call("list_variables", nil)
		hideCredentials(kernel)
		kernel.MustRun(hidingPlaces)
		redacted := func(tool string, arguments args, command ...string) reply {
			t.Helper()
			r := a.call(tool, arguments).has("[REDACTED]")
			requireNoCredential(t, fmt.Sprint(tool, arguments), r.text)
			if len(command) > 0 {
				data := runCommand(t, sb, 0, append(command, "--json")...).stdout.String()
				requireParts(t, data, "[REDACTED]")
				requireNoCredential(t, fmt.Sprint(command), data)
			}
			return r
		}

		redacted("list_variables", nil, "vars").has("api_key: str = '[REDACTED]' (length 6)", "url: str = 'postgres://ana:[REDACTED]@db/x'",
			"tokens: list = ['a', 'b']", "= 'bert-base'", "= '[PAD]'", "= 512", "token: str = 'the'", "= '3f9a1c7e5b2d8046a1e7c3b95d20f864'",
			"= 'b7e1c2d4-93af-4c1e-8f27-5a6d0e9b3c18'", "db_password: NoneType = None", "hf_token: str = ''")
		kernel.MustRun("api_key = _p[2:] + _p[:2]")
		redacted("list_variables", args{"changed": true}).is("1 variable(s) changed since your last listing:\n  modified api_key: str = '[REDACTED]' (length 6)")

		redacted("inspect_variable", args{"name": "password"}).has("Type: str", "length: 6")
		for _, name := range []string{
			"api_key", "long_secret", "plain", "as_bytes", "url", "cfg", `cfg["password"]`, "cfg['db']['secret'][0]", "pairs", "records", "login", "login.password",
			"own", "client", "users", "users['password']", "record", "connect", "os.environ", `environment["X_TOKEN"]`, "password[1:5]", "plain[6:]", "plain[-9:][2:]",
		} {
			redacted("inspect_variable", args{"name": name}, "inspect", name)
		}
		for _, name := range []string{"long_secret", "plain", "cfg", "flat", "records", "users", "users['password']", "record"} {
			redacted("inspect_variable", args{"name": name, "offset": 1, "limit": 9}, "inspect", name, "--offset", "1", "--limit", "9")
		}
		for _, name := range []string{"flat", "records", "users", "users['password']", "record", "options"} {
			redacted("inspect_variable", args{"name": name, "stats": true}, "inspect", name, "--stats")
		}
		redacted("inspect_variable", args{"name": "users"}).has("'ana'", "'bo'")
		redacted("inspect_variable", args{"name": "cfg['" + seededToken() + "x']"}).fails("NOT_FOUND")
		requireNoCredential(t, "os.environ", a.call("inspect_variable", args{"name": `os.environ["X_TOKEN"]`}).text)

		for _, code := range []string{
			"api_key", "print(api_key)", "print('it is', cfg['password'])", `os.environ["X_TOKEN"]`, "%env X_TOKEN", "print(plain)", "flat", "users", "users.password", "print(record)",
			"again = '" + seededToken() + "'", "raise ValueError(url)",
			"display({'image/svg+xml': f'<svg><text>{\"w \" * 30}{plain}</text><unfinished'}, raw=True)  # " + seededToken(),
			"def fail(password, other):\n    raise ValueError(other, '" + seededToken() + "')\nfail(_p, _t)",
		} {
			a.run(kernel, code)
			redacted("get_activity", args{"limit": 1})
		}
		redacted("get_stack", nil, "stack").has("password: str = '[REDACTED]'")
		for _, code := range []string{"api_key", "print(password)", "print(plain)", "raise ValueError(url)", "print('" + seededToken() + "')"} {
			redacted("execute_code", args{"code": code})
		}
		redacted("execute_code", args{"code": "cfg"}, "exec", "cfg")
		redacted("get_activity", args{"limit": 50}, "activity", "--limit", "50")
		redacted("get_images", nil).has("Its text: w w ")
		kernel.MustRun("os.mkdir(_t); os.chdir(_t)")
		redacted("get_environment", nil, "env")
		kernel.MustRun("os.chdir('..')")
		a.run(kernel, "for token in ['the', 'cat']: print(token)")
		a.call("get_activity", args{"limit": 1}).has("    the\n    cat").lacks("[REDACTED]")

		log, err := os.ReadFile(filepath.Join(sb.StateDir, "calls.jsonl"))
		must(t, err)
		requireParts(t, string(log), "cfg['[REDACTED]']")
		requireNoCredential(t, "the call log", string(log))

		t.Log("only the user's own file turns it off")
		kernel.Run("fail(_p, _t)")
		userFile := filepath.Join(sb.StateDir, "config.yaml")
		writeFile(t, filepath.Join(sb.Workspace, "kerneltap.yaml"), "security: {redact: false}\n")
		requireNoCredential(t, "a workspace file", runCommand(t, sb, 0, "vars").stdout.String())
		writeFile(t, userFile, "security: {redact: false}\n")
		for _, command := range [][]string{{"vars"}, {"inspect", "plain"}, {"stack"}, {"activity", "--limit", "50"}} {
			printed := runCommand(t, sb, 0, append(command, "--config", userFile)...).stdout.String()
			if !strings.Contains(printed, seededToken()) || strings.Contains(printed, "[REDACTED]") {
				t.Errorf("%v is still redacted:\n%s", command, printed)
			}
		}
	})
}

func TestRedactionAtEveryCut(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := startNotebook(t, sb, env, "a.ipynb")
		a := startAgent(t, sb)
		a.call("list_variables", nil)
		hideCredentials(kernel)
		kernel.MustRun(`_at = lambda n: ' ' * n + _t + ' ' * 400
globals().update({f'v{n}': _at(n) for n in range(50, 102)})
cells, keys, text = [_at(n) for n in range(250, 302)], {_at(n): 1 for n in range(15, 62)}, _at(20)
long = [_at(n) for n in range(9950, 10002)]`)
		check := func(tool string, arguments args) reply {
			t.Helper()
			r := a.call(tool, arguments)
			if r.isError {
				t.Fatal(r.text)
			}
			requireNoCredential(t, fmt.Sprint(tool, arguments), r.text)
			return r
		}
		check("list_variables", nil).has("v101: ", "[REDACTED]...")
		requireNoCredential(t, "vars", runCommand(t, sb, 0, "vars", "--json").stdout.String())
		requireNoCredential(t, "keys", runCommand(t, sb, 0, "inspect", "keys", "--json").stdout.String())
		check("inspect_variable", args{"name": "cells", "offset": 0, "limit": 26})
		check("inspect_variable", args{"name": "cells", "offset": 26}).has("[REDACTED]...")
		for n := range 52 {
			check("inspect_variable", args{"name": fmt.Sprintf("long[%d]", n)})
			check("inspect_variable", args{"name": "text", "offset": 15 + n, "limit": 3})
			check("inspect_variable", args{"name": "text", "offset": 15 + n})
		}

		// Output keeps 32 KiB at each end, and the kernel's own history, which a command recovers, 2,000 characters.
		for n := range len(seededToken()) + 1 {
			kernel.MustRun(fmt.Sprintf("print(' ' * (2000 - %d) + _t + ' ' * 99 + _t + ' ' * (1959 + %[1]d))", n))
			a.run(kernel, fmt.Sprintf("print(' ' * (32768 - %d) + _t + ' ' * 99 + _t + ' ' * (32727 + %[1]d))", n))
			id := check("get_activity", args{"limit": 1}).find(`(?m)^(\S+) In\[`)
			check("get_activity", args{"id": id, "offset": 28_000}).has(" characters cut ...]")
		}
		for offset := 0; offset < 82; offset += 7 {
			requireNoCredential(t, "recovered runs", runCommand(t, sb, 0, "activity", "--offset", fmt.Sprint(offset), "--limit", "7", "--json").stdout.String())
		}
	})
}
