package project

import "testing"

func TestCeiling(t *testing.T) {
	for specifier, want := range map[string]Version{
		"==1.23.5": {1, 23, 6}, "==2": {2, 0, 1}, "==1.*": {2}, "=1.19": {1, 20}, "=1.19.2=0": {1, 19, 3}, " 1.19.* py38_0": {1, 20},
		"<2": {2}, "<=1.23": {1, 23, 1}, ">=1.2, <1.5,!=1.3": {1, 5}, " (>=1.2 <1.5)": {1, 5}, "~=1.2": {2}, "~=1.2.3": {1, 3},
		"^1.2": {2}, "^0.24.1": {0, 25}, "~1.2.3": {1, 3}, "[a,b]==1.0rc1 --hash=sha256:1": {1, 0, 1}, "<1 || 2.1": {2, 2},
		"": unbounded, "*": unbounded, ">=1": unbounded, "!=1.2": unbounded, "; python_version<'3'": unbounded, "<1|>2": unbounded,
		" @ https://example.org/1.zip": unbounded, "==99999999999999999999": unbounded,
	} {
		if got := ceiling(specifier); got != want {
			t.Errorf("%q: got %v, want %v", specifier, got, want)
		}
	}
}

func TestEachKindOfFilePins(t *testing.T) {
	// Each holds its package below 3.10, and not below 3.9.
	for name, samples := range map[string][][]string{
		"numpy": {
			{"dev-requirements.txt", "NumPy==3.9.1"}, {"requirements/notebooks.txt", "numpy<3.10"}, {"requirements.in", "numpy<3.10"},
			{"requirements.txt", "numpy\n-c pins.txt", "pins.txt", "numpy==3.9.1"},
			{"binder/environment.yml", "dependencies: [conda-forge::numpy-base=3.9]"}, {"environment-gpu.yml", "dependencies: [{pip: [numpy==3.9]}]"},
			{"pyproject.toml", "[project]\ndependencies=['numpy~=3.9.0']"}, {"pyproject.toml", "[tool.poetry.dependencies]\nnumpy={version='~3.9'}"},
			{"setup.py", "setup(install_requires=['numpy<3.10'])"}, {"setup.cfg", "[options]\ninstall_requires = numpy<3.10"},
			{"Pipfile", "[packages]\nnumpy='==3.9.1'"}, {"Pipfile.lock", `{"default":{"numpy":{"version":"==3.9.1"}}}`},
			{"uv.lock", "version = 1\n[[package]]\nname = \"numpy\"\nversion = \"3.9.1\""}, {"pixi.toml", "[dependencies]\nnumpy='3.9.*'"},
			{"pixi.lock", "version: 6\n- conda: https://example.org/numpy-3.9.1-h1_0.conda"}, {"conda-lock.yml", "- name: numpy\n  version: 3.9.1"},
			{"Dockerfile", "FROM debian\nRUN pip install numpy==3.9.1"},
		},
		python: {
			{".python-version", "# ours\ncpython@3.9"}, {"Dockerfile", "FROM python:3.9-slim"}, {"Pipfile", "[requires]\npython_version='3.9'"},
			{"pyproject.toml", "[project]\nrequires-python='>=3.8,<3.10'"}, {"setup.py", "setup(python_requires='<3.10')"},
		},
	} {
		for _, files := range samples {
			if pins := New(treeOf(files...)).Folder("nb").Pins(nil, nil, nil); !pins.Below(name, Version{3, 10}) || pins.Below(name, Version{3, 9}) {
				t.Errorf("%q does not hold %s at 3.9", files, name)
			}
		}
	}
}
