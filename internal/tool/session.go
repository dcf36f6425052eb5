package tool

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/tool/document"
)

// Session is one client of a Registry, and what it has been told so far. It is safe for concurrent use.
type Session struct {
	*Registry

	mu     sync.Mutex
	memory map[memoryKey]any
	shown  document.Shown
}

type memoryKey struct {
	target *kernel.Kernel // nil for what concerns no kernel
	typ    reflect.Type
}

// NewSession returns a Session that has seen nothing.
func (r *Registry) NewSession() *Session {
	return &Session{Registry: r, memory: map[memoryKey]any{}}
}

func remember[T any](s *Session, target *kernel.Kernel, use func(*T)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := memoryKey{target, reflect.TypeFor[T]()}
	if s.memory[key] == nil {
		s.memory[key] = new(T)
	}
	use(s.memory[key].(*T))
}

func (s *Session) forgetAllBut(targets []*kernel.Kernel) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.memory, func(key memoryKey, _ any) bool { return key.target != nil && !slices.Contains(targets, key.target) })
}
