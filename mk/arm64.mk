# `make test-arm64` builds the product for arm64 and tests it in an emulated guest, whose kernel
# drives a PMU even where the host has none. `make arm64` only builds it, for tests/arm64/guest.sh.
ARM64_BUILD := $(abspath $(BUILD))/arm64
ARM64_SYSROOT := $(ARM64_BUILD)/sysroot
ARM64_PREFIX := $(if $(filter aarch64,$(ARCH)),,aarch64-linux-gnu-)
ARM64_TOOLS := $(ARM64_PREFIX)gcc $(ARM64_PREFIX)g++ qemu-system-aarch64 cpio apt-get dpkg-deb bats jq
# The unit tests of code that differs on arm64.
ARM64_UNIT_TESTS := $(patsubst tests/unit/%.c,$(ARM64_BUILD)/unit/%,\
	tests/unit/accesses.c tests/unit/bandwidth_peak.c $(wildcard tests/unit/*arch_aarch64.c))
arm64_missing = $(strip $(foreach tool,$(ARM64_TOOLS),$(if $(shell command -v $(tool)),,$(tool))))
# An arm64 host builds against its own libraries, and takes only the guest's from the sysroot.
arm64_compiler = $(filter ccache,$(CC)) $(ARM64_PREFIX)$(1) --sysroot=$(ARM64_SYSROOT)
ARM64_CROSS = AR=$(ARM64_PREFIX)ar CC="$(call arm64_compiler,gcc)" CXX="$(call arm64_compiler,g++)" \
	PKG_CONFIG="env PKG_CONFIG_SYSROOT_DIR=$(ARM64_SYSROOT) PKG_CONFIG_PATH= \
	PKG_CONFIG_LIBDIR=$(ARM64_SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig pkg-config"

.PHONY: arm64 test-arm64

# ARM64_GOALS names more to build, such as a unit test.
arm64:
	@tests/arm64/fetch-sysroot.sh $(ARM64_SYSROOT)
	@$(MAKE) --no-print-directory all $(ARM64_GOALS) BUILD=$(ARM64_BUILD) $(if $(ARM64_PREFIX),$(ARM64_CROSS))

test-arm64:
	@if [ -n "$(arm64_missing)" ]; then \
		echo "skipped: not installed: $(arm64_missing)"; echo "0 passed, 0 failed"; \
	else \
		$(MAKE) --no-print-directory arm64 ARM64_GOALS="$(ARM64_UNIT_TESTS)" && \
		BUILD=$(abspath $(BUILD)) tests/arm64/run.sh; \
	fi
