package remote

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

type kernelspecs map[string]struct {
	Spec struct {
		Argv     []string `json:"argv"`
		Language string   `json:"language"`
	} `json:"spec"`
}

// Candidate is a kernel that could be connected.
type Candidate struct {
	File
	State string
}

// Kernels finds the server that a URL leads to, and returns the kernels that the URL names there: at least one.
// wanted is how the user named one, if they did. It overrides the URL, and is tried as an id where there is no list.
func (l Location) Kernels(ctx context.Context, credentials Credentials, wanted string) ([]Candidate, error) {
	api, at, specs, err := l.reach(ctx, credentials)
	if err != nil {
		return nil, err
	}
	defer api.Close()
	if wanted != "" {
		at.path, at.kernelID = "", ""
	}
	sessions, _ := api.Sessions(ctx) // a gateway has none
	kernels, err := kernelsAt(ctx, api, at, wanted)
	if err != nil {
		return nil, err
	}
	var all []Candidate
	for _, kernel := range kernels {
		spec := specs[kernel.Name].Spec
		all = append(all, Candidate{State: kernel.ExecutionState, File: File{Access: api.Access(), KernelID: kernel.ID, Description: Description{
			Notebook: sessions.NotebookOf(kernel.ID), SpecName: kernel.Name, Language: strings.ToLower(spec.Language), Kind: discovery.KindOfSpec(spec.Argv),
		}}})
	}
	named := slices.DeleteFunc(slices.Clone(all), func(c Candidate) bool { return !sessions.Joins(at.path, c.KernelID) })
	switch {
	case len(named) > 0:
		return named, nil
	case isNotebook(at.path):
		return nil, fault.New(fault.NoKernel, "%s has no running kernel on %s. Open it in the browser, then connect again.", termtext.Line(at.path, 200), at.base)
	case len(all) == 0:
		return nil, fault.New(fault.NoKernel, "No kernel is running on %s. Open a notebook there, then connect again.", at.base)
	}
	return all, nil
}

// kernelsAt is for a server that has taken the token, so a refusal is of the listing alone.
func kernelsAt(ctx context.Context, s *server.Client, at place, wanted string) ([]server.Kernel, error) {
	if at.kernelID == "" {
		kernels, err := s.Kernels(ctx)
		if !errors.Is(err, server.ErrDenied) {
			return kernels, err
		}
	}
	if id := cmp.Or(at.kernelID, wanted); id != "" {
		kernel, err := s.Kernel(ctx, id)
		if at.kernelID != "" || !errors.Is(err, server.ErrNoSuchPath) {
			return []server.Kernel{kernel}, err
		}
	}
	return nil, fault.New(fault.NoKernel, "%[1]s does not list its kernels, as is usual for a gateway. Connect to %[1]s/api/kernels/ID, with the kernel's whole id.", at.base)
}

// reach tries each reading of the URL, with each token that may go there.
func (l Location) reach(ctx context.Context, credentials Credentials) (*server.Client, place, kernelspecs, error) {
	var first error
	for _, at := range l.places {
		ways, err := credentials.ways(at, l.token)
		for _, access := range ways {
			var api *server.Client
			var specs kernelspecs
			if api, specs, err = fetchKernelspecs(ctx, access, at.hub); err == nil {
				at.base = api.Access().URL
				return api, at, specs, nil
			}
			slog.Debug("no server reached", "url", access.URL, "error", err)
			if !errors.Is(err, server.ErrDenied) {
				break
			}
		}
		// Only a wrong path is worth another reading: a stopped named server must not turn into the default one.
		if !errors.Is(err, server.ErrNoSuchPath) && !errors.Is(err, server.ErrRedirected) {
			return nil, at, nil, err
		}
		first = cmp.Or(first, err)
	}
	return nil, place{}, nil, first
}

// fetchKernelspecs asks for the kernelspecs, which every server and gateway gives to a good token.
func fetchKernelspecs(ctx context.Context, access Access, hub bool) (_ *server.Client, _ kernelspecs, err error) {
	if hub {
		if access.URL, err = ownServer(ctx, access); err != nil {
			return nil, nil, err
		}
	}
	api, err := server.New(access)
	if err != nil {
		return nil, nil, err
	}
	var answer struct {
		Kernelspecs kernelspecs `json:"kernelspecs"`
	}
	if err = api.Get(ctx, "/api/kernelspecs", &answer); err == nil && answer.Kernelspecs == nil {
		err = api.NotJupyter()
	}
	if err != nil {
		api.Close()
		return nil, nil, err
	}
	return api, answer.Kernelspecs, nil
}

// ownServer asks a Hub whose token this is.
func ownServer(ctx context.Context, access Access) (string, error) {
	hub, err := server.New(access)
	if err != nil {
		return "", err
	}
	defer hub.Close()
	var user struct {
		Name string `json:"name"`
	}
	if err = hub.Get(ctx, "/hub/api/user", &user); err == nil && user.Name == "" {
		err = hub.NotJupyter()
	}
	return access.URL + "/user/" + url.PathEscape(user.Name), err
}
