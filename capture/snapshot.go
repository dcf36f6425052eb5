package capture

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/kerneltap/kerneltap/internal/base/packed"
)

// Save returns all that the History holds, unredacted. Later releases can restore it.
func (h *History) Save() ([]byte, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	data := bytes.NewBuffer(make([]byte, 0, h.state.imageBytes()+h.state.TextBytes))
	encoder := msgpack.NewEncoder(data)
	encoder.UseCompactInts(true)
	err := encoder.Encode(&h.state)
	return data.Bytes(), err
}

// Restore replaces the History by a saved one, which then carries on as the original would.
// After an error the History is unchanged.
func (h *History) Restore(data []byte) error {
	var restored state
	err := packed.Unmarshal(data, &restored)
	if err == nil {
		err = restored.check()
	}
	if err != nil {
		return fmt.Errorf("not a saved history: %w", err)
	}
	h.update(func(s *state) bool {
		*s = restored
		return true
	})
	return nil
}

// check refuses what folding could not carry on from.
func (s *state) check() error {
	if slices.Contains(s.Runs, nil) || slices.Contains(s.Images, nil) {
		return errors.New("a run or an image is missing")
	}
	inconsistent := func(p part) bool { return !p.Text.Consistent() }
	for _, w := range s.Life.Models {
		if w == nil || slices.ContainsFunc(w.Output.Parts, inconsistent) {
			return errors.New("a widget is missing or inconsistent")
		}
	}
	for _, w := range s.Life.Models {
		w.Size = 0
		s.measureModel(w)
	}
	s.TextBytes = 0
	for _, r := range s.Runs {
		if slices.ContainsFunc(r.Text.Parts, inconsistent) {
			return fmt.Errorf("the output of run %s is inconsistent", r.ID)
		}
		r.Size = 0
		s.measure(r)
	}
	return nil
}
