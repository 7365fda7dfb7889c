#!/usr/bin/env bats
# --function, --start-at and --stop-at.
load helpers

windows() {
	point '.runs[0].window | "\(.count) \(.mismatches)"'
}

# hooked NAME COMMAND...: measures the function's calls; the output must be what it is alone.
hooked() {
	echo "hooking $*"
	"${@:2}" >alone
	measure --function "$@"
	cmp alone stdout
}

only_inside_is_sampled() {
	(($(weight ';inside;') > 0 && $(weight ';outside;') == 0))
}

@test "a function that is too short for its hook gets advice that needs no rebuild" {
	measure --function step "$(build hook_cost.c)"
	satisfies '.warnings | any(test("hooks. own cost.*name a function further up"))' out/*.json
}

# leaves_by WAY COUNT [FLAG...]: calls made in that way are COUNT windows that close on time.
leaves_by() {
	hooked app::job "$(build hook_calls.cpp "${@:3}")" "$1"
	[[ $(windows) == "$2 0" ]]
	only_inside_is_sampled
}

@test "overloads, templates, tail calls and every kind of argument and result" {
	leaves_by arguments 20
}

@test "recursion is one window, under a whole stack" {
	drop_privileges
	leaves_by recursion 4
	(($(weight '^_start;.*main;.*app::job.*app::job.*app::job.*inside') == $(weight ';inside;')))
	[[ $(result .unit) == calls/s && $(point '.runs[0].operations') == 4 ]]
}

@test "an exception closes the window, after the destructors inside it" {
	leaves_by exception 4
	leaves_by distant_catch 4
	leaves_by catch_inside 4
}

@test "exceptions and jumps pass in a static program" {
	leaves_by exception 4 -static
	leaves_by distant_catch 4 -static
	leaves_by longjmp 4 -static
	leaves_by cancel 4 -static
	(($(weight 'start_thread;.*app::job.*inside') == $(weight ';inside;')))
}

@test "exceptions pass LLVM's unwinder" {
	[[ $(uname -m) == x86_64 ]] || skip "it is refused on this processor"
	local flags=("-Wl,--no-as-needed" -l:libunwind.so.1)
	build hook_calls.cpp "${flags[@]}" || skip "LLVM's libunwind is not installed"
	leaves_by exception 4 "${flags[@]}"
	leaves_by distant_catch 4 "${flags[@]}"
	measure --function app::job env -i "$(build hook_calls.cpp "${flags[@]}")" exception
	[[ $(windows) == "4 0" ]]
}

@test "a stripped static program that can throw is refused" {
	program=$(build hook_calls.cpp -static)
	address=$(nm "$program" | awk '$3 == "_ZN3app3jobEPFvvE" { print $1 }')
	strip "$program" -o stripped
	run -125 measure --function "stripped+0x$address" ./stripped exception
	[[ $output == *"exceptions could not pass"* ]]
}

@test "longjmp closes the window only if it leaves the call" {
	leaves_by longjmp 4
	leaves_by jump_inside 4
	(($(weight ';inside;') >= 10))
}

@test "a signal handler's calls are part of the one that it interrupts" {
	leaves_by signal_stack 4
	hooked app::job "$(build hook_calls.cpp)" interrupted
	[[ $(windows) == *" 0" ]]
}

@test "the end of a thread closes the window before the clean-up around it" {
	leaves_by pthread_exit 4
	leaves_by cancel 4
}

@test "a coroutine's call stays open, and two at once are flagged" {
	leaves_by coroutine 4
	hooked app::job "$(build hook_calls.cpp)" interleaved
	[[ $(windows) == "8 4" ]]
}

@test "a forked child returns from the call, and has the hooks" {
	leaves_by fork 8
	(($(weight '^_start;.*app::job.*inside') == $(weight ';inside;')))
}

@test "no call is lost on threads that call all the time" {
	hooked app::job "$(build hook_calls.cpp)" hot
	[[ $(windows) == "40000 0" ]]
}

@test "a function goes by its short, demangled or mangled name" {
	local name
	for name in job 'app::job(void (*)())' 'app::job(void(*)())' _ZN3app3jobEPFvvE; do
		hooked "$name" "$(build hook_calls.cpp)" recursion
		[[ $(windows) == "4 0" ]]
	done
}

@test "a stripped function goes by the name in its flamegraph" {
	program=$(build hook_phases.c -s)
	measure "$program" other
	name=$(sort -k2nr "out/$(point .profile.folded)" | grep -m1 __libc_start | grep -oE 'hook_phases\+0x[0-9a-f]+' | tail -n 1)
	hooked "$name" "$program" other
	holds "$(point '.runs[0].window.count') > 0"
	run -125 measure --function "$(printf 'hook_phases+0x%x' $((${name#*+} + 4)))" "$program" other
	[[ $output == *"no function of a known size starts"* ]]
}

@test "odd first instructions are moved, or the function is refused with a reason" {
	program=$(build hook_shapes.c "$TARGETS/hook_shapes_arch_$(uname -m).S")
	local name
	for name in $(nm "$program" | awk '$3 ~ /^hook_/ { print $3 }'); do
		hooked "$name" "$program"
		[[ $(windows) == "10 0" ]]
	done
	for name in $(nm "$program" | awk '$3 ~ /^refuse_/ { print $3 }'); do
		run -125 measure --function "$name" "$program"
		[[ $output == *"cannot hook $name in hook_shapes: it "* ]]
	done
}

@test "all clones are hooked, and callers keep their registers" {
	program=$(build hook_names.c -O3 -g)
	(($(nm "$program" | grep -c cloned.constprop) == 2))
	hooked cloned "$program"
	[[ $(windows) == "2000 0" ]]
	hooked modest "$program"
	[[ $(windows) == "1000 0" ]]
}

@test "a name with hundreds of instances has them all hooked" {
	hooked step "$(build hook_instances.cpp -Os)"
	[[ $(windows) == "600 0" ]]
}

@test "the C library's functions are hooked, whichever implementation is chosen" {
	local name flags
	for flags in -pie -static; do
		for name in strlen memmove malloc; do
			hooked "$name" "$(build hook_names.c "$flags")"
			holds "$(point '.runs[0].window | .count >= 1000 and .count < 2100 and .mismatches == 0')"
		done
	done
	run -125 measure --function dlsym "$(build hook_names.c -pie)"
	[[ $output == *"return address"* ]]
}

@test "inlining is an error if it leaves no call, and else a warning" {
	program=$(build hook_names.c -O3 -g)
	run -125 measure --function dissolved "$program"
	[[ $output == *'inlined into "main"'* ]]
	hooked half_inlined "$program"
	[[ $(result '.warnings[]') == *'also inlined into "main"'* ]]
}

@test "an unknown name fails at once, with the nearest" {
	mkfifo endless
	local layout
	for layout in -pie -static; do
		run -125 measure --timeout 60 --function tinny "$(build hook_server.cpp "$layout")" <>endless
		[[ $output == *'did you mean "tiny"'* && $output != *"timed out"* ]]
		holds "$(point '.runs[0].wall_seconds') < 60"
	done
	run -125 measure --function app::jbo "$(build hook_calls.cpp)" recursion
	[[ $output == *'did you mean "app::job"'* ]]
}

@test "a name that might have come later fails after the run" {
	run -125 measure --function mdoest sh -c "$(build hook_names.c -pie); true"
	[[ $output == *'"modest"'* ]]
	run -125 measure --start-at start --stop-at sotp sh -c "$(build hook_phases.c) own; true"
	[[ $output == *'--stop-at: no function "sotp"'* ]]
}

@test "a name that may come later is announced as the program starts, once and with the nearest" {
	run -125 measure --function strtokk sh -c 'cp stderr said_so_far; true'
	[[ $(xargs <said_so_far) == *"strtokk is not in "*"will be sought"*"did you mean strtok"* ]]
	measure --repeat 2 --function modest sh -c "$(build hook_names.c -pie); true"
	[[ $(grep -c '"modest" is not in' stderr) == 1 ]]
	measure --function modest "$(build hook_names.c -pie)"
	run ! grep 'is not in' stderr
}

@test "a function is found in a child, and in a library each time it is opened" {
	library=$(build hook_markers.c -DLIBRARY -shared -fPIC)
	hooked marked_work sh -c "$(build hook_host.c) $library $library $library; true"
	[[ $(windows) == "3 0" ]]
}

@test "Go is refused before it runs" {
	needs go
	GOCACHE=$BATS_RUN_TMPDIR/go go build -o program "$TARGETS/hook_stack.go"
	run -125 measure --function main.descend ./program
	[[ $output == *"Go moves its stacks"* ]]
}

@test "each thread's start and stop bound its own windows" {
	local flags
	for flags in -O2 -Os; do
		measure --start-at start --stop-at stop "$(build hook_phases.c "$flags")" own
		[[ $(windows) == "4 0" ]]
		only_inside_is_sampled
	done
}

@test "a stop on another thread closes the window, with the starter's figures" {
	measure --start-at start --stop-at stop "$(build hook_phases.c)" other
	[[ $(windows) == "1 0" ]]
	only_inside_is_sampled
	near "$(point .time.cpu)" 0.1 0.15
	near "$(point '.perf["page-faults"]')" 270 0.15
}

@test "a stop alone measures from the program's start, and a start alone to its end" {
	measure --stop-at start sh -c "$(build hook_phases.c) other; true"
	(($(weight ';inside;') == 0 && $(weight ';outside;') > 0))
	measure --start-at stop "$(build hook_phases.c)" other
	(($(weight ';inside;') == 0 && $(weight ';outside;') > 0))
}
