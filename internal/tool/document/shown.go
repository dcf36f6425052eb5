package document

import (
	"crypto/sha256"
	"slices"
	"strings"
	"sync"
)

// maxShown bounds a client's memory. Forgetting is safe: the client is then shown the text again.
const maxShown = 50_000

// Shown is the cells that one client has seen whole, and so may replace or delete. It is safe for concurrent use.
type Shown struct {
	mu    sync.Mutex
	texts map[[sha256.Size]byte]bool
}

// Ids change in a file that stores none, so a cell is known by its text.
func keyOf(d *Document, source string) [sha256.Size]byte {
	return sha256.Sum256([]byte(d.Key() + "\x00" + source))
}

func (s *Shown) add(d *Document, source string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.texts == nil || len(s.texts) >= maxShown {
		s.texts = map[[sha256.Size]byte]bool{}
	}
	s.texts[keyOf(d, source)] = true
}

func (s *Shown) has(d *Document, source string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.TrimSpace(source) == "" || s.texts[keyOf(d, source)]
}

// Note records that the client has been shown the cells with these ids.
func (s *Shown) Note(d *Document, content *Content, ids []string) {
	cells, _ := content.cells() // a notebook that cannot be edited needs no record
	for _, cell := range cells {
		if slices.Contains(ids, cell.ID) {
			s.add(d, cell.Source)
		}
	}
}
