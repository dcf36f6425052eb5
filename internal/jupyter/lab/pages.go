package lab

import (
	"maps"
	"time"
)

const (
	maxPages = 256
	// forgetAfter is how long a silent page is taken to be there still. One that crashes says no goodbye.
	forgetAfter = 30 * time.Second
)

// page is a browser tab that has the extension. Each says when it comes and goes, and answers every
// hello, so that finding a notebook waits for the pages there are, and not for a timeout.
type page struct {
	clock    int64 // in its last message
	heard    time.Time
	silent   time.Time // since when it has owed an answer; zero if it owes none
	gone     bool
	doubted  bool            // it may have left while nobody listened
	answered bool            // a hello, at some time; until then it may be loading any notebook
	used     int64           // when it was last typed or clicked in; 0 if it cannot open a notebook in a tab
	open     map[string]view // the notebooks that it had when it was last asked about them
}

// view is a page's answer about one notebook.
type view struct {
	Path   string `json:"path"` // "" if it is not open
	Dirty  bool   `json:"dirty"`
	Typed  int64  `json:"typed"` // when the user last typed in it, or 0
	Opened int64  `json:"opened"`
	Used   int64  `json:"used"` // of the page
}

// outranks reports whether v is the copy that the user works in.
func (v view) outranks(other view) bool {
	switch {
	case v.Typed != other.Typed:
		return v.Typed > other.Typed
	case v.Dirty != other.Dirty:
		return v.Dirty
	}
	return v.Opened > other.Opened
}

// notePage needs mu.
func (b *bus) notePage(m message) {
	p := b.pages[m.Page]
	if p == nil {
		if b.forgetPages(); len(b.pages) >= maxPages {
			return
		}
		p = &page{open: map[string]view{}}
		b.pages[m.Page] = p
	}
	p.clock, p.heard, p.silent, p.doubted = m.Now, time.Now(), time.Time{}, false
	if earlier := b.pages[m.Was]; earlier != nil { // its goodbye may have been lost
		earlier.gone = true
	}
	p.gone = p.gone || m.Op == "bye" // a reply can arrive after it
	if m.Op == "here" || m.Op == "bye" {
		b.announce()
	}
}

// forgetPages needs mu.
func (b *bus) forgetPages() {
	maps.DeleteFunc(b.pages, func(_ string, p *page) bool {
		return p.doubted && time.Since(p.heard) > time.Hour || p.gone && time.Since(p.heard) > forgetAfter || !p.silent.IsZero() && time.Since(p.silent) > forgetAfter
	})
}

// clockOf returns what a page's clock will show at a time, or somewhat less, since its last message took time to come.
func (b *bus) clockOf(id string, at time.Time) (clock int64, there bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.pages[id]
	if p == nil || p.gone {
		return 0, false
	}
	return p.clock + at.Sub(p.heard).Milliseconds(), true
}
