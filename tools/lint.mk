# make lint checks every C file and script; make lint FILES='a.c b.sh' checks only those.
.PHONY: lint lint-all lint-format lint-shell lint-python lint-layers lint-cycles

LINT_FOLDERS := $(wildcard .ci bpf policies tests tools userspace)
FILES = $(shell find $(LINT_FOLDERS) -name node_modules -prune -o -type f -print)
LINT_C = $(filter %.c %.h,$(FILES))
LINT_PYTHON = $(filter %.py,$(FILES))
LINT_SHELL = $(shell grep -lIE -m 1 '^(#!.*[/ ](ba|da)?sh$$|# shellcheck shell=)' /dev/null \
                         $(filter-out %.c %.h %.md %.bats,$(FILES))) $(filter %.bats,$(FILES))

lint:
	@tools/install-deps build test lint
	+@$(SUBMAKE) --keep-going --output-sync lint-all

ifeq ($(MAKECMDGOALS),lint-all)
lint-all: lint-format lint-shell lint-python lint-layers lint-cycles $(addprefix lint-c/,$(filter %.c,$(FILES)))
	@echo "lint: $(words $(LINT_C)) C files and $(words $(LINT_SHELL) $(LINT_PYTHON)) scripts are clean"
endif

lint-format:
	@$(if $(LINT_C),clang-format --dry-run --Werror $(LINT_C))

# These two look at the whole tree, whatever FILES says.
lint-layers:
	@tools/check-layers .

lint-cycles: $(OBJECTS)
	@tools/check-cycles $^

lint-shell:
	@$(if $(strip $(LINT_SHELL)),shellcheck --external-sources $(LINT_SHELL))

lint-python:
	@$(if $(LINT_PYTHON),flake8 --max-line-length 140 $(LINT_PYTHON))

# clang-tidy counts the warnings that it then hides in system headers; the count is only noise.
tidy = found=$$(clang-tidy --quiet $(1) -- $(2) -Werror 2>&1) || { echo "$$found"; exit 1; }

lint-c/bpf/%.c:
	@$(call tidy,bpf/$*.c,$(BPF_FLAGS))

# Some of the compiler's warnings come only from its optimiser, so this really compiles.
lint-c/%.c: | $(patsubst %.c,$(BUILD)/%.o,$(shell grep -rlE '\.(skel\.h|inc)[">]' userspace --include='*.c'))
	@$(CC) $(COMPILE_FLAGS) $(HARDENING) -O2 -Werror -S -o /dev/null $*.c
	@$(call tidy,$*.c,$(COMPILE_FLAGS))
