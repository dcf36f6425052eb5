package panel

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/live"
)

type object = map[string]any

// read calls a reading tool on the kernel in the request's path.
// Each call has its own session, so that no page drains what another should show.
func read[V tool.Value](p *Panel, r *http.Request, t *tool.Tool, arguments object) (value V, err error) {
	p.inspecting.RLock()
	defer p.inspecting.RUnlock()
	kernel, err := p.kernels.named(r)
	if err != nil {
		return value, err
	}
	if kernel.Disconnected {
		return value, fault.New(fault.Denied, "This kernel is disconnected, so the panel leaves it alone too. Connect it to inspect it.")
	}
	arguments["kernel"] = kernel.ID
	value, err = tool.As[V](p.registry.NewSession().CallAs(r.Context(), tool.Caller{Client: "panel"}, t, arguments))
	if err != nil && kernel.attached != nil { // the tool can only guess why the kernel was silent
		if kernel.describe(kernel.attached); kernel.Condition != "" {
			err = fault.New(fault.KernelDead, "%s", kernel.Condition)
		}
	}
	return value, err
}

// saved lets the page notice a save, which the kernel gives no sign of.
func (p *Panel) saved(r *http.Request) (any, error) {
	kernel, err := p.kernels.named(r)
	if err != nil || kernel.attached == nil {
		return object{"savedAt": time.Time{}}, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), tool.ReadTimeout)
	defer cancel()
	return object{"savedAt": kernel.attached.LastSaved(ctx)}, nil
}

// activity returns the newest runs, newest first.
func (p *Panel) activity(r *http.Request) (any, error) {
	limit, err := strconv.Atoi(r.URL.Query().Get("limit"))
	if err != nil || limit < 1 {
		return nil, fault.New(fault.InvalidInput, "Pass limit, the number of runs to show, from 1 up.")
	}
	activity, err := read[live.Activity](p, r, live.GetActivity, object{"limit": float64(min(limit, limits.Runs))})
	slices.Reverse(activity.Runs)
	return activity, err
}

func (p *Panel) variables(r *http.Request) (any, error) {
	const maxShown = 300
	list, err := read[live.Variables](p, r, live.ListVariables, object{"filter": r.URL.Query().Get("filter")})
	list.Variables = list.Variables[:min(len(list.Variables), maxShown)]
	return list, err
}

// check compares the kernel with its saved notebook.
func (p *Panel) check(r *http.Request) (any, error) {
	const maxShown = 50
	check, err := read[live.StateCheck](p, r, live.CheckState, object{"saved": true})
	return object{
		"agrees": check.Agrees(), "findings": check.Findings[:min(len(check.Findings), maxShown)], "total": len(check.Findings),
		"notes": check.Notes, "advice": check.Advice, "savedAt": check.SavedAt,
	}, err
}

type imageView struct {
	live.Image
	Version uint64 `json:"version"` // an updated display keeps its id
	Drawn   bool   `json:"drawn"`
}

// images describes the kept images, newest first.
func (p *Panel) images(r *http.Request) (any, error) {
	list, err := read[live.Images](p, r, live.GetImages, object{})
	var views []imageView
	for _, image := range slices.Backward(list.Images) {
		views = append(views, imageView{image, image.Original.Seq, image.IsChart()})
	}
	return object{"images": views, "droppedImages": list.DroppedImages}, err
}

// original never gives an image its own type, so that no browser takes an SVG for a document.
func (p *Panel) original(w http.ResponseWriter, r *http.Request) {
	list, err := read[live.Images](p, r, live.GetImages, object{"ids": []any{r.PathValue("image")}})
	if err == nil && len(list.Images) == 0 {
		err = fault.New(fault.NotFound, "That image is no longer kept. Run its cell again.")
	}
	var data []byte
	if err == nil {
		data, err = p.fileOf(r, list.Images[0])
	}
	if err != nil {
		writeError(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", "attachment")
	_, _ = w.Write(data)
}

// fileOf gives a chart as a picture, so that its specification never reaches the page.
func (p *Panel) fileOf(r *http.Request, image live.Image) ([]byte, error) {
	if image.IsChart() {
		drawing, err := p.registry.Draw(r.Context(), r.PathValue("kernel"), image.Original)
		return drawing.PNG, err
	}
	data, _, err := imaging.Original(image.Original)
	return data, err
}
