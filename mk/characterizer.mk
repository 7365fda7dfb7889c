# The Valgrind tool behind `characterize` and `--bandwidth simulate`, in $(BUILD)/valgrind.
# It has no C library, so the user's CFLAGS, which may ask for sanitizers, do not apply to it.

valgrind_variable = $(shell $(PKG_CONFIG) --variable=$(1) valgrind 2>/dev/null)
OLDEST_VALGRIND := 3.19
VALGRIND_VERSION := $(shell $(PKG_CONFIG) --modversion valgrind 2>/dev/null)
VALGRIND_INCLUDEDIR := $(call valgrind_variable,includedir)
VALGRIND_ARCH := $(call valgrind_variable,arch)
VALGRIND_PLATFORM := $(VALGRIND_ARCH)-linux
VALGRIND_LIBDIR := $(call valgrind_variable,libdir)/valgrind
VALGRIND_CORE_LIBRARY := $(firstword $(wildcard $(addsuffix /vgpreload_core-$(VALGRIND_PLATFORM).so,\
	$(call valgrind_variable,prefix)/libexec/valgrind $(VALGRIND_LIBDIR))))

TOOL_FOLDER := $(BUILD)/valgrind
TOOL := $(TOOL_FOLDER)/shumai-$(VALGRIND_PLATFORM)
TOOL_LIBRARY := $(TOOL_FOLDER)/vgpreload_shumai-$(VALGRIND_PLATFORM).so
TOOL_CORE_LINK := $(TOOL_FOLDER)/$(notdir $(VALGRIND_CORE_LIBRARY))
TOOL_FILES := $(TOOL) $(TOOL_LIBRARY) $(TOOL_CORE_LINK)
TOOL_FLAGS := -isystem $(VALGRIND_INCLUDEDIR) -DVGO_linux -DVGA_$(VALGRIND_ARCH) \
	-DVGP_$(VALGRIND_ARCH)_linux -DVGPV_$(VALGRIND_ARCH)_linux_vanilla \
	-DTOOL_FILE_NAME='"$(notdir $(TOOL))"'
tidy/characterizer/%: TIDY_FLAGS += $(TOOL_FLAGS)

valgrind_suits := $(filter $(VALGRIND_ARCH):$(ARCH):$(shell uname -m),\
	amd64:x86_64:x86_64 arm64:aarch64:aarch64)

# Why the tool is not worth trying. Fedora has valgrind.pc and the tool headers in separate packages.
ifeq ($(and $(VALGRIND_CORE_LIBRARY),$(wildcard $(VALGRIND_INCLUDEDIR)/pub_tool_basics.h)),)
tool_obstacle := it needs Valgrind and its tool headers (valgrind-tools-devel on Fedora)
else ifeq ($(valgrind_suits),)
tool_obstacle := it needs a native build
else ifeq ($(shell $(PKG_CONFIG) --atleast-version=$(OLDEST_VALGRIND) valgrind && echo yes),)
tool_obstacle := it needs Valgrind $(OLDEST_VALGRIND) or later, and this is $(VALGRIND_VERSION)
endif

# Those of the tool's files that exist. Use it in recipes, which run after the attempt to build them.
CHARACTERIZER_FILES = $(shell ls -d $(TOOL_FILES) 2>/dev/null)
leave_tool_out = rm -rf $(TOOL_FOLDER); echo 'Leaving out `characterize`: $(1).'

# `make characterizer` shows why the tool cannot be built. `all` goes on without it, unless WERROR
# asks for a strict build.
.PHONY: characterizer characterizer-if-possible
characterizer: $(TOOL_FILES)
all: characterizer-if-possible
ifdef tool_obstacle
characterizer-if-possible:
	@$(call leave_tool_out,$(tool_obstacle))
else ifneq ($(WERROR)$(filter characterizer,$(MAKECMDGOALS)),)
characterizer-if-possible: characterizer
else
tool_failure := it does not build with Valgrind $(VALGRIND_VERSION); `make characterizer` shows why
characterizer-if-possible:
	@$(MAKE) characterizer >/dev/null 2>&1 || { $(call leave_tool_out,$(tool_failure)); }
endif

TOOL_CFLAGS := -std=gnu11 $(WARNINGS) -I. -DSHUMAI_VERSION='"$(VERSION)"' $(TOOL_FLAGS) -O2 -g \
	-fno-strict-aliasing -fno-stack-protector -U_FORTIFY_SOURCE
TOOL_SOURCES := $(filter-out characterizer/guest/%,$(call sources_in,characterizer))

# The tool holds a copy of Valgrind's core, so another Valgrind means a new build. This file changes
# only then; the dates of Valgrind's own files are those of its packaging, and do not tell.
VALGRIND_USED := $(BUILD)/obj/characterizer/valgrind-used
valgrind_identity := $(VALGRIND_VERSION) $(VALGRIND_CORE_LIBRARY)
ifneq ($(shell cat $(VALGRIND_USED) 2>/dev/null),$(valgrind_identity))
.PHONY: $(VALGRIND_USED) $(TOOL_CORE_LINK)
endif
$(VALGRIND_USED):
	@mkdir -p $(@D)
	@echo '$(valgrind_identity)' >$@

$(BUILD)/obj/characterizer/%.c.o: characterizer/%.c $(VALGRIND_USED)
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

$(TOOL_LIBRARY): $(wildcard characterizer/guest/*) $(VALGRIND_USED)
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) -fPIC -shared -nostdlib -o $@ $(filter %.c,$^)

$(TOOL_CORE_LINK):
	@mkdir -p $(@D)
	ln -sf $(VALGRIND_CORE_LIBRARY) $@
