# make bench, and its parts: docs/performance.md has the method.
.PHONY: bench bench-starts bench-broker bench-routes bench-build

TABLE_bench := costs
TABLE_bench-starts := starts
TABLE_bench-broker := broker
TABLE_bench-routes := routes

bench bench-starts bench-broker bench-routes:
	@tools/install-deps build guest root agents
	+@$(SUBMAKE) -s bench-build
	@BUILD=$(BUILD) tools/bench/run $(TABLE_$@)

bench-build: all test-programs $(BUILD)/bench/measure $(BUILD)/bench/events

$(BUILD)/bench/measure: tools/bench/measure.c
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) -O2 -o $@ $<

$(BUILD)/bench/events: tools/bench/events.c $(filter-out $(BUILD)/userspace/cli/%,$(OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(COMPILE_FLAGS) $(CFLAGS) -o $@ $^ $(PACKAGE_LIBS)
