package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// showSquares displays images whose widths are 1 to count.
func showSquares(count int) string {
	return fmt.Sprintf("import PIL.Image as _pil\nfor _n in range(1, %d): display(_pil.new('RGB', (_n, _n)))", count+1)
}

func (r reply) hasWidths(want ...int) reply {
	r.t.Helper()
	var got []int
	for _, picture := range r.pictures {
		got = append(got, picture.Bounds().Dx())
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("widths = %v, want %v, with:\n%s", got, want, r.text)
	}
	return r
}

func TestImages(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := startNotebook(t, sb, env, "a.ipynb")
		kernel.MustRun(showSquares(1))
		a := startAgent(t, sb)
		a.call("get_images", nil).has("Captured 0 image(s).", "Plots shown before kerneltap attached").hasWidths()
		requireUntouched(t, kernel)

		t.Log("draining")
		a.run(kernel, showSquares(25))
		newest := a.call("get_images", nil).hasWidths(22, 23, 24, 25).
			has("Captured 4 image(s):", "png 25x25", "In[3]: import PIL.Image as _pil", "Still pending", "5 older images dropped")
		a.call("get_images", args{"limit": 2}).hasWidths(20, 21)
		a.call("get_images", args{"limit": 20}).hasWidths(6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19)
		a.call("get_images", nil).hasWidths().has("Captured 0 image(s) that you have not had.")
		a.call("get_images", args{"ids": []string{newest.find(`(i\w+) png 23x23`)}}).hasWidths(23)
		a.call("get_images", args{"ids": []string{"i0"}}).fails("NOT_FOUND")

		t.Log("an update is new again")
		a.run(kernel, "handle = display(_pil.new('RGB', (30, 30)), display_id=True)")
		id := a.call("get_images", nil).hasWidths(30).find(`(i\w+) png`)
		a.run(kernel, "handle.update(_pil.new('RGB', (31, 31)))")
		a.call("get_images", nil).hasWidths(31).has(id + " png")

		a.run(kernel, "display(_pil.new('RGB', (1, 5000)))")
		a.call("get_images", nil).has("scaled to 1x1568")

		t.Log("what cannot be sent as it is")
		a.run(kernel, `display(_pil.new('RGB', (9000, 300)))
display({'image/svg+xml': '<svg xmlns="http://www.w3.org/2000/svg"><circle r="9"'}, raw=True)
display({'image/png': 'not base64!'}, raw=True)`)
		r := a.call("get_images", nil).hasWidths(1568).has("9000x300", "scaled to 1568x")
		if notes := strings.Count(r.text, "not shown: "); notes != 2 {
			t.Errorf("%d notes in:\n%s", notes, r.text)
		}
	})
}

func TestActivity(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := startNotebook(t, sb, env, "a.ipynb")
		kernel.MustRun("6 * 7")
		cell := kernel.Hold("step = 1", "print('done')")

		t.Log("a late attach, in mid-cell")
		a := startAgent(t, sb)
		a.call("get_activity", nil).has("2 of 2 run(s)", "In[1] by person, ok, recovered\n  code: 6 * 7\n  result: 42", "In[2] by person, running", "their plots are missing")
		cell.Release()
		a.until("In[2] by person, ok", "get_activity", nil).has("2 of 2 run(s)", "step = 1", "output: done")

		a.run(kernel, "print('\\x1b[31mred\\x1b[0m'); {}['key']")
		failed := a.call("get_activity", args{"limit": 1}).has("(2 earlier: pass offset=1)", "output: red", "error: KeyError: 'key'", "traceback:")
		failedID := failed.find(`(r\w+) In\[3\]`)

		t.Log("long output is cut, and can be paged")
		a.run(kernel, "print('z' * 10**7)")
		a.run(kernel, "for n in range(5000): print('line', n)")
		recent := a.call("get_activity", args{"since": failedID}).has("2 of 2 run(s)", "line 0\n", "line 4999", "characters cut: pass id=").lacks("KeyError")
		a.call("get_activity", args{"since": failedID, "limit": 1}).has("In[4]", "and 1 more: pass since="+recent.find(`(r\w+) In\[4\]`))
		lines := 0
		for offset := 0; ; {
			page := a.call("get_activity", args{"id": recent.find(`(r\w+) In\[5\]`), "offset": offset})
			lines += strings.Count(page.text, "line ")
			if !strings.Contains(page.text, "more characters") {
				break
			}
			offset, _ = strconv.Atoi(page.find(`offset=(\d+)`))
		}
		if lines != 5000 {
			t.Errorf("paging gave %d lines", lines)
		}
		a.call("get_activity", args{"id": "In[3]"}).has(failedID + " In[3]")
		a.call("get_activity", args{"id": failedID, "offset": 99999}).has("Nothing from offset=99999")
		a.call("get_activity", args{"id": "r0"}).fails("NOT_FOUND")

		t.Log("news is counted once")
		kernel.MustRun(showSquares(2))
		kerneltest.Eventually(t, "the news", func() bool {
			return strings.Contains(string(a.request("resources/read", args{"uri": "kerneltap://targets"})), `\"idle\",\"newRuns\":1,\"newImages\":2`)
		})
		a.call("list_variables", nil).has("(python, idle, 1 new run, 2 new images)")
		a.call("list_variables", nil).has("(python, idle)")
	})
}
