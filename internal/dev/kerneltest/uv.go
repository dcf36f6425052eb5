package kerneltest

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// OfflineUV returns the variables that give a process uv, with its caches in dir and no index but a folder of wheels.
// Each package, such as "tiny-1.0", is one module with a version. Its ipykernel borrows that of Current when it starts.
func OfflineUV(t testing.TB, dir string, packages ...string) []string {
	t.Helper()
	python, wheels, settings := Current(t).Python, filepath.Join(dir, "wheels"), filepath.Join(dir, "uv.toml")
	must(t, os.Mkdir(wheels, 0o700))
	must(t, os.WriteFile(settings, fmt.Appendf(nil, "no-index = true\noffline = true\nfind-links = [%q]\n", wheels), 0o600))
	for _, name := range append(packages, "pip-1.0") {
		module, version, _ := strings.Cut(name, "-")
		writeWheel(t, wheels, name, module, fmt.Sprintf("version = %q", version))
	}
	writeWheel(t, wheels, "ipykernel-1.0", "ipykernel_launcher", fmt.Sprintf(
		"import glob, sys\nsys.path += glob.glob(%q)\nfrom ipykernel.kernelapp import launch_new_instance\nlaunch_new_instance()",
		filepath.Join(python, "..", "..", "lib", "*", "site-packages")))
	uv := installed(t, "uv", "bin/uv", "make test")
	return []string{
		"PATH=" + strings.Join([]string{filepath.Dir(python), filepath.Dir(uv), os.Getenv("PATH")}, string(os.PathListSeparator)),
		"HOME=" + dir, "XDG_CACHE_HOME=" + dir, "UV_CONFIG_FILE=" + settings,
		"UV_INDEX=", "UV_EXTRA_INDEX_URL=", "UV_FIND_LINKS=" + wheels, "UV_DEFAULT_INDEX=", "UV_INDEX_URL=",
	}
}

func writeWheel(t testing.TB, dir, name, module, source string) {
	t.Helper()
	file, err := os.Create(filepath.Join(dir, name+"-py3-none-any.whl"))
	must(t, err)
	defer file.Close()
	project, version, _ := strings.Cut(name, "-")
	archive := zip.NewWriter(file)
	for path, text := range map[string]string{
		module + ".py":               source,
		name + ".dist-info/METADATA": "Metadata-Version: 2.1\nName: " + project + "\nVersion: " + version + "\n",
		name + ".dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		name + ".dist-info/RECORD":   "",
	} {
		member, err := archive.Create(path)
		must(t, err)
		_, err = member.Write([]byte(text))
		must(t, err)
	}
	must(t, archive.Close())
}
