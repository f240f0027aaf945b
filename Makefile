PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NATIVE ?= .native

# The tests start hundreds of processes. Without cached bytecode, each compiles the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint native test-native fuzz fuzz-native fuzz-reader fuzz-models fuzz-proof mutate bench clean

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: $(VENV)/.installed
	$(BIN)/xdsl-opt examples/resnet18.mlir -p 'copy-cleanup{remarks=true},plan-memory{remarks=true}' -o $(VENV)/demo.mlir 2> $(VENV)/demo.log
	grep -v 'copy removed' $(VENV)/demo.log
	$(BIN)/kernelgen-check examples/resnet18.mlir $(VENV)/demo.mlir

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto -m 'not native and not slow'

test-slow: $(VENV)/.dev
	$(BIN)/pytest -q -n auto -m 'slow and not native'

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# TensorFlow, LiteRT, IREE and tflite-micro, each in an environment of its own: litert-converter pins
# an old xDSL, and tflite-micro publishes only development versions.
native: $(NATIVE)/.installed
$(NATIVE)/.installed: pyproject.toml
	for name in tf litert iree micro; do $(PYTHON) -m venv $(NATIVE)/$$name; done
	$(NATIVE)/tf/bin/python -m pip install --quiet --no-compile --editable '.[tflite]'
	$(NATIVE)/litert/bin/python -m pip install --quiet --no-compile 'litert-converter==0.5.*' ai-edge-litert
	$(NATIVE)/iree/bin/python -m pip install --quiet --no-compile 'iree-base-compiler==3.14.*' 'iree-base-runtime==3.14.*'
	$(NATIVE)/micro/bin/python -m pip install --quiet --no-compile 'tflite-micro>=0.dev20261023'
	touch $@

test-native fuzz-native fuzz-proof bench: export KERNELGEN_NATIVE = $(abspath $(NATIVE))

test-native: $(VENV)/.dev native
	$(BIN)/pytest -q -n auto --dist loadfile -m native

fuzz: $(VENV)/.dev
	$(BIN)/python -m scripts.fuzz
	$(BIN)/python -m tests.transforms.both_passes

fuzz-native: $(VENV)/.dev native
	$(BIN)/python -m tests.transforms.native_buffers
	$(BIN)/python -m tests.transforms.native_memory
	$(BIN)/python -m tests.transforms.native_libraries
	$(BIN)/python -m tests.transforms.native_planning
	$(BIN)/python -m tests.transforms.native_nests
	$(BIN)/python -m tests.transforms.native_loops
	$(BIN)/python -m tests.transforms.native_models
	$(BIN)/python -m tests.transforms.native_cnns

fuzz-reader: $(VENV)/.dev
	$(BIN)/python -m pip install --quiet atheris
	$(BIN)/python -m scripts.fuzz_reader

fuzz-models: $(VENV)/.dev
	$(BIN)/python -m scripts.fuzz_models

fuzz-proof: $(VENV)/.dev
	$(BIN)/python -m scripts.soundness faults
	$(BIN)/python -m scripts.soundness mutants

mutate: $(VENV)/.dev
	$(BIN)/python -m scripts.mutate

bench: $(VENV)/.dev native
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.copy_kernels
	$(BIN)/python -m benchmarks.networks
	$(BIN)/python -m benchmarks.memory
	$(BIN)/python -m benchmarks.packing
	$(BIN)/python -m benchmarks.checker
	$(BIN)/python -m benchmarks.tflite_models
	$(BIN)/python -m benchmarks.jax_loops
	$(BIN)/python -m benchmarks.micro_models

clean:
	rm -rf $(VENV) $(NATIVE) build dist *.egg-info
