package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fsnotify/fsnotify"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestSoakStarved(t *testing.T) {
	rounds := soakSize(t, 1, 2)
	t.Parallel()
	if !inOwnNamespaces(t) {
		return
	}
	sb := kerneltest.NewSandbox(t)
	kernel := startNotebook(t, sb, kerneltest.Current(t), "work.ipynb")
	kernel.MustRun("x = 1; import PIL.Image as _pil")
	writeFile(t, filepath.Join(sb.Workspace, "work.ipynb"), notebookOf("x = 1"))
	for range rounds {
		t.Run("a full disk", func(t *testing.T) {
			starveState(t, sb, kernel, "no space left on device", mountSmallDisk(t, sb.StateDir).fill)
		})
		t.Run("an unwritable state directory", func(t *testing.T) {
			starveState(t, sb, kernel, "read-only file system", mountSmallDisk(t, sb.StateDir).protect)
		})
		t.Run("a full workspace", func(t *testing.T) { starveWorkspace(t, sb, kernel) })
		for _, what := range []string{"watches", "instances"} {
			t.Run("no inotify "+what, func(t *testing.T) { starveInotify(t, sb, kernel, what) })
		}
	}
}

func starveShow(kernel *kerneltest.Kernel, width int) {
	kernel.MustRun(fmt.Sprintf("_pil.new('RGB', (%d, 1))", width))
}

func starveState(t *testing.T, sb *kerneltest.Sandbox, kernel *kerneltest.Kernel, cause string, starve func() (relieve func())) {
	var logged output
	cmd := sb.Command(kerneltest.Binary(t), "mcp")
	cmd.Stderr = &logged
	a := startAgentCommand(t, cmd)
	runCommand(t, sb, 0, "connect", "work")
	starveShow(kernel, 1)
	startAgent(t, sb).until("Captured 1 image(s)", "get_images", nil)
	run := args{"code": "x + 1"}
	request := a.call("execute_code", run).fails("APPROVAL_REQUIRED").find("kerneltap approve (\\w+)")

	relieve := starve()
	kernel.MustRun("print('lines ' * 2000)")
	if strings.Contains(cause, "space") { // a recorder keeps the use of files that it has open
		pkgAwaitRecorders(t, kernel, 0)
		requireParts(t, fmt.Sprint(kernelRow(t, sb, kernel.ID)["recordingProblem"]), cause)
		requireParts(t, runCommand(t, sb, 1, "doctor").stdout.String(), cause)
	}
	for range 20 { // enough to fill the log's last block
		a.call("list_variables", nil).succeeds().has("x: int = 1")
		a.call("nb_read", args{"path": "work.ipynb"}).succeeds()
	}
	a.until("lines lines", "get_activity", args{"limit": 1})
	a.call("execute_code", args{"code": "x + 2"}).fails("STORE_ERROR").has(cause)
	startAgent(t, sb).call("get_images", nil).succeeds().hasWidths(1)
	requireParts(t, runCommand(t, sb, 0, "exec", "x + 3").stdout.String(), "4")
	requireParts(t, runCommand(t, sb, 0, "approvals").stdout.String(), request)
	if strings.Contains(cause, "read-only") {
		requireParts(t, runCommand(t, sb, 2, "approve", request).stderr.String(), "STORE_ERROR", cause)
	}
	for _, choice := range []string{"connect", "disconnect"} {
		requireParts(t, runCommand(t, sb, 2, choice, "work").stderr.String(), "STORE_ERROR", cause)
	}

	relieve()
	a.call("inspect_variable", args{"name": "x"}).succeeds()
	runCommand(t, sb, 0, "approve", request)
	a.call("execute_code", run).succeeds()
	requireParts(t, runCommand(t, sb, 0, "connect", "work").stdout.String(), "are being recorded")
	starveShow(kernel, 2)
	a.until("png 2x1", "get_images", nil).hasWidths(1, 2)
	kerneltest.Eventually(t, "a new client to have both plots", func() bool {
		return strings.Contains(runCommand(t, sb, 0, "images").stdout.String(), "Captured 2 image(s)")
	})
	a.stop()
	if strings.Count(logged.String(), cause) != 1 {
		t.Errorf("mcp should give the cause once:\n%s", &logged)
	}
	starveRequireLogged(t, sb, "inspect_variable")
	runCommand(t, sb, 0, "disconnect", "work")
}

