#!/usr/bin/env bash
# What markers, regions and samples cost the target.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
build overheads.c overheads

# figure NAME COMMAND...
figure() {
	rm -rf out
	"${@:2}" 2>/dev/null | grep -oE "\b$1=[0-9.]+" | cut -d= -f2
}

clock=$(least 5 figure clock ./overheads markers)
verdict "a begin and an end, against one clock_gettime" \
	"$(least 5 figure mark "$SHUMAI" -o out ./overheads markers)" "$clock" ns 2
verdict "a region's two calls, against one clock_gettime" \
	"$(least 5 figure region "$SHUMAI" -o out ./overheads regions)" "$clock" ns 3.3
verdict "a sample, against a bare timer interrupt" \
	"$(least 5 figure pause "$SHUMAI" -o out -F 5000 ./overheads sampled)" \
	"$(least 5 figure pause ./overheads bare_timer)" ns 1.25
verdict "pauses before the first marker, against the program alone" \
	"$(least 5 figure pauses "$SHUMAI" -o out -F 5000 ./overheads before_the_window)" \
	"$(least 5 figure pauses ./overheads before_the_window)" pauses 1.5
