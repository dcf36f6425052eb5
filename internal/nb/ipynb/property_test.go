package ipynb

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"
)

// randomNotebook returns a file, laid out in one of the ways that editors use, and its cells' sources.
func randomNotebook(t *testing.T, random *rand.Rand) (text string, sources []string) {
	t.Helper()
	pieces := []string{"a", "x = 1", " ", "\n", "\n", `"`, `\`, `\n`, "\t", "é", "😀", "<", "\u2028", "\x1b", "]}", `"cells":`}
	cells := []any{}
	for i := range random.IntN(6) {
		var source strings.Builder
		for range random.IntN(40) {
			source.WriteString(pieces[random.IntN(len(pieces))])
		}
		var saved any = source.String()
		if random.IntN(3) > 0 {
			saved = strings.SplitAfter(source.String(), "\n")
		}
		sources = append(sources, source.String())
		cells = append(cells, map[string]any{
			"cell_type": Code, "source": saved, "execution_count": i + 1, "metadata": map[string]any{"source": saved},
			"outputs": []any{map[string]any{"output_type": "stream", "text": saved}},
		})
	}
	book := map[string]any{"nbformat": 4, "nbformat_minor": 4, "metadata": map[string]any{}, "cells": cells}
	data, err := json.Marshal(book)
	if indent := []string{"", " ", "\t"}[random.IntN(3)]; indent != "" {
		data, err = json.MarshalIndent(book, "", indent)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(data), sources
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestAnyEncodingGivesTheSameCellsAndTrueRegions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		text, sources := randomNotebook(t, random)
		fileLines := strings.Split(text, "\n")
		for _, saved := range []string{
			text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), inUTF16(text, binary.LittleEndian), inUTF16(text, binary.BigEndian),
		} {
			doc := mustRead(t, saved)
			if len(doc.Cells) != len(sources) {
				t.Fatalf("%d cells in %q", len(doc.Cells), saved)
			}
			for i, cell := range doc.Cells {
				if cell.Source != sources[i] || cell.Count != i+1 || len(cell.Outputs) != 1 || cell.Outputs[0].Text() != sources[i] {
					t.Fatalf("cell %d of %q has %q", i+1, saved, cell.Source)
				}
				for j, line := range strings.Split(cell.Source, "\n") {
					if region, _ := doc.Region(i+1, j+1); line != "" && textInRegion(fileLines, region) != line {
						t.Fatalf("line %d of cell %d, %q, is not at %v of %q", j+1, i+1, line, region, saved)
					}
				}
			}
		}
	}
}

// textInRegion decodes a piece of a JSON string.
func textInRegion(lines []string, region Region) (text string) {
	units := utf16.Encode([]rune(lines[region.Line-1]))[region.Column-1 : region.EndColumn-1]
	if err := json.Unmarshal([]byte(`"`+string(utf16.Decode(units))+`"`), &text); err != nil {
		return err.Error()
	}
	return text
}

func TestDamageIsReadOrRefusedWithACause(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		text, _ := randomNotebook(t, random)
		at := 1 + random.IntN(len(text)-1)
		if _, err := Read([]byte(text[:at])); !errors.Is(err, ErrInvalidJSON) {
			t.Fatalf("%q is cut short, and gave %v", text[:at], err)
		}
		damaged := []byte(text)
		damaged[at] = byte(random.Uint32())
		if _, err := Read(damaged); err != nil && !errors.Is(err, ErrInvalidJSON) && !errors.Is(err, ErrNotNotebook) {
			t.Fatalf("%q gave %v", damaged, err)
		}
	}
}
