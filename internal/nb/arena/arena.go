// Package arena hands out short lists from memory that serves one notebook after another.
package arena

const (
	// maxKept keeps the memory of a huge notebook from living on.
	maxKept = 1 << 13
	// maxBlock bounds what is wasted once the kept memory has run out.
	maxBlock = 256
)

// Of holds values of one type. Its zero value is ready to use, and what it hands out is valid until Reset.
type Of[T any] struct {
	kept  []T
	free  []T
	taken int
}

// Take returns count zero values, with no room to append into their neighbours.
func (a *Of[T]) Take(count int) []T {
	if len(a.free) < count {
		a.free = make([]T, max(count, min(a.taken, maxBlock)))
	}
	values := a.free[:count:count]
	a.free, a.taken = a.free[count:], a.taken+count
	return values
}

// Clone returns a copy of values, or nil if there are none.
func (a *Of[T]) Clone(values []T) []T {
	if len(values) == 0 {
		return nil
	}
	clone := a.Take(len(values))
	copy(clone, values)
	return clone
}

// Reset takes back all that was handed out, and makes room for as much again.
func (a *Of[T]) Reset() {
	if a.taken > len(a.kept) && len(a.kept) < maxKept {
		a.kept = make([]T, min(2*a.taken, maxKept))
	} else {
		clear(a.kept[:min(a.taken, len(a.kept))])
	}
	a.free, a.taken = a.kept, 0
}
