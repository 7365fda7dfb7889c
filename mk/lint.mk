# `make lint` checks everything; `make lint FILES="a.c b.bats"` those files alone.
FILES ?= $(shell git ls-files --cached --others --exclude-standard 2>/dev/null)
C_FILES = $(filter %.c %.h %.cpp,$(FILES))
SHELL_FILES = $(filter %.sh %.bash %.bats .ci/run tests/run tests/bench/run,$(FILES))

.PHONY: lint lint-format lint-shell lint-includes lint-tidy format
lint: lint-format lint-shell lint-includes lint-tidy

format:
	$(if $(C_FILES),clang-format -i $(C_FILES))

lint-format:
	$(if $(C_FILES),@clang-format --dry-run --Werror $(C_FILES))

lint-shell:
	$(if $(SHELL_FILES),@shellcheck --external-sources --source-path=SCRIPTDIR $(SHELL_FILES))

lint-includes:
	@scripts/check-includes.sh

lint-tidy:
	@$(MAKE) --no-print-directory --keep-going tidy-files \
		$(addprefix tidy/,$(call for_this_arch,$(filter %.c %.cpp,$(FILES))))

# A part whose files need more flags sets them: `tidy/FOLDER/%: TIDY_FLAGS += ...`.
.PHONY: tidy-files
tidy-files: ; @:
tidy/%: %
	@clang-tidy --quiet $< -- -std=$(if $(filter %.cpp,$<),gnu++17,gnu11) $(INCLUDES) -Ipreload \
		-Itests/targets -fno-caret-diagnostics $(TIDY_FLAGS)
