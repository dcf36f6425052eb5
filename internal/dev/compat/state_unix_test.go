//go:build unix

package compat

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/state/approvals"
	"github.com/kerneltap/kerneltap/internal/state/calllog"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/internal/state/formats"
)

func TestKeptChoices(t *testing.T) {
	const hiddenFile = "/example/runtime/kernel-hidden.json"
	t.Chdir(t.TempDir())
	setKey := func(key string) {
		writeFile(t, "kernel.json", `{"key": "`+key+`", "shell_port": 1, "control_port": 2, "iopub_port": 3}`)
	}
	entries := func(dir string) (hidden, keyed choices.Entry) {
		setKey("first")
		return choices.In(dir).Of(hiddenFile), choices.Entry{ConnectionFile: "kernel.json", Dir: filepath.Join(dir, "kernels", "keyed")}
	}
	for _, dir := range Samples(t, "choice", formats.Choice.Version, func(dir string) {
		hidden, keyed := entries(dir)
		must(t, errors.Join(hidden.Choose(choices.Disconnected), keyed.Choose(choices.Disconnected), keyed.Choose(choices.Connected)))
	}) {
		hidden, keyed := entries(dir)
		equal(t, choices.In(dir).Entries(), []choices.Entry{hidden, keyed})
		equal(t, []choices.Choice{hidden.Choice(), keyed.Choice()}, []choices.Choice{choices.Disconnected, choices.Connected})
		equal(t, []int{hidden.Disconnects(), keyed.Disconnects()}, []int{1, 1})
		setKey("another kernel's")
		equal(t, keyed.Choice(), choices.Unset)

		requireRefusal(t, dir, func() error {
			choices.In(dir).Expire()
			equal(t, keyed.Choice(), choices.Disconnected)
			return keyed.Choose(choices.Connected)
		})
	}
}

func TestKeptRemoteFiles(t *testing.T) {
	file := remote.File{
		Access: remote.Access{URL: "https://hub.example.org/user/ana", Token: "example-token", CAFile: "/example/campus.pem"}, KernelID: "k1",
		Description: remote.Description{Notebook: "old.ipynb", SpecName: "ir", Language: "r", Kind: "irkernel"},
	}
	for i, dir := range Samples(t, "remote", formats.Remote.Version, func(dir string) {
		path, err := file.Write(dir)
		must(t, err)
		writeFile(t, path+".notebook", "renamed.ipynb")
	}) {
		want := file
		want.Format, want.Notebook = i+1, "renamed.ipynb"
		all := remote.List(dir)
		equal(t, len(all), 1)
		must(t, all[0].Damage)
		equal(t, all[0].File, want)
		requireRefusal(t, dir, func() error { return remote.List(dir)[0].Damage }, func() error { _, err := file.Write(dir); return err })
	}
}

// The bubble's clock always starts at one moment, so the sample never expires.
func TestKeptApprovals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		request := approvals.Request{
			Tool: "execute_code", Client: "an agent", Kernel: "k1", Notebook: "sales.ipynb", Action: "run this code", Code: "df.head()\n", Digest: "d1",
		}
		open := func(dir string) *approvals.Queue {
			t.Setenv("KERNELTAP_STATE_DIR", dir)
			queue, err := approvals.Open()
			must(t, err)
			return queue
		}
		samples := func() []string {
			return Samples(t, "approvals", formats.Approval.Version, func(dir string) {
				_, err := open(dir).Add(request)
				must(t, err)
			})
		}
		for _, dir := range samples() {
			queue := open(dir)
			waiting := queue.Waiting()
			equal(t, len(waiting), 1)
			want := request
			want.ID, want.Expires = waiting[0].ID, time.Now().Add(10*time.Minute)
			equal(t, waiting[0], want)
			_, err := queue.Approve(want.ID)
			must(t, err)
			equal(t, queue.Use(request), approvals.Approved)
		}
		dir := samples()[0]
		queue := open(dir)
		id := queue.Waiting()[0].ID
		time.Sleep(time.Hour)
		requireRefusal(t, dir, func() error {
			equal(t, len(queue.Waiting()), 0)
			_, err := queue.Approve(id)
			return err
		})
	})
}

func TestKeptStandingApprovals(t *testing.T) {
	request := approvals.Request{
		Tool: "execute_code", Client: "an agent", Kernel: "k1", Notebook: "sales.ipynb", Digest: "d1", StandingDigest: "s1",
		Life: approvals.Life{ConnectionFile: "/example/runtime/kernel-k1.json", PID: 4242, Disconnects: 1},
	}
	for _, dir := range Samples(t, "standing", formats.Approval.Version, func(dir string) { must(t, approvals.In(dir).Grant(request)) }) {
		queue := approvals.In(dir)
		equal(t, queue.Standing()[0].Notebook, request.Notebook)
		equal(t, queue.Use(approvals.Request{Digest: "other code", StandingDigest: "s1"}), approvals.Approved)
		queue.Prune(func(life approvals.Life) bool { return life == request.Life })
		equal(t, len(queue.Standing()), 0)
	}
}

func TestKeptCallLog(t *testing.T) {
	at := time.Unix(1_700_000_000, 0).UTC()
	entries := []calllog.Entry{
		{Time: at, Client: "an agent", Tool: "nb_read", Decision: "none", Seconds: 0.002, Arguments: map[string]string{"path": "sales.ipynb"}},
		{Time: at, Client: "an agent", Tool: "execute_code", Kernel: "k1", Notebook: "sales.ipynb", Decision: "denied", Error: "DENIED", Seconds: 1.5, Code: "a < b\n"},
	}
	open := func(dir string) *calllog.Log {
		t.Setenv("KERNELTAP_STATE_DIR", dir)
		log, err := calllog.Open()
		must(t, err)
		return log
	}
	for _, dir := range Samples(t, "calls", formats.Call.Version, func(dir string) {
		must(t, open(dir).Add(entries[0]))
		must(t, os.Rename(filepath.Join(dir, "calls.jsonl"), filepath.Join(dir, "calls.jsonl.1")))
		must(t, open(dir).Add(entries[1]))
	}) {
		equal(t, open(dir).Recent(10), entries)
		requireRefusal(t, dir)
		must(t, open(dir).Add(entries[0]))
		equal(t, open(dir).Recent(10), entries[:1]) // the newer lines are passed over
	}
}
