package edit

import (
	"bytes"
	"slices"

	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

// container is a JSON object or array, taken apart so that it goes together again byte for byte.
type container struct {
	head, tail string // all before the first item, and after the last
	items      []item
	gaps       []string // between the items, each with its comma
}

type item struct {
	key   string
	label []byte // a member's key and colon, as written
	value []byte
}

// split takes apart the valid object or array that text begins with.
func split(text []byte) *container {
	places, closing := ipynb.Split(text)
	if len(places) == 0 {
		return &container{head: string(text[:closing]), tail: string(text[closing:])}
	}
	c := &container{head: string(text[:places[0].Start]), tail: string(text[places[len(places)-1].End:])}
	for i, place := range places {
		c.items = append(c.items, item{place.Key, text[place.Start:place.Value], text[place.Value:place.End]})
		if i > 0 {
			c.gaps = append(c.gaps, string(text[places[i-1].End:place.Start]))
		}
	}
	return c
}

func (c *container) bytes() []byte {
	parts := [][]byte{[]byte(c.head)}
	for i, it := range c.items {
		if i > 0 {
			parts = append(parts, []byte(c.gaps[i-1]))
		}
		parts = append(parts, it.label, it.value)
	}
	return bytes.Join(append(parts, []byte(c.tail)), nil)
}

func (c *container) index(key string) int {
	return slices.IndexFunc(c.items, func(it item) bool { return it.key == key })
}

// get returns a member's value, or nil.
func (c *container) get(key string) []byte {
	if at := c.index(key); at >= 0 {
		return c.items[at].value
	}
	return nil
}

// insert uses gap only if the container has none of its own to copy.
func (c *container) insert(at int, it item, gap string) {
	if len(c.gaps) > 0 {
		gap = c.gaps[min(at, len(c.gaps)-1)]
	}
	if len(c.items) > 0 {
		c.gaps = slices.Insert(c.gaps, min(at, len(c.gaps)), gap)
	}
	c.items = slices.Insert(c.items, at, it)
}

func (c *container) remove(at int) {
	if len(c.gaps) > 0 {
		gap := min(at, len(c.gaps)-1)
		c.gaps = slices.Delete(c.gaps, gap, gap+1)
	}
	c.items = slices.Delete(c.items, at, at+1)
}

func (c *container) drop(keys ...string) {
	for _, key := range keys {
		if at := c.index(key); at >= 0 {
			c.remove(at)
		}
	}
}

// begins reports whether a value is an object, an array or a string, by its first byte.
func begins(value []byte, first byte) bool { return len(value) > 0 && value[0] == first }
