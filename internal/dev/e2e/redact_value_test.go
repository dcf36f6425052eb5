package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestAHeldCredentialIsFoundByItsValue(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := startNotebook(t, sb, env, "a.ipynb")
		a := startAgent(t, sb, "--execute", "allow")
		a.call("list_variables", nil)
		hideCredentials(kernel)
		hidden := func(tool string, arguments args) reply {
			t.Helper()
			r := a.call(tool, arguments).has("[REDACTED]")
			requireNoCredential(t, tool, r.text)
			return r
		}
		a.run(kernel, "cfg = {'user': 'analyst', 'password': _p + '-1'}\nfor v in cfg.values(): print('using', v)")
		hidden("get_activity", args{"limit": 1}).has("using analyst")
		requireNoCredential(t, "a late command", runCommand(t, sb, 0, "activity", "--json").stdout.String())

		a.run(kernel, "import pandas\nline, padded = f'as {v} now', ' ' * 89 + v\nrows = pandas.DataFrame({'name': ['HOST', 'API_KEY'], 'value': ['db', _p]})\nraise ValueError(v)")
		hidden("list_variables", nil).has("'as [REDACTED] now'")
		hidden("get_stack", nil)
		hidden("inspect_variable", args{"name": "line", "offset": 5, "limit": 4})
		hidden("inspect_variable", args{"name": "rows"}).has("'db'", "'API_KEY'")
		hidden("inspect_variable", args{"name": "rows", "limit": 2}).has("'db'")
		hidden("inspect_variable", args{"name": "rows", "stats": true})
		hidden("execute_code", args{"code": "x = creds = _p + '-2'\ndel cfg\nprint(x, v)"})
		hidden("execute_code", args{"code": "v = 'Wm5' + 'k2!'\npasswords = [v]\nprint(v, end='')"}).lacks("Wm5k2!")

		log, err := os.ReadFile(filepath.Join(sb.StateDir, "calls.jsonl"))
		must(t, err)
		requireNoCredential(t, "the call log", string(log))
	})
}
