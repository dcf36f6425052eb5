package wire

import (
	"path/filepath"
	"regexp"
	"strings"
)

// ShutdownRequest is the only content with which a client sends a shutdown_request, so that
// only the code that started a kernel can end it.
type ShutdownRequest struct {
	Restart bool `json:"restart"`
}

// OwnedName matches the connection file of a kernel that a kerneltap runs as its own process, and gives its machine and process id.
var OwnedName = regexp.MustCompile(`-[0-9a-f]{8}-kt([0-9a-f]{6})-(\d{1,9})\.json$`)

// PrivatePrefix starts the name of a private kernel's connection file.
const PrivatePrefix = "kerneltap-private-"

// IsPrivate reports whether a connection file is that of a kernel which is never listed or recorded.
func IsPrivate(connectionFile string) bool {
	return strings.HasPrefix(filepath.Base(connectionFile), PrivatePrefix)
}
