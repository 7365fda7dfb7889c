# Each tests/fuzz/NAME.c is a libFuzzer target, with its first inputs in tests/fuzz/seeds/NAME/.
# `make fuzz ONLY="config folded" SECONDS=60 SEED=7` runs those alone, for longer, on other inputs.
FUZZERS := $(basename $(notdir $(call for_this_arch,$(wildcard tests/fuzz/*.c))))
SECONDS ?= 5
SEED ?= 1
SANITIZER_CC ?= clang
SANITIZER_CXX ?= $(subst clang,clang++,$(SANITIZER_CC))
SANITIZE := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fdebug-prefix-map=$(CURDIR)=.

# $(call sanitized_build,FOLDER,MORE_FLAGS): make's arguments for an instrumented build.
sanitized_build = --no-print-directory BUILD=$(BUILD)/$(1) CC='$(SANITIZER_CC)' \
	CXX='$(SANITIZER_CXX)' CFLAGS='$(SANITIZE) $(2)' CXXFLAGS='$(SANITIZE) $(2)'

.PHONY: fuzz run-fuzzers
fuzz:
	@$(MAKE) $(call sanitized_build,fuzz,-fsanitize=fuzzer-no-link) run-fuzzers

run-fuzzers: $(addprefix $(BUILD)/fuzzers/,$(or $(ONLY),$(FUZZERS)))
	@scripts/run-fuzzers.sh $(SECONDS) $(SEED) $^

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%.c.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(link_with_archive) -fsanitize=fuzzer

$(BUILD)/fuzzers/proc_files: private LDFLAGS += -Wl,--wrap=open,--wrap=g_file_get_contents

# The whole suite against an instrumented launcher. What runs inside targets stays as it is.
.PHONY: test-sanitized
test-sanitized:
	@$(MAKE) $(call sanitized_build,sanitized) all unit-tests
	@scripts/run-sanitized.sh env -u MAKEFLAGS BUILD=$(abspath $(BUILD)/sanitized) tests/run
