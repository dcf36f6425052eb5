package fault

import (
	"errors"
	"io/fs"
)

// Cause drops the operation and path from a file's error, for messages that name the file themselves.
func Cause(err error) error {
	if onFile, ok := errors.AsType[*fs.PathError](err); ok {
		return onFile.Err
	}
	return err
}
