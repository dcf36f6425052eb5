# Needs Go, Python 3 and make, and micromamba for `lint` and `test-full`. All else is installed under .tools/.

PYTHON ?= python3
GOLANGCI_LINT_VERSION := v2.12.2

# Checkouts can share .tools through a link, and an environment remembers its path.
TOOLS := $(or $(realpath .tools),$(CURDIR)/.tools)
UV := .tools/uv/bin/uv
CURRENT := .tools/current/bin
EXTENSION := internal/jupyter/lab/extension
GOLANGCI_LINT := .tools/bin/.golangci-lint-$(GOLANGCI_LINT_VERSION)

# Without bytecode, every kernel would compile IPython and pandas anew.
unexport PYTHONDONTWRITEBYTECODE

# The settings of a release. Builds, linters and `check` all use them, and so share what Go has compiled.
AS_RELEASED = CGO_ENABLED=0 GOFLAGS="$$(go env GOFLAGS) -trimpath"

# The race detector needs cgo, and so a C compiler.
RACE = $(shell command -v $$(go env CC) >/dev/null && [ "$$(go env CGO_ENABLED)" = 1 ] && echo -race)
# -count=1: Go's test cache sees neither the Python environments nor the built command.
# -vet=off: the linters run all of vet. Tests often wait for a kernel, so more run at once than there are cores.
GO_TEST = go test -count=1 -vet=off -timeout=70m -parallel $(JOBS)
JOBS ?= $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 1)))
PACKAGES ?= ./...

.PHONY: snapshots build dist demo check test test-full test-torch test-hosts soak fuzz lint lint-go bench envs compile clean FORCE

build:
	$(AS_RELEASED) go build -o bin/kerneltap ./cmd/kerneltap

# TARGETS=linux/amd64 builds fewer than all six.
dist: .tools/dist/.stamp
	rm -rf dist
	.tools/dist/bin/python -B python/make_dist.py $(UV) dist $(TARGETS)

demo: build .tools/demo/.stamp
	@.tools/demo/bin/python -m internal.dev.demo bin/kerneltap testdata/notebooks/bike_rentals.ipynb demo-output

# The three tiers of tests are defined in internal/dev/kerneltest/tier.go.
check: lint-go
	$(AS_RELEASED) $(GO_TEST) -short $(TESTFLAGS) $(PACKAGES)

# `test` lists the tests that it leaves to `test-full`. A list holds for one state of the tests and one selection.
DEFERRED = $(CURDIR)/bin/test/deferred-$(firstword $(shell \
	{ echo $(TESTFLAGS) $(PACKAGES); find . -name '.?*' -prune -o \( -name '*_test.go' -o -path '*/kerneltest/*.go' \) -print | sort | xargs cat; } | cksum))

test: .tools/current/.stamp
	@mkdir -p bin/test && rm -f bin/test/deferred-* && : >bin/test/skipped
	KERNELTAP_TEST_FULL= KERNELTAP_TEST_LIST="$(CURDIR)/bin/test/skipped" $(GO_TEST) $(RACE) $(TESTFLAGS) $(PACKAGES)
	@sort -u bin/test/skipped >"$(DEFERRED)"

# Slow tests, ipykernel 6 on Python 3.9, Jupyter Server 2.14, other kernels, JupyterHub, gateways, torch,
# installs of the package, and JupyterLab in the system's Chromium. Needs micromamba.
FULL_ENVS := current legacy newest lazy mounts r xeus $(basename $(notdir $(wildcard testdata/envs/hub* testdata/envs/lab-* testdata/envs/gateway*)))
test-full: $(FULL_ENVS:%=.tools/%/.stamp) test-torch
	@test -f "$(DEFERRED)" || $(MAKE) test
	@: >bin/test/reached
	test ! -s "$(DEFERRED)" || KERNELTAP_TEST_FULL=1 KERNELTAP_TEST_LIST="$(CURDIR)/bin/test/reached" $(GO_TEST) $(RACE) $(TESTFLAGS) \
		-exec '"$(CURDIR)/internal/dev/kerneltest/run-deferred.sh" "$(DEFERRED)"' $$(cut -f 1 "$(DEFERRED)" | uniq | sed 's|^$(CURDIR)|.|')
	@! sort -u bin/test/reached | comm -13 - "$(DEFERRED)" | sed 's/^/in no tier: /' | grep .

# pytest fails when it finds nothing to run, so a torch that does not import cannot pass.
# This is also the one Python 3.12, whose frames have a layout of their own.
test-torch: .tools/torch/.stamp
	cd inspect/probe/tests && "$(TOOLS)/torch/bin/python" -B -m pytest -q -p no:cacheprovider test_tensors.py
	cd inspect/probe/tests && "$(TOOLS)/torch/bin/python" -B -m pytest -q -p no:cacheprovider test_frames.py test_mapped.py -k 'frames or torch'

# Codex, Claude Code, Gemini CLI and opencode against a scripted model, and MCP's conformance suite. Needs Linux and micromamba.
# They run with an empty environment, where loopback is the only network and the tests are the only processes.
ISOLATED = env -i "PATH=$(TOOLS)/node/bin:/usr/bin:/bin" KERNELTAP_TEST_HOSTS=1 KERNELTAP_TEST_SOAK=$(KERNELTAP_TEST_SOAK) \
	unshare --map-root-user --net --pid --mount-proc --kill-child
