package ipynb

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"
)

// DeriveIDs gives an ID to each cell that has none.
//
// It is a hash of the cell's type and text, so it outlasts changes to other cells, and a position
// never leads it to another cell. Cells that are alike are told apart by their execution count and
// by all that lies between the nearest unmistakable cells: a change there ends their ids.
// The text is hashed as redact gives it, or an id would confirm a guess at a credential.
func (d *Document) DeriveIDs(redact func(string) string) {
	keys := make([]string, len(d.Cells))
	count := make(map[string]int, len(d.Cells))
	for i := range d.Cells {
		cell := &d.Cells[i]
		if keys[i] = cell.ID; cell.ID == "" || redact(cell.ID) != cell.ID {
			cell.ID, keys[i] = "", derivedID(cell.Type, redact(cell.Source))
		}
		count[keys[i]]++
	}
	for start := 0; start < len(keys); start++ {
		end := start
		for end < len(keys) && count[keys[end]] > 1 {
			end++
		}
		if end < len(keys) {
			d.Cells[end].ID = keys[end]
		}
		if end == start {
			continue
		}
		stretch := derivedID(start == 0, end == len(keys), keys[max(start-1, 0):min(end+1, len(keys))])
		for i := start; i < end; i++ {
			if cell := &d.Cells[i]; cell.ID == "" {
				for cell.ID = derivedID(stretch, i-start, cell.Count); count[cell.ID] > 0; {
					cell.ID = derivedID(cell.ID)
				}
				count[cell.ID]++
			}
		}
		start = end
	}
}

func derivedID(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return "d-" + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:5]))
}
