package inspect_test

import (
	"bytes"
	"image/png"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func (l *inspection) draw(t *testing.T, name string) ([]byte, error) {
	t.Helper()
	var answer struct {
		Bundle map[string][]byte `json:"bundle"`
	}
	err := l.Call(patient(t), inspect.OpDraw, map[string]string{"name": name}, &answer)
	return answer.Bundle["image/png"], err
}

func rDraw(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
	kernel.MustRun(`p <- ggplot2::ggplot(mtcars, ggplot2::aes(wt, mpg)) + ggplot2::geom_jitter()
		broken <- p + ggplot2::aes(colour = nowhere); circle <- grid::circleGrob(); n <- 1
		endless <- p + ggplot2::aes(colour = { repeat NULL })
		plot(1:3); recorded <- recordPlot(); last <- ggplot2::ggplot(); ggplot2::set_last_plot(last); set.seed(1)
		page <- tempfile(); pdf(page, compress = FALSE); own <- dev.cur(); plot(1:3)`)
	const state = `cat(.Random.seed, dev.list(), identical(ggplot2::last_plot(), last), dir(tempdir()))`
	before, seen := kernel.MustRun(state).Stdout, len(kernel.Messages())
	for _, name := range []string{"p", "circle", "recorded"} {
		data, err := l.draw(t, name)
		want(t, "the error", err, nil)
		picture, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		want(t, name+"'s size", picture.Bounds().Max.String(), "(840,840)")
		if len(data) < 3000 {
			t.Errorf("%s is blank: %d bytes", name, len(data))
		}
	}
	_, err := l.draw(t, "broken")
	wantError(t, err, inspect.ErrInvalid, "nowhere")
	_, err = l.draw(t, "n")
	wantError(t, err, inspect.ErrUnsupported, "cannot be drawn")
	if l.Call(brief(t), inspect.OpDraw, map[string]string{"name": "endless"}, new(any)) == nil {
		t.Error("an endless plot was drawn")
	}
	want(t, "the state", kernel.MustRun(state).Stdout, before)
	wantQuiet(t, kernel.Messages()[seen:])
	finished := kernel.MustRun(`invisible(dev.set(own)); lines(3:1); invisible(dev.off())
		cat(sum(grepl("/Type /Page ", readLines(page), useBytes = TRUE)))`)
	want(t, "pages of the half-built plot", finished.Stdout, "1")
}
