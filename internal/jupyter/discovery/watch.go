package discovery

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	settleDelay    = 15 * time.Millisecond  // gathers a file's creation and its writes into one call
	pollInterval   = 200 * time.Millisecond // for directories that cannot be watched
	rescanInterval = 2 * time.Second
)

// Watch calls changed whenever a Scan may give another result, until ctx ends: promptly after a
// connection or server file appears, changes or goes, and every two seconds in any case.
// The calls come from Watch's own goroutine, one at a time.
func (f *Finder) Watch(ctx context.Context, changed func()) {
	f.mu.Lock()
	dirs := slices.Clone(f.dirs)
	f.mu.Unlock()
	notifier, _ := fsnotify.NewWatcher() // nil if the system has none left
	watch(ctx, dirs, notifier, rescanInterval, changed)
}

// watch closes the notifier, which may be nil.
func watch(ctx context.Context, paths []string, notifier *fsnotify.Watcher, rescan time.Duration, changed func()) {
	var events <-chan fsnotify.Event
	var failures <-chan error
	if notifier != nil {
		defer func() { _ = notifier.Close() }()
		events, failures = notifier.Events, notifier.Errors
	}
	dirs := make([]watchedDir, len(paths))
	for i, path := range paths {
		dirs[i].path = path
	}

	// After a change the calls go on at growing intervals, because a file appears before its
	// process does and that has no event. The first call covers what came before the watch.
	delay := settleDelay
	call, poll := time.NewTimer(delay), time.NewTimer(0)
	defer call.Stop()
	defer poll.Stop()
	callSoon := func() {
		if delay != settleDelay { // else a stream of events would put the call off for ever
			delay = settleDelay
			call.Reset(delay)
		}
	}
	for {
		select {
		case <-ctx.Done():
			return
		case event, open := <-events:
			switch {
			case !open:
				events = nil
			case strings.HasSuffix(event.Name, ".json"):
				callSoon()
			case slices.Contains(paths, event.Name): // the directory itself has gone
				poll.Reset(0)
			}
		case _, open := <-failures: // events were lost
			if !open {
				failures = nil
			}
			callSoon()
		case <-poll.C:
			next := rescan
			for i := range dirs {
				if dirs[i].check(notifier) {
					callSoon()
				}
				if !dirs[i].watched {
					next = pollInterval
				}
			}
			poll.Reset(next)
		case <-call.C:
			changed()
			if delay *= 3; delay > time.Second {
				delay = rescan
			}
			call.Reset(delay)
		}
	}
}

type watchedDir struct {
	path    string
	seen    fs.FileInfo // nil if it did not exist
	watched bool
}

// check watches the directory if it can, and reports whether it has changed without an event.
func (d *watchedDir) check(notifier *fsnotify.Watcher) bool {
	before := d.seen
	d.seen, _ = os.Stat(d.path)
	if d.watched {
		// A recreated directory can have the old inode number, but not the old watch.
		if d.seen != nil && os.SameFile(before, d.seen) && slices.Contains(notifier.WatchList(), d.path) {
			return false
		}
		_ = notifier.Remove(d.path)
		before = nil
	} else if d.seen == nil {
		return before != nil
	}
	d.watched = d.seen != nil && notifier != nil && notifier.Add(d.path) == nil
	return d.watched || !sameVersion(before, d.seen)
}
