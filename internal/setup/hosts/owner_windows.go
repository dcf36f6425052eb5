package hosts

import (
	"io/fs"
	"os"
)

// keepOwner does nothing: a new file takes its access rules from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
