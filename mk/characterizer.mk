# The Valgrind tool behind `characterize` and `--bandwidth simulate`, in $(BUILD)/valgrind.
# It has no C library, so the user's CFLAGS, which may ask for sanitizers, do not apply to it.

valgrind_variable = $(shell $(PKG_CONFIG) --variable=$(1) valgrind 2>/dev/null)
VALGRIND_ARCH := $(call valgrind_variable,arch)
VALGRIND_PLATFORM := $(VALGRIND_ARCH)-linux
VALGRIND_LIBDIR := $(call valgrind_variable,libdir)/valgrind
VALGRIND_CORE_LIBRARY := $(firstword $(wildcard $(addsuffix /vgpreload_core-$(VALGRIND_PLATFORM).so,\
	$(call valgrind_variable,prefix)/libexec/valgrind $(VALGRIND_LIBDIR))))

TOOL_FOLDER := $(BUILD)/valgrind
TOOL := $(TOOL_FOLDER)/shumai-$(VALGRIND_PLATFORM)
TOOL_LIBRARY := $(TOOL_FOLDER)/vgpreload_shumai-$(VALGRIND_PLATFORM).so
TOOL_CORE_LINK := $(TOOL_FOLDER)/$(notdir $(VALGRIND_CORE_LIBRARY))
TOOL_FLAGS := -isystem $(call valgrind_variable,includedir) -DVGO_linux -DVGA_$(VALGRIND_ARCH) \
	-DVGP_$(VALGRIND_ARCH)_linux -DVGPV_$(VALGRIND_ARCH)_linux_vanilla \
	-DTOOL_FILE_NAME='"$(notdir $(TOOL))"'
tidy/characterizer/%: TIDY_FLAGS += $(TOOL_FLAGS)

valgrind_suits := $(filter $(VALGRIND_ARCH):$(ARCH):$(shell uname -m),\
	amd64:x86_64:x86_64 arm64:aarch64:aarch64)

ifeq ($(and $(valgrind_suits),$(VALGRIND_CORE_LIBRARY)),)
CHARACTERIZER_FILES :=
.PHONY: no-characterizer
all: no-characterizer
no-characterizer:
	@echo "Skipping \`characterize\`: it needs Valgrind's development files, and a native build."
else
CHARACTERIZER_FILES := $(TOOL) $(TOOL_LIBRARY) $(TOOL_CORE_LINK)
all: $(CHARACTERIZER_FILES)
endif

TOOL_CFLAGS := -std=gnu11 $(WARNINGS) -I. -DSHUMAI_VERSION='"$(VERSION)"' $(TOOL_FLAGS) -O2 -g \
	-fno-strict-aliasing -fno-stack-protector -U_FORTIFY_SOURCE
TOOL_SOURCES := $(filter-out characterizer/guest/%,$(call sources_in,characterizer))

$(BUILD)/obj/characterizer/%.c.o: characterizer/%.c
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) -ftree-vectorize -fno-tree-slp-vectorize -fno-builtin -fno-pie -MMD -MP -c $< -o $@

# Linked as Valgrind links its own tools.
$(TOOL): $(call objects_of,$(TOOL_SOURCES))
	@mkdir -p $(@D)
	$(CC) -static -nodefaultlibs -nostartfiles -u _start -Wl,--build-id=none \
		-Wl,-Ttext-segment=$(call valgrind_variable,valt_load_address) \
		-Wl,--wrap=vgModuleLocal_read_debuginfo_dwarf3 -o $@ $^ \
		$(shell $(PKG_CONFIG) --libs valgrind) \
		$(wildcard $(VALGRIND_LIBDIR)/libgcc-sup-$(VALGRIND_PLATFORM).a)

$(TOOL_LIBRARY): $(wildcard characterizer/guest/*)
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) -fPIC -shared -nostdlib -o $@ $(filter %.c,$^)

$(TOOL_CORE_LINK):
	@mkdir -p $(@D)
	ln -sf $(VALGRIND_CORE_LIBRARY) $@
