package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/atomicfile"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/replay"
)

// checkOutput refuses, before anything runs, an --output that could not or must not be written.
func checkOutput(output string, notebooks []string) error {
	if len(notebooks) != 1 {
		return fault.New(fault.InvalidInput, "--output is for one notebook, and there are %d.", len(notebooks))
	}
	if !strings.EqualFold(filepath.Ext(output), ".ipynb") {
		return fault.New(fault.InvalidInput, "--output is the executed notebook, so its name ends in .ipynb. The report goes to standard output.")
	}
	if folder, err := os.Stat(filepath.Dir(output)); err != nil || !folder.IsDir() {
		return fault.New(fault.NotFound, "The folder of --output, %s, does not exist.", filepath.Dir(output))
	}
	existing, errOutput := os.Stat(output)
	original, errOriginal := os.Stat(notebooks[0])
	switch {
	case errOutput == nil && !existing.Mode().IsRegular():
		return fault.New(fault.NotAFile, "--output must name a file, and %s is not one.", output)
	case errOutput == nil && errOriginal == nil && os.SameFile(existing, original):
		return fault.New(fault.InvalidInput, "--output names the notebook itself, which a replay never changes. Choose another file.")
	}
	return nil
}

// writeOutput gives the copy the permissions of its original.
func writeOutput(output, original string, data []byte) error {
	root, err := os.OpenRoot(filepath.Dir(output))
	if err == nil {
		defer root.Close()
		err = atomicfile.Replace(root, filepath.Base(output), data)
	}
	if err != nil {
		return fault.New(fault.StoreError, "The notebook ran, but %s cannot be written: %v.", output, fault.Cause(err))
	}
	if info, err := os.Stat(original); err == nil {
		_ = os.Chmod(output, info.Mode().Perm()|0o200) // else it stays private
	}
	return nil
}

// savePictures moves the pictures that differ to a temporary folder, and says where.
func savePictures(result *replay.Result) {
	if len(result.Pictures) == 0 {
		return
	}
	folder, err := os.MkdirTemp("", "kerneltap-replay-")
	var names []string
	for _, pair := range result.Pictures {
		for i, display := range pair.Displays {
			image, _ := kernel.ImageOf(display)
			if data, extension, unreadable := imaging.Original(image); unreadable == nil && err == nil {
				name := fmt.Sprintf("cell-%d-%s%s", pair.Cell, strings.ReplaceAll(pair.Labels[i], " ", "-"), extension)
				names, err = append(names, name), os.WriteFile(filepath.Join(folder, name), data, 0o600)
			}
		}
	}
	switch result.Pictures = nil; {
	case err != nil:
		result.Notes = append(result.Notes, fmt.Sprintf("The pictures that differ could not be saved: %v.", err))
	case len(names) > 0:
		result.Notes = append(result.Notes, fmt.Sprintf("Pictures are in %s: %s.", folder, strings.Join(names, ", ")))
	default:
		_ = os.Remove(folder)
	}
}
