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
	mu sync.Mutex
	// An earlier text that is back, by an undo or in another tab, is not what the client has in mind.
	latest map[key]key // by id
	// Ids change in a file that stores none, so a cell with a new id is known by its text.
	texts map[key]bool
}

type key [sha256.Size]byte

func keyOf(d *Document, text string) key {
	return sha256.Sum256([]byte(d.Key() + "\x00" + text))
}

func (s *Shown) add(d *Document, id, source string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.texts == nil || len(s.texts)+len(s.latest) >= maxShown {
		s.latest, s.texts = map[key]key{}, map[key]bool{}
	}
	text := keyOf(d, source)
	s.latest[keyOf(d, id)], s.texts[text] = text, true
}

func (s *Shown) has(d *Document, id, source string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := keyOf(d, source)
	latest, known := s.latest[keyOf(d, id)]
	return strings.TrimSpace(source) == "" || s.texts[text] && (!known || latest == text)
}

// Note records that the client has been shown the cells with these ids.
func (s *Shown) Note(d *Document, content *Content, ids []string) {
	cells, _ := content.cells() // a notebook that cannot be edited needs no record
	for _, cell := range cells {
		if slices.Contains(ids, cell.ID) {
			s.add(d, cell.ID, cell.Source)
		}
	}
}
