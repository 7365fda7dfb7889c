#!/usr/bin/env bats
# Configs, mostly as --dry-run shows them.
load helpers

# config LINE...: writes ./c.toml.
config() {
	printf '%s\n' "$@" >c.toml
}

# plan ARGUMENT...: the dry run of c.toml, in ./plan.
plan() {
	"$SHUMAI" -c c.toml -o out --dry-run "$@" >plan
}

names() {
	sed -n 's/^\([^ ].*\), [0-9]* runs\? each$/\1/p' plan | paste -sd' '
}

# The commands without the variables before them, joined by |.
commands() {
	grep '^  [^#]' plan | sed -E 's/^  (SHUMAI_[A-Z_0-9]*=[^ ]* )*//' | paste -sd'|'
}

# refused PATTERN LINE...: the config is refused with such a message, and nothing runs or is written.
refused() {
	config "${@:2}"
	run -125 "$SHUMAI" -c c.toml -o out touch ran
	[[ $output =~ $1 && ! -e out && ! -e ran ]]
}

@test "parameters multiply in file order, and only those with several values are in the name" {
	config '[[Foo]]' 'name = "get"' 'z = [1, 2]' 'fixed = [7]' 'a = ["x", "y"]'
	plan echo '{z}{a}{fixed}'
	[[ $(names) == 'foo-get-1-x foo-get-1-y foo-get-2-x foo-get-2-y' ]]
	[[ $(commands) == 'echo 1x7|echo 1y7|echo 2x7|echo 2y7' ]]
	[[ ! -e out ]]
}

@test "arrays of tables, plain tables, groups and bare files are benchmarks, in file order" {
	config '[[B]]' 'name = 1' '[A]' '[[B]]' 'name = 2' '[db.get]' '[db.put.env]' 'X = 1'
	plan true
	[[ $(names) == 'b-1 a b-2 db-get db-put' ]]
	config 'command = "/bin/echo"' 'n = [1, 2]' '[env]' 'X = 1' '[params]' 'unit = 3'
	plan
	[[ $(names) == 'echo-1 echo-2' ]]
}

@test "the command line wins over a table, and a table over the top of the file" {
	config 'time = 5' 'size = 1' 'command = "top {time} {size}"' 'env = { A = 1, B = 1 }' \
		'[a]' '[b]' 'time = 6' 'size = 2' 'command = "own {time} {size}"' 'env.B = 2'
	plan
	[[ $(commands) == 'A=1 B=1 SHUMAI_PARAM_SIZE=1 top 5 1|A=1 B=2 SHUMAI_PARAM_SIZE=2 own 6 2' ]]
	plan --time 250ms typed '{time}'
	[[ $(grep -c 'typed 0.25$' plan) == 2 ]]
}

@test "a value never splits an argument, meets no shell and is not expanded again" {
	# shellcheck disable=SC2016
	config 'v = "a b;$(touch ran) {w}"' 'w = 1' 'threads = 2' 'repeat = 1' 'env.E = "<{v}>"' \
		"command = ['sh', '-c', 'printf \"%s\\n\" \"\$@\" \"\$E\" \"\$SHUMAI_PARAM_V\"', '-'," \
		"'{v}', '{other} {} {{w}} {w', '{threads}']"
	measure -c c.toml --profile-runs all
	# shellcheck disable=SC2016
	value='a b;$(touch ran) {w}'
	diff stdout <(printf '%s\n' "$value" '{other} {} {1} {w' 2 "<$value>" "$value")
	[[ ! -e ran ]]
}

@test "numbers reach the target without losing a digit" {
	config 'v = [3.10, 1e6, 1e-6, 1_000, 0x10, 9007199254740993, true, 2020-02-03, "é", 0.5_0]'
	plan echo '{v}'
	[[ $(commands) == "echo 3.10|echo 1000000|echo 1e-6|echo 1000|echo 16|echo 9007199254740993|echo true|echo 2020-02-03|echo 'é'|echo 0.50" ]]
}

@test "a thread count sets the runtimes' variables, unless the config does" {
	config 'threads = 3' 'repeat = 1' 'env.GOMAXPROCS = 9' 'key-count = 5' 'cwd = "/"'
	OMP_NUM_THREADS=64 measure -c c.toml --profile-runs all sh -c 'env; pwd'
	for line in {SHUMAI_THREAD_CNT,{OMP,RAYON,OPENBLAS,MKL}_NUM_THREADS}=3 GOMAXPROCS=9 \
		SHUMAI_PARAM_KEY_COUNT=5 /; do
		grep -qx "$line" stdout
	done
	OMP_NUM_THREADS=64 measure env
	grep -qx OMP_NUM_THREADS=64 stdout
}

