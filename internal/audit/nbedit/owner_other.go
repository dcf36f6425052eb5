//go:build !linux && !darwin

package nbedit

import (
	"io/fs"
	"os"
)

// copyOwnership leaves a file with what it inherits from its folder.
func copyOwnership(*os.File, string, fs.FileInfo) error { return nil }