func starveRequireLogged(t *testing.T, sb *kerneltest.Sandbox, tool string) {
	log, err := os.ReadFile(filepath.Join(sb.StateDir, "calls.jsonl"))
	must(t, err)
	for line := range strings.Lines(string(log)) {
		var entry struct{ Tool string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Tool == tool {
			return
		}
	}
	t.Errorf("the first call after the trouble is not in the log:\n%s", log[max(0, len(log)-1000):])
}

func starveWorkspace(t *testing.T, sb *kerneltest.Sandbox, kernel *kerneltest.Kernel) {
	plots, store := filepath.Join(sb.Workspace, "plots"), filepath.Join(sb.Workspace, ".notebook-capture")
	disks := []smallDisk{mountSmallDisk(t, plots), mountSmallDisk(t, store)}
	a, save, notebook := startAgent(t, sb), args{"path": "plots/a.png"}, args{"path": "work.ipynb"}
	savedWidth := func() int { return readPNG(t, filepath.Join(plots, "a.png")).Bounds().Dx() }
	a.call("list_variables", nil)
	starveShow(kernel, 1)
	a.until("Saved", "save_image", save)
	record := a.call("nb_capture", notebook).succeeds().find(`"recordPath":"([^"]+)"`)
	starveShow(kernel, 2)
	a.until("png 2x1", "get_images", nil)
	writeFile(t, filepath.Join(sb.Workspace, "other.ipynb"), notebookOf("y = 2"))
	notebook["path"] = "other.ipynb"

	freePlots, freeStore := disks[0].fill(), disks[1].fill()
	a.call("save_image", save).fails("STORE_ERROR").has("no space left on device")
	a.call("nb_capture", notebook).has("STORE_ERROR", "no space left on device")
	runCommand(t, sb, 0, "verify", record)
	if left, _ := os.ReadDir(plots); savedWidth() != 1 || len(left) != 2 {
		t.Errorf("a failed save left %v, with an image of width %d", left, savedWidth())
	}

	freePlots()
	freeStore()
	a.call("nb_capture", notebook).succeeds().has("recordPath")
	if a.call("save_image", save).succeeds(); savedWidth() != 2 {
		t.Error("the image was not replaced")
	}
}

func starveInotify(t *testing.T, sb *kerneltest.Sandbox, kernel *kerneltest.Kernel, what string) {
	mountSmallDisk(t, sb.StateDir) // for a state of its own
	denyInotify(t, what)
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		defer watcher.Close()
		if watcher.Add(sb.Workspace) == nil {
			t.Fatal("a watch can still be had")
		}
	}
	a := startAgent(t, sb)
	watched := filepath.Join(t.TempDir(), "watched.ipynb")
	writeFile(t, watched, notebookOf("x = 1"))
	audit := startCommand(t, sb, "audit", "--watch", watched)
	audit.awaitPrinted("Audited 1 notebook")
	writeFile(t, watched, notebookOf("print(nowhere)"))

	if what == "watches" {
		t.Log("a new kernel is listened to before any call asks for it")
		a.call("list_variables", nil).has("x: int = 1")
		before := starveSockets(a)
		late := startNotebook(t, sb, kerneltest.Current(t), "late.ipynb")
		kerneltest.Eventually(t, "mcp to attach", func() bool { return starveSockets(a) > before })
		late.Shutdown()
	}

	requireParts(t, runCommand(t, sb, 0, "connect", "work").stdout.String(), "are being recorded")
	a.call("list_variables", args{"kernel": "work"}).has("x: int = 1")
	if warned := runCommand(t, sb, 0, "disconnect", "work").stderr.String(); warned != "" {
		t.Errorf("disconnect warned: %s", warned)
	}
	pkgAwaitRecorders(t, kernel, 0)
	if kernel.MustRun("'_kerneltap' in vars(get_ipython())").Value != "False" {
		t.Error("disconnect left the probe in the kernel")
	}
	a.until("targets: []", "list_variables", nil)
	audit.awaitPrinted("undefined_name")
}

func starveSockets(a *agent) (count int) {
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", a.cmd.Process.Pid))
	for _, descriptor := range descriptors {
		if name, _ := os.Readlink(descriptor); strings.HasPrefix(name, "socket:") {
			count++
		}
	}
	return count
}
