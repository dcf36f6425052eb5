package edit

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/notebook"
)

var fragments = []string{
	"x", "y = 1", "\n", "\n", "\r\n", "\r", " ", `"`, `\`, `\n`, "é", "😀", "\u2028", "<", "\x00", "[REDACTED]", "password", " = ",
	"\n" + assignment + "\n", "\nlogin('" + password + "')\n", "\n" + privateKey + "\n",
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func randomText(random *rand.Rand, from []string) (text string) {
	for range random.IntN(5) {
		text += pick(random, from...)
	}
	return text
}

// randomRequest is what an agent could send: it has seen only redacted text.
func randomRequest(random *rand.Rand, cells []Cell) Request {
	text := randomText(random, fragments[:len(fragments)-3])
	if len(cells) == 0 {
		return add("", text)
	}
	at := random.IntN(len(cells))
	id, after, shown := cells[at].ID, pick(random, Top, pick(random, cells...).ID), Redacted(cells, nil)[at]
	start := random.IntN(len(shown) + 1)
	part := swap(id, shown[start:start+random.IntN(len(shown)-start+1)], text)
	request := pick(random, add(after, text), add("", text), whole(id, text), part, part, part, remove(id), Request{Op: Move, Cell: id, After: after})
	request.Type = pick(random, "", "", "", "code", "markdown", "raw")
	return request
}

func shownBy(t failer, data []byte) (ids, sources []string, outputs string) {
	book, err := notebook.Parse(data)
	must(t, err)
	sources = []string{}
	for i := range book.Len() {
		cell := book.Cell(i + 1)
		ids, sources = append(ids, cell.ID), append(sources, cell.Source)
		for _, output := range cell.Outputs {
			outputs += output.Text
		}
	}
	return ids, sources, outputs
}

// checkBatch holds a batch to what Resolve foretold, and returns nil if it was refused.
func checkBatch(t *testing.T, data []byte, random *rand.Rand) (result []byte, applyErr error) {
	cells := cellsOf(t, data)
	var requests []Request
	for range 1 + random.IntN(3) {
		requests = append(requests, randomRequest(random, cells))
	}
	steps, after, err := Resolve(cells, requests, allShown, nil)
	if err != nil {
		return nil, nil
	}
	result, ids, err := Apply(data, steps)
	if err != nil {
		return nil, err
	}
	got := cellsOf(t, result)
	equal(t, len(got), len(after))
	for i, want := range after {
		equal(t, []string{got[i].ID, got[i].Type, got[i].Source}, []string{cmp.Or(ids[want.ID], want.ID), want.Type, want.Source})
	}
	equal(t, len(slices.Compact(slices.Sorted(slices.Values(idsOf(t, result))))), len(got))
	equal(t, json.Valid(result) || !json.Valid(data), true)

	before, err := open(data)
	must(t, err)
	for i, cell := range cells {
		if !slices.ContainsFunc(steps, func(s Step) bool { return s.Cell == cell.ID && s.Op != Move }) {
			equal(t, strings.Contains(string(result), string(before.list.items[i].value)), true)
		}
	}
	return result, nil
}

func TestRandomBatches(t *testing.T) {
	applied := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var sources []string
		for range random.IntN(5) {
			sources = append(sources, randomText(random, fragments)+pick(random, "", "", " => "+password, " => "+assignment))
		}
		data := notebookOf(pick(random, 4, 5), sources...)
		leaks := func() bool {
			ids, sources, outputs := shownBy(t, data)
			equal(t, ids, idsOf(t, data))
			equal(t, Redacted(cellsOf(t, data), nil), sources)
			all := strings.Join(sources, "\n") + outputs
			return strings.Contains(all, password) || strings.Contains(all, "MIIEvQ")
		}
		leaked := leaks()
		for range 5 {
			result, err := checkBatch(t, data, random)
			must(t, err)
			if result != nil {
				if data, applied = result, applied+1; leaks() && !leaked {
					t.Fatalf("seed %d reveals a credential:\n%s", seed, data)
				}
			}
		}
	}
	if applied < 500 {
		t.Errorf("only %d batches were applied", applied)
	}
}

func FuzzApply(f *testing.F) {
	f.Add([]byte(jupyterFile(jupyterCell, insertedCell)), uint64(1))
	f.Add(notebookOf(4, assignment, "a\rb\r\n", "", ""), uint64(2))
	f.Add([]byte(`{"cells":[1,{},{"cell_type":"Code","source":null},{"cell_type":"raw","source":["a\r","\n",""]}]}`), uint64(3))
	f.Fuzz(func(t *testing.T, data []byte, seed uint64) {
		if _, err := Cells(data); err != nil {
			return
		}
		if same, _, err := Apply(data, nil); err == nil {
			equal(t, string(same), string(data))
		}
		_, err := checkBatch(t, data, rand.New(rand.NewPCG(seed, 0)))
		if err != nil && (fault.Of(err, "").Code == "" || strings.Contains(err.Error(), "intended cells")) {
			t.Fatal(err)
		}
	})
}
