#!/usr/bin/env bats
# The command line, the help and what is generated from the same tables.
load helpers

# refused PATTERN ARGUMENT...
refused() {
	run -125 "$SHUMAI" "${@:2}"
	[[ $output =~ $1 && ! -e shumai-results ]]
}

long_options() {
	"$SHUMAI" "$@" --help | sed -nE 's/^  (-., |    )(--[a-z-]*).*/\2/p'
}

subcommands() {
	"$SHUMAI" --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z][a-z]*\) .*/\1/p'
}

@test "options are read in every usual spelling, and end at the command" {
	run -0 "$SHUMAI" --dry-run -t4,1-2 -r 2 --work=2.5M -e cycles -e 'branches, @tlb' -d2min -o x echo -r 9 --help
	[[ $output == *'# work = 2500000'* && $output == *'# events = "cycles,branches,@tlb"'* ]]
	[[ $output == *'# duration = 120'* && $output == *'=4 echo -r 9 --help'* ]]
	[[ ${lines[-2]} == 'At least 3 profiled runs besides the timed ones' ]]
	[[ ${lines[-1]} == '1 configuration, 6 runs, into x' ]]
}

@test "a sweep repeats three times, a plain run and a characterization once" {
	[[ $("$SHUMAI" --dry-run /bin/true) == 'true, 1 run each'* ]]
	[[ $("$SHUMAI" --dry-run -t 2 true) == 'true, 3 runs each'* ]]
	[[ $("$SHUMAI" characterize --dry-run -t 2 true) == 'true, 1 run each'* ]]
	[[ $("$SHUMAI" --dry-run -- report) == 'report, 1 run each'* ]]
}

@test "default result folders differ from start to start" {
	[[ $(for _ in 1 2 3; do "$SHUMAI" --dry-run true; done | grep 'into shumai-results/' | sort -u | wc -l) == 3 ]]
}

@test "a bad option is named, with its remedy" {
	refused 'unknown option --treads; did you mean "--threads"' --treads=2 true
	refused 'unknown option -Z' -Z true
	refused '"--start-at", "--start-on" or "--start-nth"' --start x true
	refused 'unknown option --titel; did you mean "--title"' flamegraph --titel x
	refused '--repeat needs a value' -r
	refused '--resume takes no value' --resume=no true
	refused '--repeat: "2x"' -r 2x true
	refused '--function: .*empty' -f '' true
	refused '--precision: .*"1%"' --precision 1 true
	refused '--shard: .*from 0' --shard 2/2 true
	refused '--pin: .*compact, spread' --pin scatter true
	refused '--stop-on: .*PCRE2' --stop-on '(' true
	refused 'nothing to run' -t 1
	refused 'missing.toml' -c missing.toml
	refused 'Usage: shumai-exec'
}

@test "options that contradict each other, or lack another, are refused" {
	refused '--window: .*--function' --window markers -f f true
	refused '--function: .*--stop-at' -f f --stop-at g true
	refused '--start-at: .*--stop-on' --start-at f --stop-on x true
	refused '--work: .*--work-per-thread' --work 1 --work-per-thread 1 true
	refused '--start-nth: .*--start-on' --start-nth 2 true
	refused '--limit-cpus: .*--threads' --limit-cpus true
	refused '--resume: .*--output' --resume true
	refused '--threads: .*--pid' -p $$ -t 2 --dry-run
	refused '--pid .*not both' -p $$ --dry-run true
	"$SHUMAI" --dry-run --window auto -f f --delay 1 -d 2 true
}

@test "a command that cannot be run gives a shell's status, and a hint" {
	run -127 "$SHUMAI" reprot out
	[[ $output == *'did you mean "report"'* ]]
	run -0 "$SHUMAI" --dry-run no-such-program
	[[ ${lines[-1]} == 'It would not run here: no-such-program'* ]]
	echo >data
	run -126 "$SHUMAI" ./data
	run -126 "$SHUMAI" /
	cp /bin/true here
	run -127 "$SHUMAI" here
	[[ $output == *'put ./ before it'* && ! -e shumai-results ]]
	run -127 "$SHUMAI" data
	[[ $output == *'put ./ before it'* ]]
	run -127 "$SHUMAI" bench.toml
	[[ $output == *'put -c before it' ]]
	run -127 "$SHUMAI" -t 1 2 4 true
	[[ $output == *'-t 1,2,4' ]]
	run -127 "$SHUMAI" record -g true
	[[ $output == *'needs no subcommand'* && $output != *report* ]]
	run -1 "$SHUMAI" false -t 1,2
	[[ $output == *'-t went to the target'* ]]
}

@test "a letter's value may follow an equals sign" {
	[[ $("$SHUMAI" --dry-run -o=x -t=1,2 true) == "$("$SHUMAI" --dry-run -o x -t 1,2 true)" ]]
	[[ $("$SHUMAI" --dry-run -o =x true) == *"into =x" ]]
}

