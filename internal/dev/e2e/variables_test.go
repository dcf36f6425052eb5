package e2e

import (
	"strconv"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestVariables(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := startNotebook(t, sb, env, "a.ipynb")
		a, other := startAgent(t, sb), startAgent(t, sb)
		a.call("list_variables", nil).is("No user-defined variables in the kernel.")

		kernel.MustRun(`import pandas as _pd
df = _pd.DataFrame({'id': range(1000), 'price': 2.5, 'city': 'Oslo'})
name, x = 'hello', 42`)
		a.call("list_variables", nil).is("3 variable(s):\n  df: DataFrame = 1000 rows x 3 columns: id, price, city\n  name: str = 'hello'\n  x: int = 42")
		a.call("list_variables", args{"filter": "AM"}).is("1 variable(s):\n  name: str = 'hello'")
		a.call("list_variables", args{"filter": "q*"}).is(`No variable matches "q*".`)

		t.Log("changed")
		a.call("list_variables", args{"changed": true}).is("No variable has changed since your last listing. Large values are only sampled.")
		kernel.MustRun("d = {'a': 1, 'b': 2}; x += 1; del name")
		a.call("list_variables", args{"changed": true, "filter": "x"}).is("1 variable(s) changed since your last listing:\n  modified x: int = 43 (was 42)")
		a.call("list_variables", args{"changed": true}).is("2 variable(s) changed since your last listing:\n  added d: dict = {'a': 1, 'b': 2}\n  removed name (was str = 'hello')")
		other.call("list_variables", args{"changed": true}).has("your first listing", "added d:", "added df:", "added x:")

		t.Log("one value")
		a.call("inspect_variable", args{"name": "d"}).is("Name: d\nType: dict\nValue: {'a': 1, 'b': 2}\nDetails:\n  length: 2")
		a.call("inspect_variable", args{"name": "df"}).has("1000 rows x 3 columns\n | id | price | city\n0 | 0 | 2.5 | 'Oslo'", "dtypes: [int64, float64, ").lacks("Attributes")
		a.call("inspect_variable", args{"name": "df", "offset": 997, "limit": 2, "columns": []string{"city"}}).has("997 | 'Oslo'\n  998 | 'Oslo'\n... and 1 more: pass offset=999.")
		a.call("inspect_variable", args{"name": "df", "offset": 5000}).has("Offset 5000 is past the end").lacks("Rows:")
		a.call("inspect_variable", args{"name": "df", "stats": true}).has("Stats:", "499.5", "Oslo")
		a.call("inspect_variable", args{"name": "dff"}).fails("NOT_FOUND").has("Variable 'dff' not found in kernel namespace", "df")
		a.call("inspect_variable", args{"name": "d.clear()"}).fails("INVALID_INPUT")

		t.Log("a namespace of many pages")
		kernel.MustRun("globals().update({f'v{n:04}': 'é' * 200 for n in range(2500)})")
		listed := 0
		for offset := 0; ; {
			page := a.call("list_variables", args{"filter": "v*", "offset": offset}).has("2500 variable(s):")
			listed += strings.Count(page.text, ": str = ")
			if !strings.Contains(page.text, "more: pass") {
				break
			}
			offset, _ = strconv.Atoi(page.find(`offset=(\d+)`))
		}
		if listed != 2500 {
			t.Errorf("paging gave %d variables", listed)
		}
		kernel.MustRun("v2400 = 0")
		a.call("list_variables", args{"changed": true}).is("1 variable(s) changed since your last listing:\n  modified v2400: int = 0 (was str = '" + strings.Repeat("é", 96) + "...)")
	})
}

func TestStackAndEnvironment(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := startNotebook(t, sb, env, "a.ipynb")
		a := startAgent(t, sb)
		a.call("get_stack", nil).is("No cell is running, and the kernel holds no error.")

		kernel.Run("def share(total, parts):\n    return total / parts\nshare(10, 0)")
		a.call("get_stack", nil).has("Last error: ZeroDivisionError", "#1 In[1] line 2, in share: return total / parts", "Locals of #1:", "parts: int = 0")
		a.call("inspect_variable", args{"name": "total", "frame": 1}).has("Value: 10")

		cell := kernel.Start("def ask(prompt):\n    return input(prompt)\nask('name? ')")
		cell.WaitInputRequest()
		a.call("get_stack", nil).has("(python, busy", "A cell is running", "#1 In[2] line 2, in ask", "prompt: str = 'name? '")
		cell.Input("Ada")
		if got := cell.Wait(); got.Value != "'Ada'" {
			t.Errorf("input() gave %+v", got)
		}

		kernel.Run("def again(depth): again(depth + 1)\nagain(0)")
		if r := a.call("get_stack", nil).has("RecursionError", "frames left out"); strings.Count(r.text, "Locals of") != 1 {
			t.Errorf("a recursion's locals are repeated:\n%s", r.text)
		}

		a.call("get_environment", nil).has("Language: python 3.", "Directory: "+sb.Workspace, "Memory: ", "ipykernel ").lacks("pandas")
		a.call("get_environment", args{"filter": "PANDAS"}).has(`matching "PANDAS": pandas `)
	})
}
