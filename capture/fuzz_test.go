package capture

import "testing"

// Whatever snapshot is accepted can be read, carried on from and saved again.
func FuzzSnapshot(f *testing.F) {
	kernel := newFeed()
	for _, sample := range samples {
		kernel.send(cell("1"), sample.kind, []byte(sample.content))
		saved, _ := kernel.Save()
		f.Add(saved)
	}
	f.Add([]byte("\x81\xa4runs\xdd\xff\xff\xff\xff"))
	f.Add([]byte("\x81\xa6images\x91\x80"))
	// Text with no room would take in nothing, for ever.
	f.Add([]byte("\x81\xa4runs\x91\x83\xa7request\xa11\xa6status\xa7running\xa4text\x81\xa5parts\x91\x80"))
	f.Fuzz(func(t *testing.T, saved []byte) {
		kernel := newFeed()
		if kernel.Restore(saved) != nil {
			equal(t, kernel.Summary(), New().Summary())
			return
		}
		kernel.Runs()
		kernel.print(cell("1"), "more")
		for _, sample := range samples {
			kernel.send(cell("1"), sample.kind, []byte(sample.content))
		}
		kernel.Recover([]Run{{Code: "earlier", Count: 1}})
		kernel.Restarted()
		again, err := kernel.Save()
		restored := New()
		if err == nil {
			err = restored.Restore(again)
		}
		if err != nil {
			t.Fatal(err)
		}
		equal(t, restored.Runs(), kernel.Runs())
	})
}
