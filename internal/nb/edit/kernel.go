package edit

import "strings"

// New returns a notebook without cells, as Jupyter would save it.
func New(kernelName, displayName, language string) []byte {
	jupyter := style{margin: "\n", unit: " ", colon: ": ", comma: ","}
	metadata := map[string]any{"kernelspec": Kernel{Name: kernelName, DisplayName: displayName, Language: language}.spec()}
	return []byte(jupyter.encode(map[string]any{"cells": []any{}, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}, 0) + "\n")
}

// Kernel is what a notebook's metadata says of its kernel.
type Kernel struct {
	Name, DisplayName, Language string
	LanguageInfo                []byte // from the kernel_info_reply, if there was one
}

func (k Kernel) spec() map[string]any {
	return map[string]any{"name": k.Name, "display_name": k.DisplayName, "language": k.Language}
}

// SetKernel replaces a notebook's kernelspec and language_info, and keeps the rest of its metadata.
func SetKernel(notebookJSON []byte, kernel Kernel) ([]byte, error) {
	f, err := open(notebookJSON)
	if err != nil {
		return nil, err
	}
	var metadata, info map[string]any
	if decodeExactly(f.top.get("metadata"), &metadata) != nil || metadata == nil {
		return nil, unsafeToEdit("it has no metadata", "Open and save it in JupyterLab")
	}
	metadata["kernelspec"] = kernel.spec()
	delete(metadata, "language_info")
	if decodeExactly(kernel.LanguageInfo, &info) == nil && info["name"] != nil {
		metadata["language_info"] = info
	}
	outer := f.style
	outer.margin = strings.TrimSuffix(outer.margin, outer.unit)
	f.top.items[f.top.index("metadata")].value = []byte(outer.encode(metadata, 0))
	edited, _, err := f.finish()
	return edited, err
}
