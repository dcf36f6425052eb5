package lab

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzMessages gives a search whatever pages might send, one message to a line.
func FuzzMessages(f *testing.F) {
	f.Add(`{"v": 1, "page": "p", "re": "r", "now": 5, "body": {"path": "a.ipynb", "dirty": true, "typed": 3}}` + "\n" + `{"v": 1, "op": "bye", "page": "p"}`)
	f.Add(`{"v": 2, "page": "p", "body": {"path": "a.ipynb"}}` + "\n" + `{"v": 1, "op": "here", "page": "q", "was": "p", "id": "i", "body": {"path": "b.ipynb"}}`)
	f.Add(`{"v": 1, "page": "p", "error": "changed", "cause": "\u001b[2J\n"}` + "\n" + `{"echo": "e", "error": "other"}`)
	f.Fuzz(func(t *testing.T, lines string) {
		b := newBus(nil, "agent", func(*bus, message) {})
		s := search{bus: b, paths: []string{"a.ipynb"}, replied: map[string]bool{}}
		for line := range strings.Lines(lines) {
			parseEvent([]byte(line))
			m, schema, ok := parseEvent(bodyOf(map[string]string{"schema_id": ownSchema, "msg": prefix + line}))
			if !ok {
				continue
			}
			b.receive(m, schema)
			s.add(m)
			err := m.decode(new(view))
			if m.Error != "" && err == nil {
				t.Errorf("%q passes for success", line)
			}
			if err != nil && (utf8.RuneCountInString(err.Error()) > 500 || strings.ContainsAny(err.Error(), "\x1b\n\x00")) {
				t.Errorf("%q gave the unbounded or raw error %q", line, err)
			}
		}
		s.addSilent(true)
		if found, ok := s.best.Tab.(*tab); ok && (found.path != "a.ipynb" || b.pages[found.page] == nil) || len(b.pages) > maxPages {
			t.Errorf("found %+v among %d pages", found, len(b.pages))
		}
	})
}
