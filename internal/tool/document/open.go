package document

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/internal/audit/nbedit"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/launch"
	"github.com/kerneltap/kerneltap/internal/nb/edit"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	startTimeout = 60 * time.Second
	// tabTimeout is how long a page has to load a notebook and connect to its kernel.
	tabTimeout = 20 * time.Second
)

// Opening is how a notebook would get a kernel.
type Opening struct {
	// Spec is the kernel that would start. It is zero if the notebook has one.
	Spec launch.Spec
	// Server is the URL of the server that would start it, or "" for our own process.
	Server  string
	Creates bool
	// Missing is the kernelspec that the notebook names, if another stands in for it.
	Missing string

	d       *Document
	host    lab.Host
	renames bool // the file is to name another kernelspec
}

// PlanOpen chooses a kernel and its place, and changes nothing. The kernelspec's name may be "".
func (d *Document) PlanOpen(ctx context.Context, kernelspec string) (*Opening, error) {
	if !strings.EqualFold(filepath.Ext(d.Path), ".ipynb") {
		return nil, fault.New(fault.InvalidInput, "A notebook's name ends in .ipynb, and %q does not.", termtext.Line(d.Path, 300))
	}
	if err := d.requireReachable(); err != nil {
		return nil, err
	}
	info, err := os.Stat(d.file)
	o := &Opening{d: d, Creates: !d.InTab() && d.locator.inWorkspace(d.file) && (err != nil || info.Mode().IsRegular() && info.Size() == 0)}
	var saved ipynb.Kernel
	query := launch.Query{Name: kernelspec, Folders: d.folders()}
	if !o.Creates {
		content, err := d.ReadToAct(ctx, lab.ReadOptions{})
		if err != nil {
			return nil, err
		}
		_ = d.ChooseKernel(ctx, content) // it may have none
		if d.Kernel == nil && content.kernelID != "" {
			return nil, fault.New(fault.NoKernel, "The tab of %s has a kernel that you cannot see. Ask the user to connect it.", d.Path)
		}
		if book, err := ipynb.Read(content.data); err == nil {
			if saved = book.Kernel; kernelspec == "" {
				query.Name, query.Language = saved.Name, book.Language
			}
		}
	}
	if d.Kernel != nil && !d.hasEnded(d.Kernel) {
		return o, o.keepKernel(kernelspec)
	}
	if !d.locator.inWorkspace(d.file) || d.Kernel != nil && d.InTab() {
		return nil, fault.New(fault.KernelDead, "The kernel of %s has died. Try restart_kernel, or ask the user to restart it.", d.Path)
	}
	if err := o.choose(ctx, query); err != nil {
		return nil, err
	}
	if isOther := !strings.EqualFold(o.Spec.Name, saved.Name); kernelspec != "" {
		o.renames = isOther && !o.Creates
	} else if isOther {
		o.Missing = saved.Name
	}
	return o, nil
}

// hasEnded knows of our own process at once.
func (d *Document) hasEnded(k *kernel.Kernel) bool {
	if process := d.locator.Owned.Process(k.Info().ConnectionFile); process != nil {
		return process.ExitState() != nil
	}
	return k.State() == kernelproto.Dead
}

// folders are those in which a .venv is the notebook's, nearest first.
func (d *Document) folders() (all []string) {
	for dir := d.file; d.locator.inWorkspace(dir) && dir != d.locator.Settings.Workspace; {
		dir = filepath.Dir(dir)
		all = append(all, dir)
	}
	return all
}

func (o *Opening) keepKernel(kernelspec string) error {
	if has := o.d.Kernel.Info().SpecName; kernelspec != "" && !strings.EqualFold(has, kernelspec) {
		return fault.New(fault.Conflict, "%s already has a kernel (%s), which was left running. Leave out kernel_name to use it, or have it shut down first.",
			o.d.Path, cmp.Or(termtext.Line(has, 100), "of unknown kernelspec"))
	}
	return nil
}