test-hosts: build .tools/current/.stamp .tools/node/.stamp .tools/hosts/.stamp
	$(GO_TEST) -exec '$(ISOLATED)' $(TESTFLAGS) ./internal/dev/hosttest

# The full size of tests that test-full runs small, and then fuzz. SOAK=Flood runs only TestSoakFlood*.
soak: $(patsubst %,.tools/%/.stamp,current lazy lab-oldest lab-notebook soak39 soak311 soak314 tensorflow)
	KERNELTAP_TEST_SOAK=1 go test -count=1 -timeout=120m -v -run '^TestSoak$(SOAK)' ./internal/dev/e2e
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

lint-go: $(GOLANGCI_LINT)
	$(AS_RELEASED) .tools/bin/golangci-lint run

# golangci-lint includes vet for this system. Vet needs only types, so the others' code is not optimised.
lint: lint-go .tools/current/.stamp .tools/r/.stamp .tools/js/.stamp
	for system in $(filter-out $(shell go env GOOS),linux darwin windows); do GOOS=$$system $(AS_RELEASED) go vet -gcflags='all=-N -l -dwarf=false' ./... || exit; done
	$(CURRENT)/ruff check
	$(CURRENT)/ruff format --check
	$(CURRENT)/mypy
	$(CURRENT)/mypy --platform win32 python
	.tools/js/bin/biome lint --error-on-warnings internal/panel/page $(EXTENSION)/static
	.tools/js/bin/node .tools/js/lib/node_modules/typescript/bin/tsc --project $(EXTENSION)
	.tools/r/bin/Rscript -e 'found <- c(lintr::lint_dir("inspect"), lintr::lint_dir("internal")); print(found); quit(status = length(found) > 0)'

# Records additions to what is promised, and rewrites the generated parts of docs/. It never records a break.
# -p 1: two packages write parts of one page.
snapshots:
	go test -p 1 -count=1 ./internal/dev/compat ./cmd/kerneltap ./internal/kernel/recorder/journal ./internal/kernel/recorder ./internal/dev/e2e \
		-run 'Frozen|^TestKept|FormatIsKept|ToolList$$|(Tools|Commands|Rules|Kernels|Compatibility)Page' -update

bench: build $(patsubst %,.tools/%/.stamp,current peer runners mounts)
	@$(CURRENT)/python -m internal.dev.bench bin/kerneltap $(BENCH)

# What `lint`, the tests and `demo` need, in two parts that .ci/run prepares side by side.
envs: $(patsubst %,.tools/%/.stamp,$(FULL_ENVS) torch js demo)
compile: build $(GOLANGCI_LINT)
	go build $(RACE) ./...

clean:
	rm -rf .tools bin dist demo-output

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/python -m pip install --quiet --disable-pip-version-check 'uv>=0.9,<1'

# One environment for each list in testdata/envs. Its stamp holds the list that it was made from.
LISTED = grep -hv -e '^\#' -e '^$$' $(sort $(filter-out FORCE,$^))
UNLESS_STAMPED = $(LISTED) | cmp -s - $@ && exit; set -e; echo "installing $(@D)"; rm -f $@
ENV_PYTHON = '>=3.11'
.tools/legacy/.stamp: ENV_PYTHON = "$$(sh testdata/envs/find-python39.sh "$(TOOLS)/python39")"
.tools/current/.stamp: testdata/envs/demo.txt testdata/envs/dist.txt
.tools/%/.stamp: testdata/envs/%.txt FORCE | $(UV)
	@$(UNLESS_STAMPED); \
	test -x $(@D)/bin/python || $(UV) venv --quiet --clear --python $(ENV_PYTHON) "$(TOOLS)/$*"; \
	$(UV) pip install --quiet --python "$(TOOLS)/$*" --requirements $<; \
	$(LISTED) >$@

.tools/%/.stamp: testdata/envs/%.conda FORCE
	@$(UNLESS_STAMPED); \
	rm -rf $(@D); \
	micromamba create --quiet --yes --prefix "$(TOOLS)/$*" --channel conda-forge $$($(LISTED)); \
	$(LISTED) >$@

.tools/%/.stamp: testdata/envs/%.npm FORCE | .tools/node/.stamp
	@$(UNLESS_STAMPED); \
	rm -rf $(@D); \
	PATH="$(TOOLS)/node/bin:$$PATH" npm install --silent --ignore-scripts --no-audit --no-fund --no-package-lock --prefix "$(TOOLS)/$*" $$($(LISTED)); \
	$(LISTED) >$@

# PyPI's torch for Linux brings gigabytes of CUDA, so take a CPU build from elsewhere.
.tools/torch/.stamp: | $(UV)
ifneq ($(shell command -v micromamba),)
	rm -rf $(@D)
	micromamba create --quiet --yes --prefix "$(TOOLS)/torch" --channel conda-forge \
		python=3.12 'pytorch=2.*=cpu_generic*' numpy pytest
else
	$(UV) venv --quiet --clear --python $(ENV_PYTHON) $(@D)
	$(UV) pip install --quiet --python $(@D) --torch-backend cpu 'torch>=2,<3' numpy pytest
endif
	@touch $@

.tools/bin/.golangci-lint-%:
	$(AS_RELEASED) GOBIN="$(TOOLS)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*
	@rm -f .tools/bin/.golangci-lint-*
	@touch $@
