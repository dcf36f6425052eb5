package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/image/charts"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/kernel"
)

// drawingTimeout bounds all the drawing of one call. Many hosts give up on a call after a minute.
const drawingTimeout = charts.Deadline + 15*time.Second

// unhurriedKey holds a call's context from before the deadline of a reading tool was put on it.
type unhurriedKey struct{}

// forDrawing trades the deadline of a reading tool for a longer one. The caller can still cancel.
func forDrawing(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if unhurried, ok := ctx.Value(unhurriedKey{}).(context.Context); ok {
		ctx = unhurried
	}
	return context.WithTimeout(ctx, timeout)
}

// shownImage is what became of an image on its way to a model.
type shownImage struct {
	capture.Image
	picture imaging.Rendered
	remark  string // what the picture lacks, or why there is none
	late    bool   // time ran out before it had a fair turn
}

// show makes the pictures, in the order given. A user gets the originals instead.
func (s *Session) show(ctx, drawing context.Context, target *kernel.Kernel, images []capture.Image) []shownImage {
	all := make([]shownImage, len(images))
	undrawn := map[int]*imaging.Undrawn{}
	for i, image := range slices.Backward(images) { // the newest matter most if time runs out
		if all[i].Image = image; s.audience == Person {
			continue
		}
		picture, err := imaging.ForModel(ctx, image)
		if chart, ok := errors.AsType[*imaging.Undrawn](err); ok {
			undrawn[i] = chart
		} else if all[i].picture = picture; err != nil {
			all[i].remark, all[i].late = termtext.Line(s.redact(err.Error()), 450), ctx.Err() != nil
		}
	}
	// Charts come last, so that no renderer takes time or processor from the rest.
	var drawers sync.WaitGroup
	for i, chart := range undrawn {
		drawers.Go(func() {
			drawn, err := s.charts.Draw(drawing, chart, target.LocalPID())
			if all[i].remark = drawn.Missing; err == nil {
				all[i].picture, err = chart.Drawn(drawing, drawn.PNG)
			}
			if err != nil {
				all[i].remark, all[i].late = s.whyUndrawn(chart, err), drawing.Err() != nil
			}
		})
	}
	drawers.Wait()
	return all
}

func (r *Registry) whyUndrawn(chart *imaging.Undrawn, err error) string {
	return strings.TrimSpace(fmt.Sprintf("%s: %s. %s", chart.Info, r.redact(err.Error()), termtext.Line(r.redact(chart.Summary), 600)))
}

// showClaimed is show for claimed images. Those that do not reach the client are pending again.
func (s *Session) showClaimed(ctx context.Context, target *kernel.Kernel, images []capture.Image) []shownImage {
	drawing, cancel := forDrawing(ctx, drawingTimeout)
	defer cancel()
	return slices.DeleteFunc(s.show(ctx, drawing, target, images), func(image shownImage) bool {
		lost := image.late || errors.Is(drawing.Err(), context.Canceled)
		if lost {
			s.withCursor(target, func(c *cursor) { delete(c.imagesHad, image.Seq) })
		}
		return lost
	})
}

// addImagesOf returns a run's newest images as get_images would.
func (s *Session) addImagesOf(ctx context.Context, target *kernel.Kernel, run capture.Run, text *page, result *Result) {
	if len(run.ImageIDs) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, readingTimeout)
	defer cancel()
	kept := s.images(target)
	var ids []string
	for _, image := range kept {
		if image.RunID == run.ID {
			ids = append(ids, image.ID)
		}
	}
	if len(ids) == 0 {
		return
	}
	chosen, _ := s.claimImages(target, kept, imagesArguments{IDs: ids, Limit: defaultImages}) // all are kept
	for _, image := range s.showClaimed(ctx, target, chosen) {
		ids = slices.DeleteFunc(ids, func(id string) bool { return id == image.ID })
		text.line("  " + imageData{ID: image.ID, Info: imaging.Describe(image.Image)}.line(image))
		result.add(image)
	}
	if len(ids) > 0 && s.audience == Agent {
		text.line("Still pending, for get_images: " + strings.Join(ids, ", "))
	}
}

func (r *Result) add(image shownImage) {
	r.Images = append(r.Images, image.Image)
	if image.picture.Data != nil {
		r.Pictures = append(r.Pictures, image.picture)
	}
}

// Draw makes a PNG of an image's SVG or chart, for a user. The kernel is a Result's.
func (r *Registry) Draw(ctx context.Context, kernel string, image capture.Image) (charts.Drawing, error) {
	pid := 0
	for _, target := range r.Targets.Current() {
		if target.ID == kernel {
			pid = target.LocalPID()
		}
	}
	return r.draw(ctx, pid, imaging.Drawable(image))
}

func (r *Registry) draw(ctx context.Context, pid int, chart *imaging.Undrawn) (charts.Drawing, error) {
	if chart == nil {
		return charts.Drawing{}, fault.New(fault.InvalidInput, "That image is neither an SVG nor a chart.")
	}
	drawing, err := r.charts.Draw(ctx, chart, pid)
	if err != nil && ctx.Err() == nil {
		err = fault.New(fault.Unsupported, "Cannot draw the %s", r.whyUndrawn(chart, err))
	}
	return drawing, err
}
