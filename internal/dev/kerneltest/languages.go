package kerneltest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// Spec is a kernel other than ipykernel, from a conda-forge environment in testdata/envs.
type Spec struct {
	name     string
	language string
	env      string
	argv     []string // the program is one in the environment's bin folder
}

// The other kernels, with the names and commands that their own installers register.
var (
	R    = Spec{"ir", "R", "r", []string{"R", "--slave", "-e", "IRkernel::main()", "--args", "{connection_file}"}}
	Xeus = Spec{"xpython", "python", "xeus", []string{"xpython", "-f", "{connection_file}"}}
	Deno = Spec{"deno", "typescript", "xeus", []string{"deno", "jupyter", "--kernel", "--conn", "{connection_file}"}}
)

// InstallSpec registers a kernelspec in the sandbox, and returns its name for KernelOptions.Spec.
func (sb *Sandbox) InstallSpec(t testing.TB, spec Spec) string {
	t.Helper()
	argv := slices.Clone(spec.argv)
	argv[0] = inFullEnv(t, spec.env, filepath.Join("bin", argv[0]))
	bin := filepath.Dir(argv[0])
	data, err := json.Marshal(arguments{
		"argv": argv, "display_name": spec.name, "language": spec.language,
		"env": arguments{
			"PATH":                 bin + string(os.PathListSeparator) + os.Getenv("PATH"),
			"DENO_DIR":             sb.path("deno"),
			"DENO_NO_UPDATE_CHECK": "1",
		},
	})
	must(t, err)
	dir := filepath.Join(sb.DataDir, "kernels", spec.name)
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "kernel.json"), data, 0o600))
	return spec.name
}

// holdCode makes the folder named first, then waits until the second path exists.
func holdCode(specName string) string {
	switch specName {
	case R.name:
		return "dir.create(%q)\nwhile (!file.exists(%q)) Sys.sleep(0.01)"
	case Deno.name:
		return "Deno.mkdirSync(%q);\nwhile (!(await Deno.stat(%q).catch(() => false))) await new Promise((wake) => setTimeout(wake, 10));"
	}
	return `__import__("os").mkdir(%q)
while not __import__("os").path.exists(%q): __import__("time").sleep(0.01)`
}
