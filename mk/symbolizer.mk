LIBS += -ldeflate -lzstd $(if $(filter x86_64,$(ARCH)),-lZydis)

# libunwind is the reference for the unwinder's tests and its benchmark, which skip without it.
LIBUNWIND := $(shell $(PKG_CONFIG) --libs libunwind-ptrace 2>/dev/null)
ifneq ($(LIBUNWIND),)
unit-tests bench: $(BUILD)/unwinding/check $(BUILD)/unwinding/time
endif

$(BUILD)/unwinding/%: $(BUILD)/obj/tests/unwinding/%.c.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(link_with_archive) $(LIBUNWIND)

# The library that tests/fuzz/damaged_elf.c damages.
$(BUILD)/fuzzers/damaged_elf: | $(BUILD)/fuzzers/damaged_elf.so
$(BUILD)/fuzzers/damaged_elf.so: tests/targets/every_frame.c
	@mkdir -p $(@D)
	cc -O2 -g -shared -fPIC -o $@ $<
