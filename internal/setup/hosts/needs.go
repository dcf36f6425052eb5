package hosts

import (
	"slices"
	"strconv"
	"time"

	"github.com/kerneltap/kerneltap/internal/state/approvals"
)

// ownVariables are those that this module's code reads when it serves. A test compares them with the source.
var ownVariables = []string{
	"KERNELTAP_CONFIG", "KERNELTAP_LOG", "KERNELTAP_SEARCH_DIR", "KERNELTAP_STATE_DIR",
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA",
	"JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_PATH", "JUPYTER_PLATFORM_DIRS", "JUPYTER_PREFER_ENV_PATH", "JUPYTER_RUNTIME_DIR",
	"JUPYTER_SERVER_URL", "JUPYTER_TOKEN",
	"JUPYTERHUB_API_TOKEN", "JUPYTERHUB_PUBLIC_URL", "JUPYTERHUB_SERVICE_PREFIX", "JUPYTERHUB_SERVICE_URL",
	"VIRTUAL_ENV", "CONDA_PREFIX", "GOGC",
}

// borrowedVariables are read for us, by Go's libraries and by the programs that we start: kernels and uv.
var borrowedVariables = []string{
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy", "SSL_CERT_DIR", "SSL_CERT_FILE",
	"XDG_CACHE_HOME", "XDG_CONFIG_DIRS", "XDG_RUNTIME_DIR", "USERPROFILE",
	"IPYTHONDIR", "PYTHONPATH", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES",
	// Those that decide where uv gets packages and Pythons, and how it reaches them.
	"UV_CACHE_DIR", "UV_CONFIG_FILE", "UV_NO_CONFIG", "UV_OFFLINE", "UV_EXCLUDE_NEWER",
	"UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_INDEX_STRATEGY", "UV_FIND_LINKS",
	"UV_PYTHON_DOWNLOADS", "UV_PYTHON_INSTALL_DIR", "UV_PYTHON_INSTALL_MIRROR",
	"UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "UV_INSECURE_HOST", "UV_KEYRING_PROVIDER", "NETRC", "ALL_PROXY",
}

// longestCall is a question's lifetime, the longest timeout_seconds, and a minute to spare.
const longestCall = approvals.Lifetime + 600*time.Second + time.Minute

func timeLimit(key string, unit time.Duration) setting {
	return setting{
		path: []string{key}, value: literal(strconv.FormatInt(int64(longestCall/unit), 10)),
		without: "the host may give up on a long run before kerneltap answers",
	}
}

// Codex gives a server only HOME, PATH, the locale and the like, and the variables that the entry names.
func codexNeeds(l Launch) []setting {
	names := slices.Concat(ownVariables, borrowedVariables, l.Variables)
	slices.Sort(names)
	return []setting{timeLimit("tool_timeout_sec", time.Second), {
		path: []string{"env_vars"}, value: slices.Compact(names),
		without: "Codex withholds variables that can say where your settings, disconnects and kernels are",
	}}
}

// Gemini CLI withholds variables that look like credentials, unless the entry names them.
func geminiNeeds(l Launch) []setting {
	needs := []setting{timeLimit("timeout", time.Millisecond)}
	for _, name := range l.Variables {
		needs = append(needs, setting{path: []string{"env", name}, value: "${" + name + "}", without: "Gemini CLI may withhold a variable that your settings use"})
	}
	return needs
}

func opencodeNeeds(Launch) []setting { return []setting{timeLimit("timeout", time.Millisecond)} }
