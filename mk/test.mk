# Each tests/unit/NAME.c is a GLib test program.
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(call for_this_arch,$(wildcard tests/unit/*.c)))

.PHONY: test unit-tests bench
unit-tests: $(UNIT_TESTS)

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.c.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(link_with_archive)

test: all unit-tests
	@BUILD=$(abspath $(BUILD)) tests/run

# Each tests/bench/NAME.c is a helper for the scripts beside it.
BENCH_PROGRAMS := $(patsubst tests/bench/%.c,$(BUILD)/bench/%,$(wildcard tests/bench/*.c))

$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.c.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(link_with_archive)

# `make bench ONLY="drawing markers"` runs those scripts alone.
bench: all $(BENCH_PROGRAMS)
	@BUILD=$(abspath $(BUILD)) tests/bench/run $(ONLY)
