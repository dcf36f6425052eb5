package cells

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/replay"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

const (
	// maxDetailed is how many cells that differ are shown. Later ones mostly follow from the first.
	maxDetailed = 8
	maxPairs    = 2
)

// Replayed is what Replay returns.
type Replayed struct {
	Path           string
	InTab, Unsaved bool   // Unsaved: a browser has the notebook, and could not be asked
	ID             string // set while it is still going
	Stopped        bool
	Cell, Total    int // how far it got, among all cells
	Result         replay.Result
	IDs            map[int]string // of the cells that differ or fail
	Images         []ReplayedImage
}

// ReplayedImage is one version of a picture that differs.
type ReplayedImage struct {
	Caption string
	Picture imaging.Rendered // without Data if it cannot be shown
}

func showPictures(ctx context.Context, c *tool.Call, pairs []replay.Pictures) (images []ReplayedImage) {
	ctx, cancel := context.WithTimeout(ctx, 2*tool.ReadTimeout)
	defer cancel()
	for _, pair := range pairs[:min(len(pairs), maxPairs)] {
		for i, display := range pair.Displays {
			image, _ := kernel.ImageOf(display)
			picture, err := imaging.ForModel(ctx, image)
			if chart, undrawn := errors.AsType[*imaging.Undrawn](err); undrawn {
				drawing, failure := c.Draw(ctx, chart)
				if err = failure; err == nil {
					picture, err = chart.Drawn(ctx, drawing.PNG)
				}
			}
			caption := fmt.Sprintf("cell %d, %s", pair.Cell, pair.Labels[i])
			if err != nil {
				caption += " (not shown: " + termtext.Line(c.Redactor.Text(err.Error()), 200) + ")"
			}
			images = append(images, ReplayedImage{caption, picture})
		}
	}
	return images
}

// Pictures returns both versions of the first pictures that differ.
func (r Replayed) Pictures() (pictures []imaging.Rendered) {
	for _, image := range r.Images {
		if image.Picture.Data != nil {
			pictures = append(pictures, image.Picture)
		}
	}
	return pictures
}

func place(cell, total int) string {
	if cell == 0 {
		return "starting its kernel"
	}
	return fmt.Sprintf("at cell %d of %d", cell, total)
}

// Text gives the verdict, the cell that fails, and then those that differ.
func (r Replayed) Text(to tool.Audience) string {
	switch {
	case r.ID != "":
		return fmt.Sprintf("The replay of %s is still going, %s. Pass %s to wait for it, with %s to end it.",
			r.Path, place(r.Cell, r.Total), to.Hint("id", r.ID), to.Hint("stop", true))
	case r.Stopped:
		return fmt.Sprintf("The replay of %s was stopped, %s, so there is no verdict. Files that it wrote stay.", r.Path, place(r.Cell, r.Total))
	}
	var text page.Builder
	text.Linef("%s: %s", r.Path, r.Result.Headline())
	if r.InTab {
		text.Line("The cells and outputs are those of the open tab.")
	} else if r.Unsaved {
		text.Line("This is the saved file. A browser that does not answer may have it open, with newer work.")
	}
	for _, note := range r.Result.Notes {
		text.Line(note)
	}
	if r.Result.Verdict == replay.Differs && !slices.ContainsFunc(r.Result.Cells, func(c replay.Cell) bool { return c.Status == replay.Varies }) {
		text.Line("It ran to the end. If the replay's outputs are the right ones, run_cells with select=all renews the notebook's.")
	}
	problems := r.Result.Problems()
	if i := slices.IndexFunc(problems, func(c replay.Cell) bool { return c.Status.Fails() }); i > 0 {
		problems = slices.Concat(problems[i:], problems[:i])
	}
	shown := text.Fill(min(len(problems), maxDetailed), func(i int) string {
		cell := problems[i]
		return fmt.Sprintf("cell %d id=%s: %s\n%s", cell.Cell, r.IDs[cell.Cell], cell.Status, page.Indent(cell.Detail, "  "))
	})
	var numbers, captions []string
	for _, cell := range problems[shown:] {
		numbers = append(numbers, fmt.Sprint(cell.Cell))
	}
	if len(numbers) > 0 {
		text.Line("Cells that differ too: " + page.JoinUpTo(numbers, len(numbers), 300))
	}
	for _, image := range r.Images {
		captions = append(captions, "  "+image.Caption)
	}
	if len(captions) > 0 {
		text.Line("Pictures, in order:")
		text.Fill(len(captions), func(i int) string { return captions[i] })
	}
	return text.String()
}
