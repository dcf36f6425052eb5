package tools

import (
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
	"github.com/kerneltap/kerneltap/internal/kernel"
)

// GetImages returns the plots that a client has not had yet.
var GetImages = liveTool[imagesArguments]{
	Tool: Tool{
		Name: "get_images", Title: "Get plots and images", ReadOnly: true, Stateful: true, listens: true,
		Description: "Get the newest plots, charts and images that the kernel displayed and you have not had yet. They are captured automatically; the newest 20 are kept.",
	},
	empty: imageList{},
	run:   getImages,
}.define()

type imagesArguments struct {
	IDs      []string `json:"ids" help:"Fetch these kept images, again if need be"`
	Limit    int      `json:"limit" min:"1" max:"20" help:"How many; default 4"`
	Variable string   `json:"variable" help:"Draw this figure, image or chart instead; only while the kernel is idle"`
}

type imageList struct {
	Images        []imageData `json:"images"`
	Kept          []string    `json:"kept"` // ids of the others
	DroppedImages int         `json:"droppedImages"`
}

type imageData struct {
	ID string `json:"id"` // empty for a variable's, which is not kept
	imaging.Info
	Chart         string `json:"chart,omitempty"` // a chart's summary
	Run           string `json:"run"`
	Count         int    `json:"count,omitzero"`
	Code          string `json:"code"`
	BeforeRestart bool   `json:"beforeRestart,omitzero"`
}

const defaultImages = 4

func getImages(ctx context.Context, s *Session, target *kernel.Kernel, arguments imagesArguments) (Result, error) {
	if arguments.Variable != "" {
		return s.imageOfVariable(ctx, target, arguments)
	}
	kept := s.images(target)
	chosen, err := s.claimImages(target, kept, arguments)
	if err != nil {
		return Result{}, err
	}

	var result Result
	var lines []string
	list := imageList{DroppedImages: target.History.Summary().DroppedImages}
	for _, image := range s.showClaimed(ctx, target, chosen) {
		data := imageDataOf(image.Image)
		lines, list.Images = append(lines, data.line(image)), append(list.Images, data)
		result.add(image)
	}

	text := &page{}
	text.linef("Captured %d image(s)%s", len(lines), imageHeadingEnd(len(lines), len(kept)))
	text.fill(len(lines), func(i int) string { return lines[i] })
	for _, image := range kept {
		if !slices.ContainsFunc(list.Images, func(data imageData) bool { return data.ID == image.ID }) {
			list.Kept = append(list.Kept, image.ID)
		}
	}
	s.writeOtherImages(text, target, kept, list)
	writeUnread(text, target)
	result.Text, result.Data = text.String(), list
	return result, nil
}

func (s *Session) imageOfVariable(ctx context.Context, target *kernel.Kernel, arguments imagesArguments) (Result, error) {
	if len(arguments.IDs) > 0 {
		return Result{}, fault.New(fault.InvalidInput, "Give ids or variable, not both.")
	}
	if err := target.RequireIdle(ctx); err != nil {
		return Result{}, err
	}
	drawing, cancel := forDrawing(ctx, drawingTimeout)
	defer cancel()
	inKernel, cancel := context.WithTimeout(drawing, charts.Deadline)
	defer cancel()
	drawn, err := target.Draw(inKernel, arguments.Variable)
	if err != nil {
		return Result{}, err
	}
	name := termtext.Line(s.redact(arguments.Variable), 80)
	image := s.show(drawing, drawing, target, []capture.Image{{Code: name, Chart: s.redact(drawn.Chart), Formats: drawn.Formats}})[0]
	data := imageDataOf(image.Image)
	result := Result{
		Text: "Drew " + name + ": " + data.outcome(image),
		Data: imageList{Images: []imageData{data}, DroppedImages: target.History.Summary().DroppedImages},
	}
	result.add(image)
	return result, nil
}

