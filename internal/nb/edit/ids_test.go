package edit

import (
	"bytes"
	"regexp"
	"slices"
	"testing"
)

func idsOf(t failer, data []byte) (ids []string) {
	for _, cell := range cellsOf(t, data) {
		ids = append(ids, cell.ID)
	}
	return ids
}

func TestRepeatedAndInvalidIDsAreDerived(t *testing.T) {
	data := bytes.Replace(notebookOf(5, "1", "2", "3", "4"), []byte(`"b"`), []byte(`"a"`), 1)
	ids := idsOf(t, bytes.Replace(data, []byte(`"c"`), []byte(`"c c"`), 1))
	equal(t, ids, append(idsOf(t, notebookOf(4, "1", "2", "3")), "d"))
	equal(t, regexp.MustCompile(`^d-[a-z2-7]{8}$`).MatchString(ids[0]), true)
}

func TestDerivedIDsOutlastOurEdits(t *testing.T) {
	data := notebookOf(4, "a", "same", "b", "c", "same", "d", "e")
	before := idsOf(t, data)
	data, ids := edited(t, data, add(Top, "first"), whole(before[6], "E"))
	after := idsOf(t, data)
	equal(t, after[1:7], before[:6])
	equal(t, ids, map[string]string{"new": after[0], before[6]: after[7]})

	data, ids = edited(t, data, remove(after[7]))
	equal(t, idsOf(t, data), after[:7])
	equal(t, len(ids), 0)
}

func TestDerivedIDsOfTwinsFailRatherThanMove(t *testing.T) {
	twins := idsOf(t, notebookOf(4, "a", "t => 1", "t => 22", "b"))[1:3]
	for _, changed := range [][]string{
		{"a", "t => 22", "b"},
		{"a", "t => 22", "t => 1", "b"},
		{"a", "t => 1", "t => 1", "t => 22", "b"},
		{"t => 1", "a", "t => 22", "b"},
	} {
		for _, id := range idsOf(t, notebookOf(4, changed...)) {
			equal(t, slices.Contains(twins, id), false)
		}
	}
}
