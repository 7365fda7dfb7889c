# The scripts and styles of the SVG and of report.html are compiled into the program, each as the
# initializer of an array. Only their linters need node.
as_initializer = od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'

$(BUILD)/generated/%.inc: %
	@mkdir -p $(@D)
	<$< $(as_initializer) >$@

$(call objects_of,flamegraph/svg.c) tidy/flamegraph/svg.c: $(BUILD)/generated/flamegraph/svg_script.js.inc