@test "two configurations never share a name or a file, and no file leaves the folder" {
	long=$(printf 'x%.0s' {1..300})
	config 'repeat = 1' '[[".."]]' "v = ['/../a', '_.._a', '_.._A', '${long}1', '${long}2']" \
		'[[same]]' '[[same]]' '["same+2"]'
	measure -c c.toml -F 0 true
	[[ $(jq -r .config.name out/*.json | sort -u | wc -l) == 8 ]]
	[[ $(find out -maxdepth 1 -name '[!.]*.json' | tr '[:upper:]' '[:lower:]' | sort -u | wc -l) == 8 ]]
}

@test "the result describes its configuration" {
	config '[[Foo]]' 'threads = [2, 1]' 'repeat = 1' 'size = [5]' 'keep = "last"' 'params.env = "x"'
	SHUMAI_THREAD=2 measure -c c.toml true
	[[ $(result '.config | [.name, .threads, .time, .size, .params.env, .env, .options.keep] | tojson') == \
		'["foo",[1,2],1,5,"x",[],"last"]' ]]
}

@test "a file as people save or type it gives the same plan" {
	config '[[a]]' 'threads = [1, 2]' 'time = 2' 'repeat = 4' 'sampler = "perf"' 'limit_cpus = true'
	plan echo '{time}'
	mv plan clean
	{ printf '\xef\xbb\xbf\r\n' && sed 's/$/ \r/' c.toml; } >saved && mv saved c.toml
	plan echo '{time}'
	diff clean plan
	config '[[A]]' 'threads = "2, 1"' 'time = " 2s"' 'repeat = "4.0"' 'sampler = "Perf"' 'limit-cpus = "Yes"'
	plan echo '{time}'
	diff clean plan
	"$SHUMAI" -c <(cat c.toml) -o out --dry-run echo '{time}' | diff clean -
}

@test "bad syntax names the file, the line and a remedy" {
	refused 'c.toml: line 2: .*KEY = VALUE.*time =' '[a]' 'time = '
	refused 'line 1: .*straight quotes' 'name = “a”'
	refused 'line 1: .*single quotes' 'score = "(\d+)"'
	refused 'line 1: .*lower case' 'exact = True'
	refused 'line 1: .*in quotes to keep' 'size = [010]'
	refused 'line 1: .*so deeply' 'a = [[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]'
	refused 'line 2: .*\[\[name\]\]' '[a]' '[a]'
	refused 'line 2: .*keep one' 'a = 1' 'a = 2'
	refused 'line 2: .*UTF-8' '' $'name = "caf\xe9"'
	refused 'line 1: .*CR alone' $'a = 1\rb = 2'
	refused 'line 1: .*no-break space' $'a =\xc2\xa01'
	refused 'line 1: .*KEY = VALUE' 'größe = 1'
	refused 'line 1: .*NUL' 'name = "a\u0000b"'
	printf '\xff\xfea\0' >c.toml
	run -125 "$SHUMAI" -c c.toml true
	[[ $output == *UTF-16* ]]
}

@test "a bad value names the file, the line, the key and a remedy" {
	refused 'c.toml: line 2: "threads": .*from 1' '[a]' 'threads = [0]'
	refused 'line 1: "threads": .*at least one' 'threads = []'
	refused 'line 1: "threads": .*twice' 'threads = [1, 1]'
	refused 'line 1: "threads": .*whole number' 'threads = [1.5]'
	refused 'line 1: "repeat": .*whole number' 'repeat = true'
	refused 'line 1: "time": .*seconds' 'time = nan'
	refused 'line 1: "time": .*one value' 'time = [1, 2]'
	refused 'line 1: "window": .*did you mean "markers"' 'window = "marker"'
	refused 'line 1: "score": .*capture group' 'score = "ops"'
	refused 'line 1: "events": .*"cycles"' 'events = ["cycels"]'
	refused 'line 3: "sample-event": .*"page-faults"' '[a]' '[b]' 'sample-event = "page-fault"'
	refused 'line 1: "size": .*at least one' 'size = []'
	refused 'line 1: "size": .*twice' 'size = [1, 2, 1]'
	refused 'line 1: "size": .*flatten' 'size = [[1], [2]]'
	refused 'line 1: "env": .*table' 'env = "A=1"'
	refused 'line 1: "A": .*one value' 'env.A = [1, 2]'
	refused 'line 1: "cwd": .*no folder' 'cwd = "missing"'
	refused 'line 1: "command": .*sh -c' 'command = "sort <in"'
	refused 'line 1: "command": .*left open' "command = \"echo 'a\""
}

@test "a mistake in a value that is overridden is still one" {
	refused 'line 1: "repeat"' 'repeat = 0' '[a]' 'repeat = 1'
}

@test "a key that is a typo away from an option is refused, unless it is used or declared" {
	refused 'line 2: "thread": did you mean "threads".*params' '[a]' 'thread = [1, 2]'
	refused '"Threads": did you mean "threads"' 'Threads = 2'
	refused '"repaet": did you mean "repeat"' 'repaet = 2'
	refused '"comand": did you mean "command"' 'comand = "true"'
	refused '"Env": did you mean "env"' '[Env]' 'A = 1'
	refused '"envs": did you mean "env"' '[a]' 'time = 1' '[a.envs]' 'A = 1'
	config 'bin = "x"' 'params.thread = 1' '[a]' 'command = "{bin}"' '[b]' 'command = "y"'
	plan
	[[ $(commands) == 'x|y' ]]
}

@test "placeholders that would not be replaced are refused" {
	config 'duration = 5' 'command = "sleep {duration}"'
	run -125 plan
	[[ $output == *'line 2: "command": {duration}'*params* ]]
	refused 'line 1: "A": \{threads\} has no value' 'env.A = "{threads}"'
	refused 'line 2: "A": .*did you mean \{threads\}' 'threads = 2' 'env.A = "{thread}"'
	refused 'line 2: "A": .*did you mean \{size\}' 'size = 2' 'env.A = "{Size}"'
	refused 'line 2: "setup": .*SHUMAI_PARAM_SIZE' 'size = 1' 'setup = "make-input {size}"'
	refused 'line 2: "setup": .*SHUMAI_PARAM_NAME' 'name = "a"' 'setup = "rm -r {name}"'
	refused 'line 2: "A": \{name\} has no value' '[fill]' 'env.A = "/tmp/{name}"'
	# shellcheck disable=SC2016
	refused 'line 2: "A": .*would keep its' 'rows = 1500' 'env.A = "${rows}"'
	# shellcheck disable=SC2016
	config 'params.duration = 5' 'command = "sleep {duration} ${output}"'
	plan
	[[ $(commands) == "sleep 5 '\${output}'" ]]
}

@test "what is ambiguous is refused" {
	refused 'line 2: .*SHUMAI_PARAM_A_B' 'a_b = 1' 'a-b = 2'
	refused 'line 3: "inner": .*env, params and capture' '[a]' 'time = 1' '[a.inner]'
	refused 'line 1: "time": .*rename' 'params.time = [1, 2]'
	refused 'line 1: "window": .*line 3: "function"' 'window = "whole"' '[a]' 'function = "f"'
	refused '"shard": .*whole file' '[a]' 'shard = "0/2"' '[b]'
}

@test "a missing program in a later benchmark stops the first from running" {
	config '[a]' 'command = "touch ran"' '[b]' 'command = "./missing"'
	run -127 "$SHUMAI" -c c.toml -o out
	[[ $output == *'line 4: "command": ./missing'* && ! -e ran ]]
}

@test "input past a limit is refused, and 10,000 configurations are not" {
	hundred=[$(seq -s, 100)]
	config "a = $hundred" "b = $hundred"
	plan true
	[[ $(tail -n 1 plan) == '10000 configurations, 30000 runs, into out' ]]
	refused '10000 configurations' "a = $hundred" "b = $hundred" 'c = [1, 2]'
	refused '10000 configurations' "$(for key in k{1..70}; do echo "$key = [1, 2]"; done)"
	refused 'more than 100000' "a = $hundred" "b = $hundred" 'threads = "1-11"'
	refused '64 MiB' "a = $hundred" "b = $hundred" "c = '$(printf '%8000s' '')'"
	refused '128 bytes' "$(printf 'k%.0s' {1..129}) = 1"
	refused '256 parameters' "$(seq -f 'k%g = 1' 257)"
	refused 'at most 1024' 'threads = "1-1025"'
	refused '1000 dots' "$(printf 'a.%.0s' {1..2000})a = 1"
	refused 'nested' "a = $(printf '[%.0s' {1..2000})"
	refused 'nest 8 deep' '[a.b.c.d.e.f.g.h.i.j]'
	run -125 "$SHUMAI" -c /dev/zero true
	[[ $output == *'4 MiB'* ]]
}

@test "SHUMAI_FILTER and SHUMAI_THREAD select, and selecting nothing is an error" {
	config '[a]' 'threads = [1, 2]' 'v = [1, 2]' '[b]' 'threads = [1, 4]' 'v = 0'
	SHUMAI_THREAD=2 plan echo '{threads}{v}'
	[[ $(commands) == 'echo 21|echo 22' ]]
	SHUMAI_FILTER='-2$|^b' SHUMAI_THREAD='' plan true
	[[ $(names) == 'a-2 b' ]]
	for setting in SHUMAI_THREAD={3,two} SHUMAI_FILTER={'(',nothing}; do
		run -125 env "$setting" "$SHUMAI" -c c.toml true
		[[ $output == *"${setting%=*}"* ]]
	done
}

@test "the example in the manual gives the configurations that it names" {
	# shellcheck disable=SC2016
	sed -n '/^```toml/,/^```$/{/^```/!p}' "$ROOT/docs/options.md" >c.toml
	plan
	[[ $(names) == 'store-get-1000-lru '*' store-get-1000000-fifo' ]]
	[[ $(tail -n 1 plan) == '4 configurations, 36 runs, into out' ]]
}
