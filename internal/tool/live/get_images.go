package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/image/charts"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
	"github.com/kerneltap/kerneltap/internal/tool/redact"
)

// GetImages returns the plots that a client has not had yet.
var GetImages = tool.Define(tool.Definition[imagesArguments, Images]{
	Spec: tool.Spec{
		Name: "get_images", Title: "Get plots and images", Effect: tool.Reads, Kernel: tool.OptionalKernel, Stateful: true,
		Description: "Get the newest plots, charts and images that the kernel displayed and you have not had yet. The newest 20 are kept. content[0] is text; the images follow it.",
	},
	Run:           getImages,
	Cached:        func(arguments imagesArguments) bool { return arguments.Variable == "" },
	WithoutKernel: func(arguments imagesArguments) bool { return arguments.Path != "" },
})

type imagesArguments struct {
	IDs      []string `json:"ids" help:"Fetch these kept images, again if need be"`
	Limit    int      `json:"limit" min:"1" max:"20" help:"How many; default 4"`
	Variable string   `json:"variable" help:"Draw this instead: numbers as a line chart, even in mid-cell; a figure when idle"`
	Path     string   `json:"path" help:"Get those in this notebook's outputs instead"`
	Cell     int      `json:"cell" min:"1" help:"With path: only the cell at this position"`
}

// Images is what GetImages returns.
type Images struct {
	Images        Gallery  `json:"images"`
	Kept          []string `json:"kept"` // ids of the others
	DroppedImages int      `json:"droppedImages"`

	Drawn   bool     `json:"-"` // the one image is a variable's
	Outputs string   `json:"-"` // if they are from a notebook's outputs, which
	Pending []string `json:"-"` // those of Kept that the client has not had
	Notes   []string `json:"-"` // what may be missing
}

const defaultImages = 4

func getImages(ctx context.Context, c *tool.Call, arguments imagesArguments) (Images, error) {
	if arguments.Path != "" || arguments.Cell > 0 {
		return imagesOfPath(ctx, c, arguments)
	}
	if arguments.Variable != "" {
		return drawVariable(ctx, c, arguments)
	}
	kept := c.Kernel.Images()
	var keptIDs []string
	for _, image := range kept {
		keptIDs = append(keptIDs, image.ID)
	}
	for _, id := range arguments.IDs {
		if !slices.Contains(keptIDs, id) {
			return Images{}, fault.New(fault.NotFound, "No kept image has the id %q. Kept: [%s].", termtext.Line(id, 60), strings.Join(keptIDs, ", "))
		}
	}
	limit := defaultImages
	if len(arguments.IDs) > 0 || c.Audience == tool.User {
		limit = limits.Images
	}
	list := Images{DroppedImages: c.Kernel.Summary().DroppedImages}
	list.Images = showNewest(ctx, c, kept, arguments.IDs, cmp.Or(arguments.Limit, limit))
	list.Kept = slices.DeleteFunc(keptIDs, list.Images.has)
	tool.Remember(c, func(had *imagesHad) {
		for _, image := range kept {
			if !(*had)[image.Seq] && !list.Images.has(image.ID) {
				list.Pending = append(list.Pending, image.ID)
			}
		}
	})
	if len(kept) == 0 {
		if fallback, found := earlierImages(ctx, c, cmp.Or(arguments.Limit, limit)); found {
			return fallback, nil
		}
		list.Notes = append(list.Notes, whyNoImages(c.Kernel, c.Audience))
	}
	if problem := c.Kernel.RecordingProblem(); problem != "" {
		list.Notes = append(list.Notes, "The recording stopped, so plots may be missing: "+problem)
	}
	list.Notes = append(list.Notes, lostMessages(c.Kernel.Status())...)
	return list, nil
}

func drawVariable(ctx context.Context, c *tool.Call, arguments imagesArguments) (Images, error) {
	if len(arguments.IDs) > 0 {
		return Images{}, fault.New(fault.InvalidInput, "Give ids or variable, not both.")
	}
	if images, err := drawCurves(ctx, c, arguments.Variable); images.Drawn || err != nil {
		return images, err
	}
	// This has the short deadline, so that the long one is not spent on a cell that began before we attached.
	if err := c.Kernel.RequireIdle(ctx); err != nil {
		return Images{}, err
	}
	drawing, cancel := c.Extend(drawingTimeout)
	defer cancel()
	inKernel, cancel := context.WithTimeout(drawing, charts.Deadline)
	defer cancel()
	drawn, err := c.Kernel.Draw(inKernel, arguments.Variable)
	if err != nil {
		return Images{}, err
	}
	image := capture.Image{Code: termtext.Line(c.Redactor.Text(arguments.Variable), 80), Chart: drawn.Chart, Formats: drawn.Formats}
	return Images{Images: show(drawing, drawing, c, []capture.Image{image}), DroppedImages: c.Kernel.Summary().DroppedImages, Drawn: true}, nil
}

func whyNoImages(kernel *redact.Kernel, to tool.Audience) string {
	if recorded := kernel.RecordedSince(); !recorded.IsZero() {
		return fmt.Sprintf("No plot has been shown since recording began, %s. The kernel does not keep earlier ones.", termtext.Ago(recorded))
	}
	record := "kerneltap connect"
	if language := kernel.Language(); kernel.Server() != "" {
		record += " URL --record"
	} else if language == "" || language == "python" {
		record = to.Pick("%load_ext kerneltap", record)
	}
	return to.Pick(
		fmt.Sprintf("Plots shown before kerneltap attached (%s) are missing: the kernel does not keep them. The user can run the cell again; `%s` keeps plots from then on.", termtext.Ago(kernel.Attached()), record),
		fmt.Sprintf("A kernel does not keep its plots, and this one is not being recorded. Pass --follow to catch those to come, or record them with `%s`.", record))
}

// Text has a line for each image, in the order of the pictures.
func (l Images) Text(tool.Audience) string {
	if l.Drawn {
		return strings.Join(append([]string{"Drew " + l.Images[0].Code + ": " + l.Images[0].outcome()}, l.Notes...), "\n")
	}
	text := &page.Builder{}
	switch {
	case l.Outputs != "":
		text.Linef("%d image(s) from %s:", len(l.Images), l.Outputs)
	case len(l.Images) > 0:
		text.Linef("Captured %d image(s):", len(l.Images))
	case len(l.Kept) > 0:
		text.Linef(`Captured 0 image(s) that you have not had. To get the last one again, pass ids: [%q].`, l.Kept[len(l.Kept)-1])
	default:
		text.Line("Captured 0 image(s).")
	}
	text.Fill(len(l.Images), func(i int) string { return l.Images[i].line() })
	if len(l.Pending) > 0 {
		text.Line("Still pending, for the next call: " + strings.Join(l.Pending, ", "))
	}
	if had := slices.DeleteFunc(slices.Clone(l.Kept), func(id string) bool { return slices.Contains(l.Pending, id) }); len(had) > 0 {
		text.Line("Had before, and kept for ids: " + strings.Join(had, ", "))
	}
	if l.DroppedImages > 0 {
		text.Linef("%s dropped: only the newest %d are kept, within %d MiB.", termtext.Count(l.DroppedImages, "older image"), limits.Images, limits.ImageBytes>>20)
	}
	for _, note := range l.Notes {
		text.Line(note)
	}
	return text.String()
}

// Pictures returns those of the images that can be shown.
func (l Images) Pictures() []imaging.Rendered { return l.Images.Pictures() }
