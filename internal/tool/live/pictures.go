package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/image/charts"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// drawingTimeout bounds all the drawing of one call. Many hosts give up on a call after a minute.
const drawingTimeout = charts.Deadline + 15*time.Second

// Image is a display, and what became of it on its way to a model.
type Image struct {
	ID string `json:"id"` // empty for a variable's, which is not kept
	imaging.Info
	Chart         string `json:"chart,omitempty"` // a chart's summary
	Run           string `json:"run"`
	Count         int    `json:"count,omitzero"`
	Code          string `json:"code"`
	Cell          int    `json:"cell,omitzero"` // its position, if it is from a notebook's outputs
	BeforeRestart bool   `json:"beforeRestart,omitzero"`

	Original capture.Image    `json:"-"`
	Picture  imaging.Rendered `json:"-"`
	Remark   string           `json:"-"` // what the picture lacks, or why there is none
	late     bool             // time ran out before it had a fair turn
}

// Gallery is the images of one reply, oldest first.
type Gallery []Image

// Pictures returns those of the images that can be shown.
func (g Gallery) Pictures() (pictures []imaging.Rendered) {
	for _, image := range g {
		if image.Picture.Data != nil {
			pictures = append(pictures, image.Picture)
		}
	}
	return pictures
}

// Write describes the images of runs whose code the caller knows, and names those that are still pending.
func (g Gallery) Write(text *page.Builder, to tool.Audience, pending []string) {
	for _, image := range g {
		image.Code = ""
		text.Line("  " + image.line())
	}
	if len(pending) > 0 && to == tool.Agent {
		text.Line("Still pending, for get_images: " + strings.Join(pending, ", "))
	}
}

func (g Gallery) has(id string) bool {
	return slices.ContainsFunc(g, func(image Image) bool { return image.ID == id })
}

// show makes the pictures. A user gets only the originals. Charts have until drawing ends, and other images until ctx does.
func show(ctx, drawing context.Context, c *tool.Call, images []capture.Image) Gallery {
	all := make(Gallery, len(images))
	undrawn := map[int]*imaging.Undrawn{}
	for i, image := range slices.Backward(images) { // the newest matter most if time runs out
		all[i] = Image{
			ID: image.ID, Info: imaging.Describe(image), Chart: image.Chart, Run: image.RunID, Count: image.Count, Code: image.Code,
			BeforeRestart: image.BeforeRestart, Original: image,
		}
		if c.Audience == tool.User {
			continue
		}
		picture, err := imaging.ForModel(ctx, image)
		if chart, ok := errors.AsType[*imaging.Undrawn](err); ok {
			undrawn[i] = chart
		} else if all[i].Picture = picture; err != nil {
			all[i].Remark, all[i].late = termtext.Line(c.Redactor.Text(err.Error()), 450), ctx.Err() != nil
		}
	}
	// Charts come last, so that no renderer takes time or processor from the rest.
	var drawers sync.WaitGroup
	for i, chart := range undrawn {
		drawers.Go(func() {
			drawn, err := c.Draw(drawing, chart)
			if all[i].Remark = drawn.Missing; err == nil {
				all[i].Picture, err = chart.Drawn(drawing, drawn.PNG)
			}
			if err != nil {
				all[i].Remark, all[i].late = err.Error(), drawing.Err() != nil
			}
		})
	}
	drawers.Wait()
	return all
}

// imagesHad is the images that one client has had from one kernel, by Seq, which an update renews.
type imagesHad map[uint64]bool

// showNewest shows the newest of the images with these ids, or with no ids of those that the client has not had.
// It marks them as had at once, so that two calls at a time do not return the same ones.
func showNewest(ctx context.Context, c *tool.Call, kept []capture.Image, ids []string, limit int) Gallery {
	var chosen []capture.Image
	tool.Remember(c, func(before *imagesHad) {
		had := imagesHad{} // made anew, to forget the dropped ones
		for _, image := range slices.Backward(kept) {
			had[image.Seq] = (*before)[image.Seq]
			if wanted := slices.Contains(ids, image.ID) || len(ids) == 0 && !had[image.Seq]; wanted && len(chosen) < limit {
				chosen, had[image.Seq] = slices.Insert(chosen, 0, image), true
			}
		}
		*before = had
	})
	drawing, cancel := c.Extend(drawingTimeout)
	defer cancel()
	return slices.DeleteFunc(show(ctx, drawing, c, chosen), func(image Image) bool {
		lost := image.late || errors.Is(drawing.Err(), context.Canceled)
		if lost { // it does not reach the client, so it is pending again
			tool.Remember(c, func(had *imagesHad) { delete(*had, image.Original.Seq) })
		}
		return lost
	})
}

// ShowImagesOf shows the runs' newest images as get_images would, and returns the ids of the others.
func ShowImagesOf(ctx context.Context, c *tool.Call, runIDs ...string) (shown Gallery, pending []string) {
	ctx, cancel := context.WithTimeout(ctx, tool.ReadTimeout)
	defer cancel()
	kept := c.Kernel.Images()
	for _, image := range kept {
		if slices.Contains(runIDs, image.RunID) {
			pending = append(pending, image.ID)
		}
	}
	if len(pending) > 0 {
		shown = showNewest(ctx, c, kept, pending, defaultImages)
	}
	return shown, slices.DeleteFunc(pending, shown.has)
}

func (i Image) outcome() string {
	picture, original := i.Picture, i.Picture.Original
	switch {
	case picture.Data == nil && i.Remark != "":
		return "not shown: " + i.Remark
	case picture.Data == nil && i.Chart != "":
		return i.String() + " [" + i.Chart + "]"
	case picture.Data == nil:
		return i.String()
	case original.IsChart() || original.Format == imaging.FormatSVG:
		return strings.TrimSpace(fmt.Sprintf("%s, drawn at %dx%d %s", original, picture.Width, picture.Height, i.Remark))
	case picture.Width != original.Width || picture.Height != original.Height:
		return fmt.Sprintf("%s, scaled to %dx%d", original, picture.Width, picture.Height)
	}
	return original.String()
}

func (i Image) line() string {
	line := "  " + strings.TrimSpace(i.ID+" "+i.outcome())
	if i.BeforeRestart {
		line += ", from before the restart"
	}
	if i.Count > 0 {
		line += fmt.Sprintf(", In[%d]", i.Count)
	}
	if i.Code != "" {
		line += ": " + termtext.Line(i.Code, 80)
	}
	return line
}
