# The two commands for a fresh machine. Each starts make anew once the packages are there, since
# this run of it may have found no compiler and no libraries.
make_again = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: example check
example:
	@scripts/install-packages.sh build
	@$(make_again) --silent all build/examples/hash_table
	$(or $(BUILD),build)/shumai-exec -c examples/hash-table.toml

# The tests start compilers, and some of those fail on the variables of a parallel make.
check:
	@scripts/install-packages.sh build test
	@$(make_again) --silent build/bullseye
	@test -d node_modules || npm ci --no-audit --no-fund
	@$(make_again) --silent all unit-tests
	@env -u MAKEFLAGS -u MFLAGS BUILD=$(abspath $(or $(BUILD),build)) tests/run

# The old system in which a test tries the archive. Where it cannot be made, that test skips.
build/bullseye:
	@! scripts/debian-root.sh possible 2>/dev/null || \
		{ timeout 600 scripts/debian-root.sh create $@.new bullseye && mv $@.new $@; } || \
		rm -rf --one-file-system $@.new

# Always in build/: the example's config names this path.
build/examples/hash_table: examples/hash_table.c preload/shumai.h
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(WARNINGS) -Ipreload $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -pthread $< -o $@

tidy/examples/mpi_heat.c: TIDY_FLAGS += $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags mpi-c))
tidy/examples/nearest.c: TIDY_FLAGS += -fopenmp
