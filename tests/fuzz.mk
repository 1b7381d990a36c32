# libFuzzer targets: tests/fuzz/NAME.c, which starts from the files of tests/fuzz/seeds/NAME/.
#
#   make fuzz-quick   a fixed number of runs each, from a fixed seed
#   make fuzz         FUZZ_SECONDS each, adding to the corpus of earlier runs
#
# FUZZERS=NAME picks one. A finding is saved in $(BUILD)/fuzz/findings/; to replay it, give the file
# to $(BUILD)/fuzz/NAME.
FUZZ_SECONDS ?= 600
FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))

FUZZ := $(BUILD)/fuzz
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
FUZZ_SOURCES := $(filter userspace/base/% userspace/automaton/% userspace/policy/% userspace/advice/% \
                         userspace/secrets/% userspace/bindings/% %/control/request.c %/agent/toml.c %/agent/config_file.c,$(SOURCES)) \
                $(addprefix userspace/broker/,client.c graphql.c request.c rules.c scrub.c)
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=$(FUZZ)/%.o)
FUZZ_QUICK_RUNS := 60000
FUZZ_QUICK_RUNS_broker := 20000
FUZZ_QUICK_RUNS_policy := 10000
FUZZ_QUICK_RUNS_secrets := 10000

.PHONY: fuzz fuzz-quick

# A small budget of states, as patterns that explode are easy to hit and slow to refuse. Tracing
# comparisons would only slow the automaton down: the dictionary supplies the keywords.
$(FUZZ)/%.o: %.c Makefile tests/fuzz.mk
	@mkdir -p $(@D)
	@$(CLANG) $(COMPILE_FLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -DEF_DFA_STATES_MAX=2000 \
	    $(if $(filter interner subset determinise pack,$(notdir $*)),-fno-sanitize-coverage=trace-cmp) \
	    -MD -MP -c -o $@ $<

$(FUZZ)/userspace/policy/load/presets.o: $(BUILD)/generated/preset_texts.inc

$(FUZZ)/libenvfence.a: $(FUZZ_OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(FUZZERS:%=$(FUZZ)/%): $(FUZZ)/%: $(FUZZ)/tests/fuzz/%.o $(FUZZ)/libenvfence.a
	@$(CLANG) $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $^ $(PACKAGE_LIBS) $(if $(filter broker,$*),$(BROKER_LIBS))

# The layout of tables may change, so images to start from are compiled, not kept.
$(FUZZ)/seeds: $(BUILD)/envfence $(wildcard tests/fuzz/seeds/*/*)
	@rm -rf $@
	@mkdir -p $(@D)
	@cp -r tests/fuzz/seeds $@
	@mkdir $@/image
	@for policy in tests/fuzz/seeds/policy/*.policy; do \
	    $< compile "$$policy" -o "$@/image/$${policy##*/}.efc" || exit; \
	done
	@for request in $@/request/*-image; do cat $@/image/tiny.policy.efc >>"$$request"; done

# $(call run_fuzzer,NAME,CORPUS,OPTIONS)
run_fuzzer = mkdir -p $(2) $(FUZZ)/findings && \
    if env -i PATH="$$PATH" $(FUZZ)/$(1) -max_len=8192 -timeout=20 -dict=tests/fuzz/words.dict \
        -artifact_prefix=$(FUZZ)/findings/$(1)- $(3) $(2) $(FUZZ)/seeds/$(1) >$(FUZZ)/$(1).log 2>&1; \
    then echo "fuzz $(1): $$(tail -n 1 $(FUZZ)/$(1).log)"; \
    else tail -n 60 $(FUZZ)/$(1).log; exit 1; fi;

fuzz-quick: $(FUZZERS:%=$(FUZZ)/%) $(FUZZ)/seeds
	@rm -rf $(FUZZ)/quick
	@$(foreach name,$(FUZZERS),$(call run_fuzzer,$(name),$(FUZZ)/quick/$(name),-seed=1 \
	    -runs=$(or $(FUZZ_QUICK_RUNS_$(name)),$(FUZZ_QUICK_RUNS))))

fuzz: $(FUZZERS:%=$(FUZZ)/%) $(FUZZ)/seeds
	@$(foreach name,$(FUZZERS),$(call run_fuzzer,$(name),$(FUZZ)/corpus/$(name), \
	    -max_total_time=$(FUZZ_SECONDS)))

-include $(FUZZ_OBJECTS:.o=.d) $(wildcard $(FUZZ)/tests/fuzz/*.d)
