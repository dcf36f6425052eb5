package wire

import (
	"path/filepath"
	"strings"
)

// ShutdownRequest is the only content with which a client sends a shutdown_request, so that
// only the code that started a kernel can end it.
type ShutdownRequest struct {
	Restart bool `json:"restart"`
}

// PrivatePrefix starts the name of a private kernel's connection file.
const PrivatePrefix = "kerneltap-private-"

// IsPrivate reports whether a connection file is that of a kernel which is never listed or recorded.
func IsPrivate(connectionFile string) bool {
	return strings.HasPrefix(filepath.Base(connectionFile), PrivatePrefix)
}
