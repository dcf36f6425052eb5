package ipynb

// Item is the place of an object's member, or of an array's element.
type Item struct {
	Key               string
	Start, Value, End int // an element starts at its value
}

// Split finds the items of the object or array that a text begins with, and the offset of its
// closing bracket. The text must be valid, as all of a file is that Read has accepted.
func Split(text []byte) (items []Item, closing int) {
	s := scanner{data: text, checked: true}
	closer := byte(']')
	if s.peek() == '{' {
		closer = '}'
	}
	for more := s.open(closer); more; more = s.next(closer) {
		s.peek()
		item := Item{Start: s.pos}
		if closer == '}' {
			item.Key = string(s.name())
			s.peek()
		}
		item.Value = s.pos
		s.skip()
		item.End = s.pos
		items = append(items, item)
	}
	return items, s.pos - 1
}