// claimImages marks the images as had at once, so that two calls at a time do not return the same ones.
func (s *Session) claimImages(target *kernel.Kernel, kept []capture.Image, arguments imagesArguments) ([]capture.Image, error) {
	keptIDs := make([]string, len(kept))
	for i, image := range kept {
		keptIDs[i] = image.ID
	}
	for _, id := range arguments.IDs {
		if !slices.Contains(keptIDs, id) {
			return nil, fault.New(fault.NotFound, "No kept image has the id %q. Kept: [%s].", termtext.Line(id, 60), strings.Join(keptIDs, ", "))
		}
	}
	limit := arguments.Limit
	switch {
	case limit > 0:
	case len(arguments.IDs) > 0 || s.audience == Person:
		limit = limits.Images
	default:
		limit = defaultImages
	}

	var chosen []capture.Image
	s.withCursor(target, func(c *cursor) {
		had := map[uint64]bool{} // made anew, to forget the dropped ones
		for _, image := range slices.Backward(kept) {
			wanted := slices.Contains(arguments.IDs, image.ID) || len(arguments.IDs) == 0 && !c.imagesHad[image.Seq]
			had[image.Seq] = c.imagesHad[image.Seq]
			if wanted && len(chosen) < limit {
				chosen, had[image.Seq] = slices.Insert(chosen, 0, image), true
			}
		}
		c.imagesHad = had
	})
	return chosen, nil
}

func imageHeadingEnd(returned, kept int) string {
	switch {
	case returned > 0:
		return ":"
	case kept > 0:
		return " that you have not had."
	}
	return "."
}

func imageDataOf(image capture.Image) imageData {
	return imageData{image.ID, imaging.Describe(image), image.Chart, image.RunID, image.Count, image.Code, image.BeforeRestart}
}

func (d imageData) outcome(image shownImage) string {
	picture, original := image.picture, image.picture.Original
	switch {
	case picture.Data == nil && image.remark != "":
		return "not shown: " + image.remark
	case picture.Data == nil && d.Chart != "":
		return d.String() + " [" + d.Chart + "]"
	case picture.Data == nil:
		return d.String()
	case original.IsChart() || original.Format == imaging.FormatSVG:
		return strings.TrimSpace(fmt.Sprintf("%s, drawn at %dx%d %s", original, picture.Width, picture.Height, image.remark))
	case picture.Width != original.Width || picture.Height != original.Height:
		return fmt.Sprintf("%s, scaled to %dx%d", original, picture.Width, picture.Height)
	}
	return original.String()
}

func (d imageData) line(image shownImage) string {
	line := "  " + d.ID + " " + d.outcome(image)
	if d.BeforeRestart {
		line += ", from before the restart"
	}
	if d.Count > 0 {
		line += fmt.Sprintf(", In[%d]", d.Count)
	}
	if d.Code != "" {
		line += ": " + termtext.Line(d.Code, 80)
	}
	return line
}

func (s *Session) writeOtherImages(text *page, target *kernel.Kernel, kept []capture.Image, list imageList) {
	var pending, had []string
	s.withCursor(target, func(c *cursor) {
		for _, image := range kept {
			switch {
			case !slices.Contains(list.Kept, image.ID):
			case c.imagesHad[image.Seq]:
				had = append(had, image.ID)
			default:
				pending = append(pending, image.ID)
			}
		}
	})
	if len(pending) > 0 {
		text.line("Still pending, for the next call: " + strings.Join(pending, ", "))
	}
	if len(had) > 0 {
		text.line("Had before, and kept for ids: " + strings.Join(had, ", "))
	}
	if list.DroppedImages > 0 {
		text.linef("%s dropped: only the newest %d are kept, within %d MiB.", termtext.Count(list.DroppedImages, "older image"), limits.Images, limits.ImageBytes>>20)
	}
	switch recorded := target.RecordedSince(); {
	case len(kept) > 0:
	case !recorded.IsZero():
		text.linef("No plot has been shown since recording began, %s. The kernel does not keep earlier ones.", ago(recorded))
	case s.audience == Person && target.Server() != "":
		text.line("A kernel does not keep its plots, and this one is not being recorded. Pass --follow to catch those to come, or record them with `kerneltap connect URL --record`.")
	case s.audience == Person:
		text.line("A kernel does not keep its plots, and this one is not being recorded. Pass --follow to catch those to come, or record them with `kerneltap connect`.")
	default:
		recording := "%load_ext kerneltap"
		if language := target.Info().Language; language != "" && language != "python" {
			recording = "kerneltap connect"
		}
		if target.Server() != "" {
			recording = "kerneltap connect URL --record"
		}
		text.linef("Plots shown before kerneltap attached (%s) are missing: the kernel does not keep them. The user can run the cell again; `%s` keeps plots from then on.", ago(target.Attached), recording)
	}
	if problem := target.RecordingProblem(); problem != "" {
		text.line("The recording stopped, so plots may be missing: " + problem)
	}
}
