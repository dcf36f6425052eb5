package panel

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/tool/tools"
)

type object = map[string]any

// look calls a reading tool on the kernel in the request's path, and decodes its data into out.
// Each call has its own session, so that no page drains what another should show.
func (p *Panel) look(r *http.Request, tool *tools.Tool, arguments object, out any) (tools.Result, error) {
	p.looking.RLock()
	defer p.looking.RUnlock()
	kernel, err := p.kernels.named(r)
	if err != nil {
		return tools.Result{}, err
	}
	if kernel.Disconnected {
		return tools.Result{}, fault.New(fault.Denied, "This kernel is disconnected, so the panel leaves it alone too. Connect it to look.")
	}
	arguments["kernel"] = kernel.ID
	result := p.registry.NewSession().CallAs(r.Context(), tools.Caller{Client: "panel"}, tool, arguments)
	if result.Err != nil {
		return result, result.Err
	}
	data, err := json.Marshal(result.Data)
	if err != nil {
		return result, err
	}
	return result, json.Unmarshal(data, out)
}

// timeline returns the newest runs, newest first. A tool's page is sized for a model, so it may take several.
func (p *Panel) timeline(r *http.Request) (any, error) {
	limit, err := strconv.Atoi(r.URL.Query().Get("limit"))
	if err != nil || limit < 1 {
		return nil, fault.New(fault.InvalidInput, "Pass limit, the number of runs to show, from 1 up.")
	}
	limit = min(limit, limits.Runs)
	runs := []object{}
	for offset := 0; ; {
		var page struct {
			Runs  []object
			Total int
		}
		if _, err := p.look(r, tools.GetActivity, object{"limit": float64(limit - offset), "offset": float64(offset)}, &page); err != nil {
			return nil, err
		}
		for _, run := range slices.Backward(page.Runs) {
			// A run that starts between two pages shifts the second.
			if !slices.ContainsFunc(runs, func(had object) bool { return had["id"] == run["id"] }) {
				runs = append(runs, run)
			}
		}
		if offset += len(page.Runs); len(page.Runs) == 0 || offset >= min(limit, page.Total) {
			return object{"runs": runs, "total": page.Total}, nil
		}
	}
}

func (p *Panel) variables(r *http.Request) (any, error) {
	const maxShown = 300
	var list object
	_, err := p.look(r, tools.ListVariables, object{"filter": r.URL.Query().Get("filter")}, &list)
	if all, _ := list["variables"].([]any); len(all) > maxShown {
		list["variables"] = all[:maxShown]
	}
	return list, err
}

// check compares the kernel with its saved notebook.
func (p *Panel) check(r *http.Request) (any, error) {
	const maxShown = 50
	var check tools.StateCheck
	_, err := p.look(r, tools.CheckState, object{}, &check)
	return object{
		"agrees": check.Agrees(), "findings": check.Findings[:min(len(check.Findings), maxShown)], "total": len(check.Findings),
		"notes": check.Notes, "advice": check.Advice, "savedAt": check.SavedAt,
	}, err
}

// images describes the kept images, newest first.
func (p *Panel) images(r *http.Request) (any, error) {
	var list struct {
		Images  []object `json:"images"`
		Dropped int      `json:"droppedImages"`
	}
	result, err := p.look(r, tools.GetImages, object{}, &list)
	for i, image := range list.Images {
		image["version"] = result.Images[i].Seq // an updated display keeps its id
		image["drawn"] = imaging.Describe(result.Images[i]).IsChart()
	}
	slices.Reverse(list.Images)
	return list, err
}

// original never gives an image its own type, so that no browser takes an SVG for a document.
func (p *Panel) original(w http.ResponseWriter, r *http.Request) {
	result, err := p.look(r, tools.GetImages, object{"ids": []any{r.PathValue("image")}}, new(object))
	if err == nil && len(result.Images) == 0 {
		err = fault.New(fault.NotFound, "That image is no longer kept. Run its cell again.")
	}
	var data []byte
	if err == nil {
		data, err = p.fileOf(r, result)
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
func (p *Panel) fileOf(r *http.Request, result tools.Result) ([]byte, error) {
	image := result.Images[0]
	if imaging.Describe(image).IsChart() {
		drawing, err := p.registry.Draw(r.Context(), result.Kernel, image)
		return drawing.PNG, err
	}
	data, _, err := imaging.Original(image)
	return data, err
}