// choose prefers a server, where the user can join in, unless that has only a stand-in for a kernelspec that we have.
func (o *Opening) choose(ctx context.Context, query launch.Query) error {
	own, err := launch.Find(query)
	isNamed := func(spec launch.Spec) bool { return strings.EqualFold(spec.Name, query.Name) }
	noStandIn := err == nil && own.Dir != "" && isNamed(own) && !o.d.InTab()
	for _, host := range o.d.locator.Tabs.Hosts(o.d.file) {
		if o.d.InTab() && !host.Has(o.d.presence.Tab) {
			continue
		}
		specs, _ := host.API.Kernelspecs(ctx) // one that does not answer offers none
		if spec, found := launch.FindOnServer(specs, query); found && (isNamed(spec) || !noStandIn) {
			o.Spec, o.Server, o.host = spec, host.API.Access().URL, host
			return nil
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case o.d.InTab():
		return fault.New(fault.NotFound, "The server of the notebook's tab has no kernelspec for %q. Ask the user to choose a kernel there.", termtext.Line(cmp.Or(query.Name, query.Language), 100))
	}
	o.Spec = own
	return err
}

// Apply creates the file if need be, and returns once Kernel answers. A tab that failed to open is no error.
func (o *Opening) Apply(ctx context.Context) (tabFailed bool, err error) {
	d := o.d
	if err := cmp.Or(d.locator.PermitWrite(), d.locator.PermitRun(o.Spec.Command())); err != nil {
		return false, err
	}
	starting, cancel := context.WithTimeoutCause(ctx, startTimeout, fault.New(fault.Timeout, "It did not answer within a minute."))
	defer cancel()
	switch {
	case o.Server != "":
		err = o.startOnServer(starting)
	case len(o.Spec.Argv) > 0:
		return false, o.startProcess(ctx)
	default:
		err = o.writeFile(nil)
	}
	if err != nil || d.InTab() || d.IsRemote() {
		return false, err
	}
	opening, cancel := context.WithTimeout(ctx, tabTimeout)
	defer cancel()
	for _, host := range d.locator.Tabs.Hosts(d.file) {
		// On any other server, the page would start a kernel that nobody approved.
		if host.HasPage() && host.Serves(opening, d.Kernel.ID) {
			return cmp.Or(host.Open(opening), d.FindTab(opening)) != nil, nil
		}
	}
	return false, nil
}

func (o *Opening) startOnServer(ctx context.Context) (err error) {
	d := o.d
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	isNew := func(k *kernel.Kernel) bool { return k.Info().Notebook == d.file && !k.Lost() }
	if d.InTab() {
		err = d.presence.Tab.StartKernel(ctx, o.Spec.Name)
	} else if err = o.writeFile(nil); err != nil {
		return err
	} else {
		started, failure := o.host.API.StartSession(ctx, o.host.Path, o.Spec.Name)
		if err = failure; err == nil {
			d.locator.Owned.NoteOnServer(started.ID)
			isNew = func(k *kernel.Kernel) bool { return k.ID == started.ID }
			go o.watchStart(ctx, started.ID, fail)
		}
	}
	if err == nil {
		// Until its server has been heard to list it, it would pass for another editor's.
		d.Kernel, err = d.locator.Targets.Await(ctx, func(k *kernel.Kernel) bool { return isNew(k) && k.Info().ServerState != "" && k.Answers(ctx) })
	}
	if err != nil {
		cause := kernel.Classify(cmp.Or(context.Cause(ctx), err))
		return fault.New(cause.Code, "The kernel %s did not start on the server at %s, whose log has its stderr. %s", o.Spec.Name, o.Server, cause.Message)
	}
	return nil
}

// watchStart ends the wait when the server gives up on a kernel.
func (o *Opening) watchStart(ctx context.Context, id string, fail context.CancelCauseFunc) {
	for pause.For(ctx, time.Second) {
		if k, err := o.host.API.Kernel(ctx, id); errors.Is(err, server.ErrGone) || k.ExecutionState == string(kernelproto.Dead) {
			fail(fault.New(fault.KernelDead, "It died each time. Check its kernelspec, or choose another."))
		}
	}
}

// startProcess creates the file last, so that a kernel that cannot start leaves none.
func (o *Opening) startProcess(ctx context.Context) error {
	d := o.d
	if err := os.MkdirAll(filepath.Dir(d.file), 0o777); err != nil {
		return fault.New(fault.StoreError, "The folder of %s cannot be created: %v.", d.Path, err)
	}
	process, err := d.locator.Owned.Start(ctx, o.Spec, d.file)
	if err != nil {
		return err
	}
	var info struct {
		Language jsontext.Value `json:"language_info"`
	}
	_ = process.Info.Decode(&info) // a notebook does without
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	d.Kernel, err = d.locator.Targets.Await(ctx, func(k *kernel.Kernel) bool {
		return d.locator.Owned.Process(k.Info().ConnectionFile) == process && k.Answers(ctx)
	})
	if err == nil {
		err = o.writeFile(info.Language)
	}
	if err != nil {
		d.locator.Owned.Shutdown(ctx, process)
	}
	return err
}

func (o *Opening) writeFile(languageInfo []byte) error {
	named := edit.Kernel{Name: o.Spec.Name, DisplayName: o.Spec.DisplayName, Language: o.Spec.Language, LanguageInfo: languageInfo}
	if len(o.Spec.Argv) == 0 && o.Creates { // a kernel has outlived its file
		info := o.d.Kernel.Info()
		named = edit.Kernel{Name: info.SpecName, DisplayName: info.SpecName, Language: info.Language}
	}
	switch {
	case o.Creates:
		data, err := edit.SetKernel(edit.New("", "", ""), named)
		if err != nil {
			return err
		}
		return nbedit.Create(o.d.file, data)
	case o.renames:
		content, err := o.d.readFile()
		if err != nil {
			return err
		}
		data, err := edit.SetKernel(content.data, named)
		if err != nil {
			return err
		}
		return nbedit.Replace(o.d.file, content.data, data)
	}
	return nil
}

// IsOwnProcess reports whether the kernel ends with this process.
func (d *Document) IsOwnProcess() bool {
	return d.locator.Owned.Process(d.Kernel.Info().ConnectionFile) != nil
}
