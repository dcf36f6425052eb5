package atomicfile

import "os"

// Replace writes a file below root, in place of any that has its name.
func Replace(root *os.Root, name string, data []byte) error {
	staged, err := stage(root, data)
	if err != nil {
		return err
	}
	if err = root.Rename(staged, name); err != nil {
		_ = root.Remove(staged)
	}
	return err
}
