package connect

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/targets"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

const (
	serverTimeout = 20 * time.Second
	replayNotice  = "Like a second browser tab, kerneltap can cost a browser that loses its connection the replay of the output that it missed."
)

// Options holds the flags of `connect`.
type Options struct {
	Token  remote.Token
	CAFile string // absolute
	Kernel string // chooses among a server's kernels
	Record bool   // a local kernel is recorded in any case
}

// Connect is Choose for a query that may also be a URL, or lead to a server in the settings.
func Connect(ctx context.Context, config settings.Settings, set *targets.Set, query string, options Options) (Outcome, error) {
	store, err := choices.Open()
	if err != nil {
		return Outcome{}, storeFailure(err)
	}
	search := search{remote.Credentials{Token: options.Token, CAFile: options.CAFile, Servers: config.Servers, Connected: remote.List(store.RemoteDir())}}
	var found remote.Candidate
	if remote.IsURL(query) {
		found, err = search.byURL(ctx, query, options.Kernel)
	} else if servers := search.credentials.Configured(query); query != "" && len(servers) > 0 {
		found, err = search.among(ctx, servers, options.Kernel)
	} else if options != (Options{Record: options.Record}) {
		// Never try a token on several servers.
		return Outcome{}, fault.New(fault.InvalidInput, "--token-file, --ca-file and --kernel go with a server. Give its URL, with its http:// or https://.")
	} else if info, notFound := set.Find(ctx, query); notFound == nil {
		return apply(ctx, config, info, choices.Connected, options.Record)
	} else if path := discovery.Canonical(query); fault.Of(notFound, fault.NoKernel).Code == fault.NoKernel && store.Hides(path) {
		return withoutKernel(config, path, "is no longer disconnected", store.Unhide(path))
	} else {
		found, err = search.inSettings(ctx, query, notFound)
	}
	if err != nil {
		return Outcome{}, fault.Of(err, fault.Timeout)
	}
	if info, isLocal := findLocal(ctx, set, found.KernelID); isLocal {
		outcome, err := apply(ctx, config, info, choices.Connected, true)
		outcome.Message += " It runs on this machine, so it is reached directly and no token is kept."
		return outcome, err
	}
	return connectRemote(ctx, config, store, found, options.Record)
}

func connectRemote(ctx context.Context, config settings.Settings, store *choices.Store, found remote.Candidate, record bool) (Outcome, error) {
	path, err := found.Write(store.RemoteDir())
	if err != nil {
		return Outcome{}, storeFailure(err)
	}
	info := catalog.RemoteInfo(store, remote.Stored{File: found.File, Path: path})
	info.ServerState = found.State
	outcome, err := apply(ctx, config, info, choices.Connected, record)
	if err != nil {
		if !isNewerFormat(err) { // otherwise a later release wrote the file, and it must stay
			err = errors.Join(err, remote.Remove(path))
		}
		return outcome, err
	}
	if found.IsExposed() {
		outcome.Warnings = append(outcome.Warnings, "The token and the kernel's output cross the network unencrypted, since the URL is http. Use https or an SSH tunnel.")
	}
	ctx, cancel := context.WithTimeout(ctx, choiceTimeout)
	defer cancel()
	remote.Renew(ctx, store.RemoteDir(), found.Access)
	return outcome, nil
}

// findLocal finds a server's kernel among the user's own processes. A direct connection leaves a browser its replay of missed output.
func findLocal(ctx context.Context, set *targets.Set, id string) (catalog.KernelInfo, bool) {
	all := set.All(ctx)
	if i := slices.IndexFunc(all, func(k catalog.KernelInfo) bool { return k.ID == id && k.Running && !k.IsRemote() }); i >= 0 {
		return all[i], true
	}
	return catalog.KernelInfo{}, false
}

// findLocalByURL finds what `connect` made of a URL whose kernel runs on this machine.
func findLocalByURL(ctx context.Context, config settings.Settings, set *targets.Set, url string) (catalog.KernelInfo, bool) {
	ctx, cancel := context.WithTimeout(ctx, choiceTimeout/4)
	defer cancel()
	found, err := search{remote.Credentials{Servers: config.Servers}}.byURL(ctx, url, "")
	if err != nil {
		return catalog.KernelInfo{}, false
	}
	return findLocal(ctx, set, found.KernelID)
}

type search struct {
	credentials remote.Credentials
}

func (s search) byURL(ctx context.Context, url, wanted string) (remote.Candidate, error) {
	location, err := remote.ParseLocation(url)
	if err != nil {
		return remote.Candidate{}, err
	}
	return s.among(ctx, []remote.Location{location}, wanted)
}

// inSettings looks on every server of the settings for a kernel that is not on this machine.
func (s search) inSettings(ctx context.Context, query string, notFound error) (remote.Candidate, error) {
	servers, local := s.credentials.Configured(""), fault.Of(notFound, fault.NoKernel)
	if len(servers) == 0 || local.Code != fault.NoKernel || query == "" || filepath.Ext(query) == ".json" {
		return remote.Candidate{}, notFound
	}
	found, err := s.among(ctx, servers, query)
	if err != nil && fault.Of(err, fault.NoKernel).Code != fault.AmbiguousKernel {
		err = fault.New(fault.NoKernel, "%s Nor was it found on a server in your settings: %s", local.Message, fault.Of(err, fault.NoKernel).Message)
	}
	return found, err
}

// among searches the servers in parallel. One that fails does not hide the kernels of another.
func (s search) among(ctx context.Context, servers []remote.Location, wanted string) (remote.Candidate, error) {
	ctx, cancel := context.WithTimeout(ctx, serverTimeout)
	defer cancel()
	found, failures := make([][]remote.Candidate, len(servers)), make([]error, len(servers))
	var asking sync.WaitGroup
	for i, server := range servers {
		asking.Go(func() { found[i], failures[i] = server.Kernels(ctx, s.credentials, wanted) })
	}
	asking.Wait()
	candidates := slices.Concat(found...)
	if len(candidates) == 0 {
		return remote.Candidate{}, cmp.Or(failures...)
	}
	chosen, err := catalog.Pick(candidates, wanted)
	if err != nil && fault.Of(err, fault.NoKernel).Code == fault.NoKernel {
		err = cmp.Or(cmp.Or(failures...), err) // it may be on the one that failed
	}
	return chosen, err
}
