package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

// Run is what running a code cell gave.
type Run struct {
	Cell    string
	Count   int    // 0 is none
	Outputs []byte // a JSON array, in the terms of format 4
}

// SetOutputs is SetRuns for one cell.
func SetOutputs(notebookJSON []byte, cell string, count int, outputs []byte) ([]byte, error) {
	edited, _, err := SetRuns(notebookJSON, []Run{{cell, count, outputs}})
	return edited, err
}

// SetRuns replaces code cells' outputs and execution counts. It returns all ids in order,
// since the derived id of a cell that has a twin changes with its count.
func SetRuns(notebookJSON []byte, runs []Run) (edited []byte, ids []string, err error) {
	f, err := open(notebookJSON)
	if err != nil {
		return nil, nil, err
	}
	for _, run := range runs {
		if err := f.setRun(run); err != nil {
			return nil, nil, err
		}
	}
	edited, cells, err := f.finish()
	for _, cell := range cells {
		ids = append(ids, cell.ID)
	}
	return edited, ids, err
}

func (f *file) setRun(run Run) error {
	var decoded []map[string]any
	if decodeExactly(run.Outputs, &decoded) != nil {
		return fault.New(fault.InvalidInput, "The outputs are not a JSON array of objects.")
	}
	at, err := find(f.cells, run.Cell)
	if err != nil {
		return err
	}
	if f.cells[at].Type != ipynb.Code {
		return fault.New(fault.Conflict, "Cell id=%s is not a code cell, so it cannot have outputs.", run.Cell)
	}
	members, err := f.members(at)
	if err != nil {
		return err
	}
	list := make([]any, len(decoded))
	for i, output := range decoded {
		if list[i] = output; !f.style.stringSource {
			splitTexts(output)
		}
	}
	number := "null"
	if run.Count > 0 {
		number = strconv.Itoa(run.Count)
	}
	f.style.set(members, ipynb.Code, "execution_count", number)
	f.style.set(members, ipynb.Code, "outputs", f.style.encode(list, 1))
	f.list.items[at].value = members.bytes()
	return nil
}

// decodeExactly keeps numbers as they are written.
func decodeExactly(data []byte, into any) error {
	if !json.Valid(data) {
		return errors.New("it is not JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// splitTexts makes lists of lines of the texts that nbformat does, so that Jupyter's next save changes nothing.
func splitTexts(output map[string]any) {
	splitText(output, "text")
	data, _ := output["data"].(map[string]any)
	for mime := range data {
		if strings.HasPrefix(mime, "text/") || mime == "image/svg+xml" || mime == "application/javascript" {
			splitText(data, mime)
		}
	}
}

func splitText(object map[string]any, key string) {
	if text, ok := object[key].(string); ok {
		var lines []any
		for line := range strings.Lines(text) {
			lines = append(lines, line)
		}
		object[key] = lines
	}
}
