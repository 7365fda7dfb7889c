# The scripts and styles of the SVG and of report.html are compiled into the program, each as the
# initializer of an array. Only their linters and tests need node.
PAGE := launcher/report/page
GENERATED := $(BUILD)/generated

as_initializer = od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'

$(GENERATED)/%.inc: %
	@mkdir -p $(@D)
	<$< $(as_initializer) >$@

$(GENERATED)/page.css.inc: $(sort $(wildcard $(PAGE)/*.css))
	@mkdir -p $(@D)
	cat $^ | $(as_initializer) >$@

# The page's modules become one by dropping their imports, so their top-level names must differ.
$(GENERATED)/page.js.inc: $(filter-out %/main.js,$(sort $(wildcard $(PAGE)/*.js))) $(PAGE)/main.js
	@mkdir -p $(@D)
	sed -e '/^import .*;$$/d' -e '/^import /,/;$$/d' $^ | $(as_initializer) >$@

$(call objects_of,flamegraph/svg.c) tidy/flamegraph/svg.c: $(GENERATED)/flamegraph/svg_script.js.inc
$(call objects_of,launcher/report/html.c) tidy/launcher/report/html.c: $(addprefix $(GENERATED)/,\
	$(PAGE)/opening.html.inc page.css.inc page.js.inc)

# Tests and benchmarks of the page and the exports need result folders with known contents.
unit-tests bench: $(BUILD)/fixtures/make_results
unit-tests: $(BUILD)/fixtures/print_breakdown

$(BUILD)/fixtures/%: $(BUILD)/obj/tests/fixtures/%.c.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(link_with_archive)

.PHONY: lint-page
lint: lint-page
lint-page:
ifeq ($(wildcard node_modules),)
	@echo "lint-page: skipped; it needs \`npm ci\`"
else
	@$(if $(filter %.js %.ts %.css,$(FILES)),npm run --silent lint)
endif
