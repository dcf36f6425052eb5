package live

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/atomicfile"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// SaveImage writes a kept image to the workspace.
var SaveImage = tool.Define(tool.Definition[saveArguments, SavedImage]{
	Spec: tool.Spec{
		Name: "save_image", Title: "Save an image", Effect: tool.Writes, Kernel: tool.NeedsKernel,
		Description: "Write a captured image, at its original size, to a file in the workspace.",
	},
	Run:    saveImage,
	Cached: func(saveArguments) bool { return true },
})

type saveArguments struct {
	ID   string `json:"id" help:"An image's id; default: the newest"`
	Path string `json:"path" required:"yes" help:"Where to write it; its extension picks the format"`
}

// SavedImage is what SaveImage returns.
type SavedImage struct {
	ID      string `json:"id"`
	Path    string `json:"path"` // relative to the workspace
	Bytes   int    `json:"bytes"`
	Missing string `json:"-"` // what a drawn chart lacks
}

// Text says what was written where.
func (s SavedImage) Text(tool.Audience) string {
	return strings.TrimSpace(fmt.Sprintf("Saved %s to %s (%s) %s", s.ID, s.Path, page.ByteSize(int64(s.Bytes)), s.Missing)) + "."
}

func saveImage(_ context.Context, c *tool.Call, arguments saveArguments) (SavedImage, error) {
	if err := c.RequireWorkspace(); err != nil {
		return SavedImage{}, err
	}
	path, inside := c.Settings.Inside(arguments.Path)
	if !inside {
		return SavedImage{}, fault.New(fault.PathEscape, "%q is not a path inside the workspace %s. Give one that is.", termtext.Line(arguments.Path, 300), c.Settings.Workspace)
	}
	kept := c.Kernel.Images()
	index := len(kept) - 1
	if arguments.ID != "" {
		index = slices.IndexFunc(kept, func(image capture.Image) bool { return image.ID == arguments.ID })
	}
	if index < 0 {
		return SavedImage{}, fault.New(fault.NotFound, "No such image is kept. get_images lists those that are.")
	}

	root, err := os.OpenRoot(c.Settings.Workspace)
	if err != nil {
		return SavedImage{}, storeError(err)
	}
	defer root.Close()
	if err := refuseToOverwrite(root, path); err != nil {
		return SavedImage{}, err
	}
	data, missing, err := formatFor(c, kept[index], strings.ToLower(path))
	if err != nil {
		return SavedImage{}, err
	}
	if err := writeImage(root, path, data); err != nil {
		return SavedImage{}, storeError(err)
	}
	return SavedImage{kept[index].ID, filepath.ToSlash(path), len(data), missing}, nil
}

func storeError(err error) error {
	return fault.New(fault.StoreError, "The image cannot be written: %v. Choose another path.", err)
}

// formatFor insists on an image's extension, so that no SVG's text can become a script or a settings file.
// For the same reason a chart needs all of its extension, and not ".json" alone.
func formatFor(c *tool.Call, image capture.Image, path string) (data []byte, missing string, err error) {
	var available []string
	for _, format := range image.Formats {
		data, extension, err := imaging.Original(capture.Image{Formats: []capture.Format{format}})
		if err != nil {
			continue
		}
		if strings.HasSuffix(path, extension) || extension == ".jpg" && strings.HasSuffix(path, ".jpeg") {
			return data, "", nil
		}
		available = append(available, extension)
	}
	if len(available) == 0 {
		return nil, "", fault.New(fault.Unsupported, "%s cannot be saved: %s.", image.ID, imaging.Describe(image).Problem)
	}
	advice := fmt.Sprintf("End the path with %s: that is what the kernel sent for %s.", strings.Join(available, " or "), image.ID)
	chart := imaging.Drawable(image)
	if chart != nil && strings.HasSuffix(path, ".png") {
		ctx, cancel := c.Extend(drawingTimeout)
		defer cancel()
		drawing, err := c.Draw(ctx, chart)
		if err != nil {
			err = cmp.Or(ctx.Err(), fault.New(fault.Unsupported, "Cannot draw the %s", err))
		}
		return drawing.PNG, drawing.Missing, err
	}
	if chart != nil && !slices.Contains(available, ".png") {
		advice += " Or end it with .png to have it drawn."
	}
	return nil, "", fault.New(fault.InvalidInput, "%s", advice)
}

func refuseToOverwrite(root *os.Root, path string) error {
	info, err := root.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return storeError(err)
	case !info.Mode().IsRegular():
		return fault.New(fault.NotAFile, "%s is a folder or a special file. Give a file's path.", filepath.ToSlash(path))
	}
	file, err := root.Open(path)
	if err != nil {
		return storeError(err)
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 2048))
	isSVG := strings.EqualFold(filepath.Ext(path), ".svg") && bytes.Contains(start, []byte("<svg"))
	if !isSVG && !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(start)) {
		return fault.New(fault.Denied, "%s exists and is not an image, so it was left alone. Choose another path.", filepath.ToSlash(path))
	}
	return nil
}

func writeImage(root *os.Root, path string, data []byte) error {
	if err := root.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	folder, err := root.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := atomicfile.Replace(folder, filepath.Base(path), data); err != nil {
		return err
	}
	_ = folder.Chmod(filepath.Base(path), 0o644) // not every file system has modes
	return nil
}
