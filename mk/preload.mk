# The code that runs inside targets. It is never instrumented, and always optimized: its speed is
# the measurement's overhead.
PRELOAD := $(BUILD)/libshumai-preload.so
AGENT_CORE_SOURCES := $(call sources_in,preload/core)
agent_objects_of = $(patsubst %,$(BUILD)/agent-obj/%.o,$(1))

without_instrumentation = $(filter-out -fsanitize% -fno-sanitize% -flto% -ffat-lto% --coverage -fprofile% -pg,$(1))
AGENT_FLAGS = -std=gnu11 $(WARNINGS) -I. -D_GNU_SOURCE $(CPPFLAGS) \
	$(call without_instrumentation,$(CFLAGS)) -O2 -fPIC -fvisibility=hidden \
	-fno-stack-protector -U_FORTIFY_SOURCE -fasynchronous-unwind-tables \
	$(if $(filter aarch64,$(ARCH)),-mno-outline-atomics)
$(BUILD)/agent-obj/preload/core/%: AGENT_FLAGS += -ffreestanding -mgeneral-regs-only

all: $(PRELOAD)

# The library must load into glibc 2.17 and musl, which do not know packed relocations (DT_RELR).
without_relr = $(subst pack-dyn-relocs=relr,pack-dyn-relocs=none,$\
	$(subst nonopack-,nopack-,$(subst pack-relative-relocs,nopack-relative-relocs,$(1))))

$(PRELOAD): $(call agent_objects_of,$(AGENT_CORE_SOURCES) $(call sources_in,preload/libc))
	$(CC) $(call without_relr,$(call without_instrumentation,$(LDFLAGS))) -shared -nostartfiles \
		-Wl,-z,initfirst,-z,now,-z,nodelete,--as-needed -o $@ $^

$(BUILD)/agent-obj/%.o: %
	@mkdir -p $(@D)
	$(CC) $(AGENT_FLAGS) -MMD -MP -c $< -o $@
