# The agent for programs that LD_PRELOAD cannot reach: its core, linked with no library, and
# compiled into the launcher. launcher/target/trace/inject.c expects two segments, and only
# relative relocations.
INJECTED_AGENT := $(BUILD)/injected-agent

$(BUILD)/agent-obj/preload/inject/%: AGENT_FLAGS += -ffreestanding -mgeneral-regs-only

$(INJECTED_AGENT): $(patsubst %,$(BUILD)/agent-obj/%.o,$(call sources_in,preload/core preload/inject))
	$(CC) -shared -nostdlib -Wl,--entry=inject_entry,-Bsymbolic,--no-undefined,--strip-debug \
		-Wl,--eh-frame-hdr,-z,noseparate-code,-z,norelro,-z,max-page-size=65536 -o $@ $^

$(BUILD)/generated/injected-agent.inc: $(INJECTED_AGENT)
	@mkdir -p $(@D)
	<$< $(as_initializer) >$@

$(call objects_of,launcher/target/trace/agent_image.c) tidy/launcher/target/trace/agent_image.c: \
	$(BUILD)/generated/injected-agent.inc
