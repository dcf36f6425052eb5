# Needs Go, Python 3 and make, and micromamba for `lint` and `test-full`. All else is installed under .tools/.

PYTHON ?= python3
GOLANGCI_LINT_VERSION := v2.12.2

TOOLS := $(CURDIR)/.tools
UV := .tools/uv/bin/uv
CURRENT := .tools/current/bin

# The race detector needs cgo, and so a C compiler.
RACE = $(shell command -v $$(go env CC) >/dev/null && [ "$$(go env CGO_ENABLED)" = 1 ] && echo -race)
# -count=1: Go's test cache sees neither the Python environments nor the built command.
GO_TEST = go test $(RACE) -count=1 -timeout=30m $(TESTFLAGS) $(PACKAGES)
PACKAGES ?= ./...

.PHONY: snapshots build dist demo test test-full test-torch soak fuzz lint bench clean

build:
	CGO_ENABLED=0 go build -trimpath -o bin/kerneltap ./cmd/kerneltap

# TARGETS=linux/amd64 builds fewer than all six.
dist: .tools/dist/.stamp
	rm -rf dist
	.tools/dist/bin/python -B python/make_dist.py $(UV) dist $(TARGETS)

demo: build .tools/demo/.stamp
	@.tools/demo/bin/python -m internal.dev.demo bin/kerneltap testdata/notebooks/bike_rentals.ipynb demo-output

test: .tools/current/.stamp
	$(GO_TEST)

# Adds ipykernel 6 on Python 3.9, Jupyter Server 2.14, other kernels, JupyterHub, gateways, torch,
# installs of the package, and JupyterLab in the system's Chromium. Needs micromamba.
FULL_ENVS := current legacy r xeus $(basename $(notdir $(wildcard testdata/envs/hub* testdata/envs/gateway*)))
test-full: $(FULL_ENVS:%=.tools/%/.stamp) test-torch
	KERNELTAP_TEST_FULL=1 $(GO_TEST)

# pytest fails when it finds nothing to run, so a torch that does not import cannot pass.
test-torch: .tools/torch/.stamp
	cd inspect/probe/tests && "$(TOOLS)/torch/bin/python" -B -m pytest -q -p no:cacheprovider test_tensors.py

# The full size of tests that test-full runs small, and then fuzz. SOAK=Flood runs only TestSoakFlood*.
soak: .tools/current/.stamp
	KERNELTAP_TEST_SOAK=1 go test -count=1 -timeout=60m -v -run '^TestSoak$(SOAK)' ./internal/dev/e2e
	$(if $(SOAK),,$(MAKE) fuzz)

# FUZZ=Path runs only the targets with Path in their names. A failing input is saved in its package's testdata.
# Go sometimes reports the end of FUZZTIME itself as a failure, and then the target is run again.
FUZZTIME ?= 1m
fuzz: .tools/current/.stamp
	@failed=; for found in $$(grep -ro --include='*_test.go' '^func Fuzz[A-Za-z0-9]*(f ' * | sed 's/func //; s/(f //' | grep ':.*$(FUZZ)'); do \
		package=./$$(dirname $$found); target=$${found#*:}; echo "$$package $$target"; \
		run() { said=$$(KERNELTAP_TEST_FULL=1 go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 50x $$package 2>&1); }; \
		run || { echo "$$said" | grep -qx ' *context deadline exceeded' && run; } || failed="$$failed $$found"; \
		echo "$$said" | awk '/^fuzz: elapsed/ { last = $$0; next } { print } END { print last }'; \
	done; test -z "$$failed" || { echo "failed:$$failed"; exit 1; }

lint: .tools/current/.stamp .tools/r/.stamp .tools/js/.stamp .tools/bin/.golangci-lint-$(GOLANGCI_LINT_VERSION)
	.tools/bin/golangci-lint run
	GOOS=linux go vet ./...
	GOOS=darwin go vet ./...
	GOOS=windows go vet ./...
	$(CURRENT)/ruff check
	$(CURRENT)/ruff format --check
	$(CURRENT)/mypy
	$(CURRENT)/mypy --platform win32 python
	.tools/js/bin/biome lint --error-on-warnings internal/panel/page
	.tools/r/bin/Rscript -e 'found <- c(lintr::lint_dir("inspect"), lintr::lint_dir("internal")); print(found); quit(status = length(found) > 0)'

# Records additions to what is promised, and rewrites the generated parts of docs/. It never records a break.
# -p 1: two packages write parts of one page.
snapshots:
	go test -p 1 -count=1 ./internal/dev/compat ./cmd/kerneltap ./internal/kernel/recorder/journal ./internal/kernel/recorder ./internal/dev/e2e \
		-run 'Frozen|^TestKept|FormatIsKept|ToolList$$|(Tools|Commands|Rules|Kernels|Compatibility)Page' -update

bench: build .tools/current/.stamp .tools/peer/.stamp
	@$(CURRENT)/python -m internal.dev.bench bin/kerneltap $(BENCH)

clean:
	rm -rf .tools bin dist demo-output

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/python -m pip install --quiet --disable-pip-version-check 'uv>=0.9,<1'

# One environment for each list in testdata/envs.
ENV_PYTHON = '>=3.11'
.tools/legacy/.stamp: ENV_PYTHON = "$$(sh testdata/envs/find-python39.sh "$(TOOLS)/python39")"
.tools/current/.stamp: testdata/envs/demo.txt testdata/envs/dist.txt
.tools/%/.stamp: testdata/envs/%.txt | $(UV)
	test -x $(@D)/bin/python || $(UV) venv --quiet --clear --python $(ENV_PYTHON) $(@D)
	$(UV) pip install --quiet --python $(@D) --requirements $<
	@touch $@

.tools/%/.stamp: testdata/envs/%.conda
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(@D)" --channel conda-forge $$(grep -v '^#' $<)
	@touch $@

# PyPI's torch for Linux brings gigabytes of CUDA, so take a CPU build from elsewhere.
.tools/torch/.stamp: | $(UV)
ifneq ($(shell command -v micromamba),)
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(@D)" --channel conda-forge \
		python=3.12 'pytorch=2.*=cpu_generic*' numpy pytest
else
	$(UV) venv --quiet --clear --python $(ENV_PYTHON) $(@D)
	$(UV) pip install --quiet --python $(@D) --torch-backend cpu 'torch>=2,<3' numpy pytest
endif
	@touch $@

.tools/bin/.golangci-lint-%:
	GOBIN="$(TOOLS)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
	@rm -f .tools/bin/.golangci-lint-*
	@touch $@
