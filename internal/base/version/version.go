// Package version holds the one version number of the binary and its packages.
package version

import (
	_ "embed"
	"strings"
)

//go:embed VERSION
var number string

// String returns the version, such as "1.2.3".
func String() string {
	return strings.TrimSpace(number)
}
