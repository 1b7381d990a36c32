# The suites of make test SUITE=NAME, each a rule suite/NAME. docs/testing.md describes them.
SUITES := remaining stress agents toolchains sealed learn containers action kubernetes \
          package upgrade grub clang-kernel debian-13 arm64

.PHONY: $(SUITES:%=suite/%)

# The last release, for tests/e2e/upgrade.bats. That is skipped in a copy that lacks the history.
RELEASE := 8b9faae
RELEASED := $(if $(shell git cat-file -t $(RELEASE) 2>/dev/null),$(BUILD)/released/envfence)

$(BUILD)/released/envfence:
	released=$$(tests/upgrade/released $(RELEASE) all) && install -Ds "$$released/build/envfence" $@

test-all: $(RELEASED)

suite/%:
	$(error there is no suite '$*'; the suites are: $(SUITES))

suite/remaining: $(RELEASED)

suite/remaining suite/stress: suite/%: prepare-tests
	@$(RUN_TESTS) --$* $(TESTS)

suite/agents: deb
	@tools/install-deps build guest root agents
	+@$(SUBMAKE) all test-programs
	@BUILD=$(BUILD) DEB=$(DEB) ON='$(ON)' TESTS='$(TESTS)' tests/agents/run

suite/toolchains suite/sealed suite/learn: suite/%:
	@tools/install-deps build test guest root
	+@$(SUBMAKE) all test-programs
	@$(RUN_TESTS) $(or $(TESTS),tests/$*/*.bats)

# For the suites that install the package in a guest.
.PHONY: prepare-package
prepare-package: deb
	@tools/install-deps guest root
	+@$(SUBMAKE) -s test-programs

suite/containers: prepare-package
	@TEST_JOBS=1 $(RUN_TESTS) $(if $(FILTER),--filter '$(FILTER)') tests/containers/engines.bats

suite/action: prepare-package
	@tests/containers/lint-action
	@TEST_JOBS=1 $(RUN_TESTS) tests/containers/runners.bats tests/containers/npm.bats

suite/package: prepare-package
	lintian --fail-on error $(DEB)
	+@$(SUBMAKE) -s upgrade-build
	@BUILD=$(BUILD) tests/package/run $(or $(ON),6.1) $(DEB) '$(FILTER)'

suite/upgrade: prepare-package
	@BUILD=$(BUILD) tests/upgrade/run $(DEB) $(or $(ON),6.12 6.12-nolsm 6.12-lockdown)

suite/kubernetes: image
	@tools/install-deps guest root
	+@$(SUBMAKE) -s test-programs
	@BUILD=$(BUILD) tests/kubernetes/run $(or $(ON),6.12) $(IMAGE)

suite/grub:
	@tools/install-deps build guest root
	+@$(SUBMAKE) all test-programs
	@BUILD=$(BUILD) tests/grub/run

CLANG_KERNEL_TESTS := $(patsubst %,tests/e2e/%.bats,exec-ways environ memory grants strip)

suite/clang-kernel:
	@tools/install-deps build guest root
	+@$(SUBMAKE) all test-programs
	@JOBS=$(JOBS) tools/guest-clang-kernel >/dev/null
	@for config in $(or $(ON),clang clang-nolsm); do \
	    BUILD=$(BUILD) tools/run-tests --config $$config $(or $(TESTS),$(CLANG_KERNEL_TESTS)) || exit; \
	done

suite/debian-13:
	@tools/install-deps build
	+@$(SUBMAKE) -s test-programs
	@BUILD=$(BUILD) tools/in-debian-13 deb demo test $(if $(ON),ON='$(ON)') $(if $(TESTS),TESTS='$(TESTS)')
	@BUILD=$(BUILD) tests/package/debian-13 $(BUILD)/debian-13/$(notdir $(DEB))

ARM64_BUILD := $(BUILD)/arm64
ARM64_TESTS := $(addprefix tests/e2e/,exec-ways.bats environ.bats strip.bats grants.bats)

suite/arm64:
	@tools/install-deps build guest root arm64
	+@debian=$$(tools/guest-arm64) && \
	PKG_CONFIG_LIBDIR=$$debian/sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:$$debian/sysroot/usr/share/pkgconfig \
	    $(SUBMAKE) -s all test-programs BUILD=$(ARM64_BUILD) \
	    CC="aarch64-linux-gnu-gcc --sysroot=$$debian/sysroot" && \
	BUILD=$(ARM64_BUILD) tools/guest --config 6.12-arm64 --timeout 1800 --root "$$debian/root.img" \
	    --kernel "$$debian/kernel" -- bats --tap --print-output-on-failure $(or $(TESTS),$(ARM64_TESTS))
