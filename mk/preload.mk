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

$(PRELOAD): $(call agent_objects_of,$(AGENT_CORE_SOURCES) $(call sources_in,preload/libc))
	$(CC) $(call without_instrumentation,$(LDFLAGS)) -shared -nostartfiles \
		-Wl,-z,initfirst,-z,now,-z,nodelete,--as-needed -o $@ $^ -ldl -pthread

$(BUILD)/agent-obj/%.o: %
	@mkdir -p $(@D)
	$(CC) $(AGENT_FLAGS) -MMD -MP -c $< -o $@
