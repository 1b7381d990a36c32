# make test, test-all and demo. tests/plan.txt says what runs where, and suites.mk has the suites.
JOBS ?= $(shell nproc)
SUBMAKE = $(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(JOBS))
RUN_TESTS = BUILD=$(BUILD) tools/run-tests $(if $(ON),--config $(ON))

.PHONY: test test-all demo prepare-tests test-build test-programs unit-tests upgrade-build

ifeq ($(SUITE),)
test: prepare-tests
	@$(RUN_TESTS) $(TESTS)

test-all: prepare-tests
	@$(RUN_TESTS) --all $(TESTS)
else
test: $(SUITE:%=suite/%)

test-all:
	$(error test-all takes no SUITE; run make test SUITE=$(SUITE))
endif

# Dependencies come first, in a step of their own: make reads their flags when it starts.
prepare-tests:
	@tools/install-deps build test guest root
	+@$(SUBMAKE) test-build

demo:
	@tools/install-deps build guest
	+@$(SUBMAKE) -s all
	@BUILD=$(BUILD) tools/demo

test-build: all test-programs unit-tests upgrade-build

# The programs that the end-to-end tests run. Static, so that they start quickly under emulation
# and need nothing from the guest's root.
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
test-programs: $(TEST_PROGRAMS)

$(TEST_PROGRAMS): $(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) -O2 -s -static -pthread -MD -MP -o $@ $<

ifeq ($(MACHINE),x86_64)
test-programs: $(patsubst %.S,$(BUILD)/%,$(wildcard tests/programs/*-i386.S))
endif

$(BUILD)/tests/programs/%-i386: tests/programs/%-i386.S
	@mkdir -p $(@D)
	$(CC) -m32 -nostdlib -static -o $@ $<

# Unit tests: each tests/unit/test_*.c is a program, and the other files there are their support.
SANITIZED := $(BUILD)/sanitized
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
UNIT_MAINS := $(wildcard tests/unit/test_*.c)
UNIT_TESTS := $(UNIT_MAINS:%.c=$(BUILD)/%)
UNIT_SUPPORT := $(patsubst %.c,$(SANITIZED)/%.o,$(filter-out $(UNIT_MAINS),$(wildcard tests/unit/*.c)))
SANITIZED_OBJECTS := $(patsubst %.c,$(SANITIZED)/%.o,$(filter-out userspace/cli/main.c,$(SOURCES)))
unit-tests: $(UNIT_TESTS)

$(SANITIZED)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) $(SANITIZE) -MD -MP -c -o $@ $<

# The ordinary build knows which generated headers each source needs.
$(SANITIZED_OBJECTS): $(SANITIZED)/%.o: | $(BUILD)/%.o

$(SANITIZED)/libenvfence.a: $(SANITIZED_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(UNIT_TESTS): $(BUILD)/%: $(SANITIZED)/%.o $(UNIT_SUPPORT) $(SANITIZED)/libenvfence.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(PACKAGE_LIBS) -lcmocka

# A second executable whose BPF programs differ, for the tests of upgrades. Only the object that
# holds the skeleton is compiled again.
UPGRADE_OBJECTS = $(patsubst $(BUILD)/%/loader/programs.o,$(BUILD)/upgrade/%/loader/programs.o,$(OBJECTS))
upgrade-build: all
	+@$(MAKE) -s BUILD=$(BUILD)/upgrade BPF_CFLAGS=-DEF_BUILD_VARIANT=1 OBJECTS='$(UPGRADE_OBJECTS)' $(BUILD)/upgrade/envfence
	@cp -au $(addprefix $(BUILD)/,$(PARTS) clients launchers context) $(BUILD)/upgrade/

-include $(TEST_PROGRAMS:=.d) $(SANITIZED_OBJECTS:.o=.d) $(wildcard $(SANITIZED)/tests/unit/*.d)
