#!/usr/bin/env bats
# What a result says about the machine, the binary and the repository.
load helpers

@test "the result names the machine" {
	measure true
	[[ $(result .env.os_release) == "$(uname -r)" && $(result .env.hostname) == "$(uname -n)" ]]
	[[ $(result .env.cpu_num) == "$(getconf _NPROCESSORS_ONLN)" ]]
	result '.env | .memory > 0 and .cpu_model != null and (.load | length) == 3' | grep -qx true
	# shellcheck disable=SC2034 # for measure
	PREFIX=(taskset -c "$(result .env.affinity | grep -o '^[0-9]*')")
	measure true
	holds "$(result .env.usable_cpus) <= 1 and $(result .env.cores) == 1"
}

@test "the binary is identified, through PATH, a working folder or a wrapper" {
	mkdir sub
	echo 'int main(void) { return 0; }' | gcc -xc - -Wl,--build-id=0xc0ffee00 -o sub/program
	expected="$(sha256sum <sub/program | cut -d' ' -f1) c0ffee00 true"
	identity='.env.binary | "\(.sha256) \(.build_id) \(.compiler | test("GCC"))"'
	PATH=sub:$PATH measure program
	[[ $(result "$identity") == "$expected" ]]
	measure nice -n 1 env A=1 sub/program
	[[ $(result "$identity") == "$expected" ]]
	printf '%s\n' 'cwd = "sub"' 'command = "./program"' >c.toml
	measure -c c.toml -r 1
	[[ $(result "$identity") == "$expected" ]]
}

@test "a script has a checksum, and a reason for what it lacks" {
	echo '#!/bin/sh' >script
	chmod +x script
	measure ./script
	[[ $(result '.env.binary | "\(.sha256 | length) \(.build_id) \(.unavailable.build_id)"') == '64 null '*ELF* ]]
}

@test "only variables that affect performance are stored" {
	API_TOKEN=hunter2 OMP_TOKEN=hunter2 JAVA_TOOL_OPTIONS=-Dpassword=hunter2 OMP_PLACES=cores measure true
	[[ $(result .env.variables.OMP_PLACES) == cores ]]
	run -1 grep -r hunter2 out
	OMP_NUM_THREADS=64 measure -t 1,2 -r 1 true
	[[ $(result .env.variables.OMP_NUM_THREADS) == '{threads}' ]]
}

@test "the commit is recorded, and whether tracked files have changed" {
	needs git
	export GIT_CONFIG_GLOBAL=/dev/null
	mkdir -p repository/below
	cd repository
	git init -q
	echo 1 >file
	git add file
	git -c user.name=test -c user.email=test@localhost commit -qm first
	cd below
	measure true
	[[ $(result '.env.git | "\(.commit) \(.dirty)"') == "$(git rev-parse HEAD) false" ]]
	echo 2 >../file
	measure true
	[[ $(result .env.git.dirty) == true ]]
}

@test "a git that hangs delays the run briefly, and the tree's state is then unknown" {
	mkdir .git bin
	# shellcheck disable=SC2016
	printf '%s\n' '#!/bin/sh' 'case "$*" in *status*) exec sleep 600;; esac' 'echo abc123' >bin/git
	chmod +x bin/git
	PATH=$PWD/bin:$PATH measure true
	[[ $(result '.env.git | "\(.commit) \(.dirty) \(.unavailable.dirty)"') == 'abc123 null '*'2 s' ]]
}

@test "an attached process gives its own binary and variables, but not its arguments" {
	mkfifo ready
	OMP_PLACES=cores bash -c 'exec 3<>ready; echo >up; read -rt 100 <&3' hunter2 3>&- &
	until [[ -e up ]]; do sleep 0.01; done
	run measure -p $! -d 0.1
	echo >ready
	((status == 0 || EUID == 0)) || skip "this user may not attach: $output"
	[[ $(result .env.binary.sha256) == "$(sha256sum <"$(command -v bash)" | cut -d' ' -f1)" ]]
	[[ $(result '.config.name + " " + .env.variables.OMP_PLACES') == 'bash cores' ]]
	run -1 grep -r hunter2 out
}
