package edit

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

// SetOutputs replaces a code cell's outputs, given as a JSON array in the terms of format 4, and
// its execution count, where 0 is none. The derived id of a cell that has a twin changes with its count.
func SetOutputs(notebookJSON []byte, cell string, count int, outputs []byte) ([]byte, error) {
	var decoded []map[string]any
	decoder := json.NewDecoder(bytes.NewReader(outputs))
	decoder.UseNumber()
	if !json.Valid(outputs) || decoder.Decode(&decoded) != nil {
		return nil, fault.New(fault.InvalidInput, "The outputs are not a JSON array of objects.")
	}
	f, err := open(notebookJSON)
	if err != nil {
		return nil, err
	}
	at, err := find(f.cells, cell)
	if err != nil {
		return nil, err
	}
	if f.cells[at].Type != ipynb.Code {
		return nil, fault.New(fault.Conflict, "Cell id=%s is not a code cell, so it cannot have outputs.", cell)
	}
	members, err := f.members(at)
	if err != nil {
		return nil, err
	}
	list := make([]any, len(decoded))
	for i, output := range decoded {
		if list[i] = output; !f.style.stringSource {
			splitTexts(output)
		}
	}
	number := "null"
	if count > 0 {
		number = strconv.Itoa(count)
	}
	f.style.set(members, ipynb.Code, "execution_count", number)
	f.style.set(members, ipynb.Code, "outputs", f.style.encode(list, 1))
	f.list.items[at].value = members.bytes()
	edited, _, err := f.finish()
	return edited, err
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

// New returns a notebook without cells, as Jupyter would save it.
func New(kernelName, displayName, language string) []byte {
	jupyter := style{margin: "\n", unit: " ", colon: ": ", comma: ","}
	kernel := map[string]any{"name": kernelName, "display_name": displayName, "language": language}
	return []byte(jupyter.encode(map[string]any{"cells": []any{}, "metadata": map[string]any{"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}, 0) + "\n")
}
