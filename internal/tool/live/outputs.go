package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/nb/drift"
	"github.com/kerneltap/kerneltap/internal/tool"
)

// imagesOfPath returns the pictures in a notebook's outputs.
func imagesOfPath(ctx context.Context, c *tool.Call, arguments imagesArguments) (Images, error) {
	switch {
	case arguments.Path == "" || arguments.Variable != "" || len(arguments.IDs) > 0:
		return Images{}, fault.New(fault.InvalidInput, "cell needs path, and path goes with neither ids nor variable.")
	case !c.Settings.Notebook.Enabled && c.Audience == tool.Agent:
		return Images{}, fault.New(fault.Denied, "The settings keep notebooks from you (notebook.enabled). Leave out path.")
	}
	limit := defaultImages
	if c.Audience == tool.User {
		limit = limits.Images
	}
	return imagesInOutputs(ctx, c, arguments.Path, arguments.Cell, cmp.Or(arguments.Limit, limit))
}

// hadOutputs is whether a client has been given the notebook's pictures in place of the kernel's.
type hadOutputs bool

// earlierImages stands in, once, for the plots that a kernel showed before it was attached.
func earlierImages(ctx context.Context, c *tool.Call, limit int) (list Images, found bool) {
	var had hadOutputs
	tool.Remember(c, func(before *hadOutputs) { had = *before })
	if bool(had) || c.Audience != tool.Agent || !c.Settings.Notebook.Enabled || c.Kernel.Notebook() == "" {
		return list, false
	}
	list, err := imagesInOutputs(ctx, c, "", 0, limit)
	if err != nil || len(list.Images) == 0 {
		return list, false
	}
	tool.Remember(c, func(had *hadOutputs) { *had = true })
	list.Notes = slices.Insert(list.Notes, 0, "These are not captured: the kernel has shown none since kerneltap attached. They may be from older code or data.")
	return list, true
}

// imagesInOutputs returns the last pictures of the cell at a position, or for 0 of the notebook. An empty path is the kernel's notebook.
func imagesInOutputs(ctx context.Context, c *tool.Call, path string, cell, limit int) (Images, error) {
	d, err := c.Document(ctx, path, false)
	if err != nil {
		return Images{}, err
	}
	options := lab.ReadOptions{Outputs: true, Images: true}
	if cell > 0 {
		options.From, options.Count = cell-1, 1
	}
	content, err := d.Read(ctx, options)
	if err != nil {
		return Images{}, err
	}
	if cell > content.Book.Len() {
		return Images{}, fault.New(fault.NotFound, "There is no cell %d: the notebook has %s.", cell, termtext.Count(content.Book.Len(), "cell"))
	}
	displays, err := content.Displays(cell)
	if err != nil {
		return Images{}, err
	}
	list := Images{Outputs: "the saved outputs of " + d.Path}
	if content.InTab {
		list.Outputs = "the outputs of " + d.Path + " in the user's tab"
	}
	var images []capture.Image
	var cells []int
	first := max(len(displays)-limit, 0)
	for i, display := range displays[first:] {
		if image, readable := kernel.ImageOf(display.Bundle); readable {
			code := fmt.Sprintf("cell %d, picture %d", display.Cell, first+i+1)
			images = append(images, capture.Image{Count: display.Count, Code: code, Chart: c.Redactor.Text(image.Chart), Formats: image.Formats})
			cells = append(cells, display.Cell)
		} else {
			list.Notes = append(list.Notes, fmt.Sprintf("A picture in cell %d is empty or too large.", display.Cell))
		}
	}
	drawing, cancel := c.Extend(drawingTimeout)
	defer cancel()
	list.Images = show(drawing, drawing, c, images)
	for i := range list.Images {
		list.Images[i].Cell = cells[i]
	}
	if first > 0 {
		var earlier []int
		for _, display := range displays[:first] {
			earlier = append(earlier, display.Cell)
		}
		list.Notes = append(list.Notes, fmt.Sprintf("%d more in %s: pass path and cell, or a higher limit.", first, drift.CellList(slices.Compact(earlier), 30)))
	}
	return list, nil
}
