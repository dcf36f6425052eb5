package ipynb

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// spellings pairs some JSON with what it stands for. The last is not UTF-8.
var spellings = [][2]string{
	{"a", "a"}, {"plain words ", "plain words "}, {`\n`, "\n"}, {`\r`, "\r"}, {`\"`, `"`}, {`\\`, `\`}, {`\u001b`, "\x1b"},
	{"é", "é"}, {"😀", "😀"}, {`\ud83d\ude00`, "😀"}, {`\ud83d.`, "\uFFFD."}, {"\xe9 ", "é "},
}

// randomText returns a list of strings as JSON, and its text.
func randomText(random *rand.Rand, lines int) (list, text string) {
	var written, meant strings.Builder
	usable := spellings[:1+random.IntN(len(spellings))]
	separator := []string{",", ", ", ",\n    ", ",\r\n\t", ",\n" + strings.Repeat(" ", 12)}[random.IntN(5)]
	for i := range lines {
		if i > 0 {
			written.WriteString(separator)
		}
		written.WriteByte('"')
		for range random.IntN(80) {
			spelling := usable[random.IntN(len(usable))]
			written.WriteString(spelling[0])
			meant.WriteString(spelling[1])
		}
		written.WriteByte('"')
	}
	return "[" + written.String() + "]", meant.String()
}

// Texts are decoded by several short cuts, each with its own limits on size, layout and content.
func TestEveryLayoutGivesTheSameText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 400 {
		lines := random.IntN(6)
		if round%40 == 0 {
			lines = 4000 // several windows
		}
		list, want := randomText(random, lines)
		doc := mustRead(t, `{"nbformat": 4, "cells": [{"cell_type": "code", "source": `+list+`, "outputs": [
			{"data": {"image/png": `+list+`, "text/plain": `+list+`}, "output_type": "display_data"}]}]}`)
		if doc.Cells[0].Source != strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(want) {
			t.Fatalf("round %d: the source of %.300q is %.300q", round, list, doc.Cells[0].Source)
		}
		var search TextSearch
		var searched strings.Builder
		search.Each(doc.Cells[0].Outputs[0], func(text string, limit int) {
			searched.WriteString(text[:limit])
			if i := strings.LastIndex(text, "plain"); i >= 0 && doc.text[search.Offset(i)] != 'p' {
				t.Fatalf("round %d: byte %d is traced to another", round, i)
			}
		})
		if searched.String() != want {
			t.Fatalf("round %d: the output %.300q is searched as %.300q", round, list, searched.String())
		}
	}
}
