# Builds build/shumai-exec and what it loads into targets. Plain `make` installs nothing.
# The parts under mk/ add their own targets.

# These two install the compiler and libraries that all the rest asks about.
ifneq ($(filter example check,$(MAKECMDGOALS)),)
include mk/quickstart.mk
else

VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
PKG_CONFIG ?= pkg-config
# CI sets WERROR=-Werror; users' builds must survive a newer compiler's warnings.
WARNINGS := -Wall -Wextra -Wno-missing-field-initializers $(WERROR)

ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
# A file named arch_ARCH.c, NAME_arch_ARCH.c or the same in .S is built for that machine only.
for_this_arch = $(foreach file,$(1),$(if $(findstring arch_,$(notdir $(file))),$\
	$(if $(findstring arch_$(ARCH),$(file)),$(file)),$(file)))
sources_in = $(call for_this_arch,$(sort $(shell find $(1) -name '*.c' -o -name '*.cpp' -o -name '*.S')))
objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(1))

LIBRARIES := glib-2.0 libdw libelf libcjson libpcre2-8 zlib liblzma
# Each is asked for alone, so that one missing library does not hide the others.
INCLUDES := -I. -Ilauncher -I$(BUILD)/generated -D_GNU_SOURCE -DSHUMAI_VERSION='"$(VERSION)"' \
	$(patsubst -I%,-isystem %,$(foreach library,$(LIBRARIES),$(shell $(PKG_CONFIG) --cflags $(library) 2>/dev/null)))
LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -liberty -lm -ldl -pthread

SOURCES := $(call sources_in,launcher symbolizer flamegraph)
FRONT_SOURCES := $(filter launcher/main.c launcher/commands/%,$(SOURCES))
PROGRAM := $(BUILD)/shumai-exec
# Everything below the subcommands: the program, unit tests, fuzzers and benchmarks all link it.
ARCHIVE := $(BUILD)/libshumai-launcher.a
ARCHIVE_OBJECTS := $(call objects_of,$(filter-out $(FRONT_SOURCES),$(SOURCES)))

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:
all: $(PROGRAM)

include $(sort $(wildcard mk/*.mk))

# Links the prerequisites with the launcher's libraries. The C++ runtime is static because loading
# it would be a good part of start-up.
link_with_archive = $(CXX) $(CFLAGS) $(LDFLAGS) -static-libstdc++ -static-libgcc -Wl,--as-needed \
	-o $@ $^ $(LIBS)

# These have the version compiled in.
$(call objects_of,$(shell grep -l SHUMAI_VERSION $(SOURCES))): Makefile

# Subcommands register themselves, so nothing would pull them from an archive.
$(PROGRAM): $(call objects_of,$(FRONT_SOURCES)) $(ARCHIVE)
	$(link_with_archive)

$(ARCHIVE): $(ARCHIVE_OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/obj/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.S.o: %.S
	@mkdir -p $(@D)
	$(CC) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.cpp.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) -std=gnu++17 $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -c $< -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' -path '*obj/*' 2>/dev/null)

endif