@test "an error cannot send commands to the terminal" {
	run -127 "$SHUMAI" $'a\e]0;title\a'
	[[ $output != *$'\e'* && $output == *']0;title'* ]]
}

@test "a subcommand's options take any text, before or after its operands" {
	echo 'a;b 1' >folded
	LC_ALL=C "$SHUMAI" flamegraph folded --title 'Größe' --color io | grep -q Größe
	[[ $(long_options flamegraph | grep -e --color) == --colors ]]
}

@test "a reader that leaves is no failure, but a full disk is" {
	echo "a = [$(seq -s, 5000)]" >c.toml
	{ "$SHUMAI" -c c.toml --dry-run true 2>stderr && touch survived; } | head -n 1
	[[ -e survived && ! -s stderr ]]
	# shellcheck disable=SC2016
	run -125 sh -c '"$SHUMAI" --help >/dev/full'
	[[ $output == *'No space left'* ]]
}

@test "the target inherits our caller's signal dispositions and closed streams" {
	for disposition in --default-signal --ignore-signal; do
		PREFIX=(env "$disposition=PIPE,XFSZ")
		# The standard signals: the C library keeps the next two for itself.
		probe=(sed -n 's/^SigIgn:.*\(.......\)$/\1/p' /proc/self/status)
		measure "${probe[@]}"
		[[ -s stdout && $(<stdout) == "$("${PREFIX[@]}" "${probe[@]}")" ]]
	done
	"$SHUMAI" -o closed sh -c '! test -e /proc/self/fd/0' <&- >&- 2>&-
	satisfies '.bench_results[0].runs[0].status == 0' closed/sh.json
}

@test "the help opens with examples that are accepted, and tells the time options apart" {
	"$SHUMAI" --help >help
	[[ $(head -n 1 help) == Examples: ]]
	echo 'command = "true"' >bench.toml
	local example examples=0
	while read -r example; do
		eval "\"\$SHUMAI\" --dry-run $example"
		((++examples))
	done < <(sed -n '/^$/q; / compare /d; s/^  shumai-exec //p' help)
	((examples > 4))
	[[ $(sed -nE '/^Which time/,/^$/s/^  (--[a-z]+) .*/\1/p' help | xargs) == '--time --duration --timeout --budget' ]]
}

@test "the manual page and docs/options.md have every option" {
	needs man
	"$SHUMAI" manual | LC_ALL=C MANWIDTH=200 man --warnings=w -l - >page 2>warnings
	[[ ! -s warnings && $(long_options | wc -l) -gt 40 && $(subcommands | wc -l) -gt 5 ]]
	for command in measure $(subcommands); do
		for option in $(long_options "$command"); do
			grep -qe "$option\b" page
		done
	done
	for option in $(long_options | grep -v -e --help -e --version); do
		grep -qe "${option}[ \`]" "$ROOT/docs/options.md"
	done
}

# complete_in_SHELL LINE: what that shell offers at the end of the line, one word to a line.
complete_in_bash() {
	"$SHUMAI" completions bash >script
	# shellcheck disable=SC2016
	bash -c '. ./script; read -ra COMP_WORDS <<<"shumai-exec $1"; [[ $1 == *" " ]] && COMP_WORDS+=("")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _shumai_exec; printf "%s\n" "${COMPREPLY[@]}"' - "$1"
}

complete_in_fish() {
	"$SHUMAI" completions fish >script
	HOME=$PWD fish --no-config -c "source script; complete -C 'shumai-exec $1'" | cut -f1
}

# zsh completes only on a terminal.
complete_in_zsh() {
	mkdir -p functions
	"$SHUMAI" completions zsh >functions/_shumai-exec
	zsh -f "$ROOT/tests/targets/complete.zsh" "shumai-exec $1"
}

completes() {
	mkdir folder
	touch file.toml
	"$1" 'flameg' | grep -qx flamegraph
	"$1" '-t 2 --work-p' | grep -qx -e --work-per-thread
	[[ $("$1" '--keep ' | sort | xargs) == 'all last' ]]
	"$1" '-c fi' | grep -qx file.toml
	[[ $("$1" '-o fo') == folder* ]]
	# fish 4 lists looser matches after the best one.
	[[ $("$1" 'flamegraph --tit' | sed -n 1p) == --title ]]
	[[ $("$1" 'completions z') == zsh ]]
}

@test "bash completes subcommands, options and their values" {
	completes complete_in_bash
	[[ $(complete_in_bash '--keep = l') == last && $(complete_in_bash './bench --work') == '' ]]
}

@test "fish completes subcommands, options and their values" {
	needs fish
	completes complete_in_fish
}

@test "zsh completes subcommands, options and their values" {
	needs zsh
	completes complete_in_zsh
}
