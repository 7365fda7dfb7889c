# The code that runs inside targets. It is never instrumented, and always optimized: its speed is
# the measurement's overhead.
PRELOAD := $(BUILD)/libshumai-preload.so
# The same library, with the replacements of the allocator that each enum heap_watch needs.
PRELOAD_ORIGINS := $(BUILD)/libshumai-preload-origins.so
PRELOAD_HEAP := $(BUILD)/libshumai-preload-heap.so
PRELOADS := $(PRELOAD) $(PRELOAD_ORIGINS) $(PRELOAD_HEAP)
AGENT_CORE_SOURCES := $(call sources_in,preload/core)
agent_objects_of = $(patsubst %,$(BUILD)/agent-obj/%.o,$(1))

without_instrumentation = $(filter-out -fsanitize% -fno-sanitize% -flto% -ffat-lto% --coverage -fprofile% -pg,$(1))
AGENT_FLAGS = -std=gnu11 $(WARNINGS) -I. -D_GNU_SOURCE -DSHUMAI_AGENT $(CPPFLAGS) \
	$(call without_instrumentation,$(CFLAGS)) -O2 -fPIC -fvisibility=hidden \
	-fno-stack-protector -U_FORTIFY_SOURCE -fasynchronous-unwind-tables \
	$(if $(filter aarch64,$(ARCH)),-mno-outline-atomics)
$(BUILD)/agent-obj/preload/core/%: AGENT_FLAGS += -ffreestanding -mgeneral-regs-only

all: $(PRELOADS)

# The library must load into glibc 2.17 and musl, which do not know packed relocations (DT_RELR).
without_relr = $(subst pack-dyn-relocs=relr,pack-dyn-relocs=none,$\
	$(subst nonopack-,nopack-,$(subst pack-relative-relocs,nopack-relative-relocs,$(1))))

$(PRELOADS): $(call agent_objects_of,$(AGENT_CORE_SOURCES) $(call sources_in,preload/libc))
	$(CC) $(call without_relr,$(call without_instrumentation,$(LDFLAGS))) -shared -nostartfiles \
		-Wl,-z,initfirst,-z,now,-z,nodelete,--as-needed -o $@ $^

$(BUILD)/agent-obj/%.o: %
	@mkdir -p $(@D)
	$(CC) $(AGENT_FLAGS) -MMD -MP -c $< -o $@

HEAP_SOURCES := $(call sources_in,preload/heap)
ORIGIN_SOURCES := $(filter-out %/intervals.c %/new.c,$(HEAP_SOURCES))
$(PRELOAD_HEAP): $(call agent_objects_of,$(HEAP_SOURCES))
$(PRELOAD_ORIGINS): $(call agent_objects_of,$(addprefix origins/,$(ORIGIN_SOURCES)))
$(BUILD)/agent-obj/preload/heap/%: AGENT_FLAGS += -fno-builtin -DHEAP_WATCH=HEAP_SAMPLES
tidy/preload/heap/%: TIDY_FLAGS += -DHEAP_WATCH=HEAP_SAMPLES

$(BUILD)/agent-obj/origins/%.o: %
	@mkdir -p $(@D)
	$(CC) $(AGENT_FLAGS) -fno-builtin -DHEAP_WATCH=HEAP_ORIGINS -MMD -MP -c $< -o $@
