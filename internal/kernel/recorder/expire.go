package recorder

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/kerneltap/kerneltap/internal/kernel/recorder/journal"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

const (
	// keepAbandoned is for a recording whose kernel's process has ended. The kernel may have been restarted.
	keepAbandoned = 24 * time.Hour
	// keepUnattended applies even if the process seems alive, since its id may have been reused.
	keepUnattended = 7 * keepAbandoned
)

// Expire deletes the recordings that were left behind. After a crash or a reboot the connection file
// stays for good, so they also expire by age. The user's choice stays as long as that file.
func Expire(ctx context.Context, store *choices.Store) {
	store.Expire()
	for _, entry := range store.Entries() {
		if !isExpired(ctx, entry) || isNewer(entry) {
			continue
		}
		if held, err := tryClaim(entry); err == nil {
			_ = journal.Remove(pathOf(entry, journalName))
			_ = held.file.Truncate(0)
			held.release()
		}
	}
}

// isNewer leaves a later release's recording for that release to expire.
func isNewer(entry choices.Entry) bool {
	reader, err := journal.Open(pathOf(entry, journalName))
	if err == nil {
		reader.Close()
	}
	return errors.Is(err, journal.ErrNewer) || refuseNewer(entry) != nil
}

func isExpired(ctx context.Context, entry choices.Entry) bool {
	info, err := os.Stat(pathOf(entry, journalName))
	if err != nil {
		return false
	}
	age := time.Since(info.ModTime())
	return age > keepUnattended || age > keepAbandoned && !isAlive(ctx, kernelPID(entry))
}
