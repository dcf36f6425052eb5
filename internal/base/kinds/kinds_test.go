package kinds

import (
	"encoding/json"
	"testing"
)

func TestKindOfInfo(t *testing.T) {
	for reply, want := range map[string]string{
		`{"implementation": "ipython", "language_info": {"name": "python"}}`: IPyKernel,
		`{"implementation": "ipython", "language_info": {"name": "sage"}}`:   "ipython",
		`{"implementation": "IRkernel", "language_info": {"name": "R"}}`:     IRKernel,
		`{"implementation": "xeus-python"}`:                                  XeusPython,
		`{"implementation": "Deno kernel"}`:                                  Deno,
		`{}`:                                                                 "unnamed",
	} {
		var info Info
		if err := json.Unmarshal([]byte(reply), &info); err != nil || info.Kind() != want {
			t.Errorf("%s is %q: %v", reply, info.Kind(), err)
		}
	}
}

func TestOfSpec(t *testing.T) {
	for spec, want := range map[string]string{"conda-env-XPython-raw": XeusPython, "IR": IRKernel, "airflow": "", "python3": "", "": ""} {
		if got := OfSpec(spec); got != want {
			t.Errorf("%q is %q", spec, got)
		}
	}
}
