#!/usr/bin/env bats
# Ranks and shards.
load helpers

setup() {
	enter_scratch
	# The suite itself may be running in a job.
	unset "${!SLURM_@}" "${!PMI@}" "${!OMPI_COMM@}"
	printf '%s\n' 'command = "echo point={v}/{threads}"' 'threads = [1, 2, 3]' 'v = ["a", "b"]' >c.toml
}

# points VARIABLE=VALUE... -- OPTION...: the points that would run, and after them the folder.
points() {
	local variables=()
	while [[ $1 != -- ]]; do
		variables+=("$1")
		shift
	done
	env "${variables[@]}" "$SHUMAI" -c c.toml --dry-run "${@:2}" |
		sed -n -e 's/.*point=//p' -e 's/.* into //p' | xargs
}

folder() {
	points "$@" | sed 's/.* //'
}

@test "the shell of srun --pty is no rank, but what it launches is" {
	local shell=(SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_PTY_PORT=4000)
	[[ $(folder "${shell[@]}" --) != *rank* ]]
	[[ $(folder "${shell[@]}" PMIX_RANK=0 --) != *rank* ]]
	[[ $(folder "${shell[@]}" OMPI_COMM_WORLD_RANK=0 --) == */rank-0 ]]
	[[ $(folder "${shell[@]}" SLURM_PROCID=1 --) == */rank-1 ]]
	exec </dev/null
	local task=$BASHPID
	[[ $(folder "${shell[@]}" SLURM_TASK_PID="$task" --) == */rank-0 ]]
}

@test "shards cover each point once, whatever their number" {
	for count in 1 2 4 5 6; do
		all=$(for ((i = 0; i < count; i++)); do points -- -o '#' --shard "$i/$count"; done | tr -d '#' | xargs)
		[[ $all == 'a/1 a/2 a/3 b/1 b/2 b/3' ]]
	done
}

@test "a shard keeps a configuration's thread counts together, and splits what was selected" {
	[[ $(points -- -o out --shard 1/2) == 'b/1 b/2 b/3 out' ]]
	[[ $(points SHUMAI_THREAD=2 -- -o out --shard 1/2) == 'b/2 out' ]]
	[[ $(points -- -o out --shard 5/100) == 'b/3 out' ]]
	run -125 "$SHUMAI" -c c.toml --shard 6/100
	[[ $output == *'nothing to run'*'6 shards at most'* ]]
}

@test "a Slurm array gives the shard, unless --shard does" {
	array=(SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_{ID=15,MIN=10,MAX=20,STEP=5,COUNT=3})
	[[ $(points "${array[@]}" --) == 'a/3 b/1 shumai-results/job-7/shard-1' ]]
	[[ $(points "${array[@]}" -- -o out --shard 0/2) == 'a/1 a/2 a/3 out' ]]
	env "${array[@]}" "$SHUMAI" --dry-run true | grep -q '1 run,'
	run -125 env SLURM_ARRAY_TASK_{ID=2,MIN=1,MAX=7,STEP=1,COUNT=3} "$SHUMAI" -c c.toml
	[[ $output == *'not evenly spaced'*--shard* ]]
}

@test "each launcher's ranks get folders of their own, and a batch script none" {
	[[ $(folder OMPI_COMM_WORLD_RANK=3 SLURM_PROCID=1 -- -o out) == out/rank-3 ]]
	[[ $(folder PMI_RANK=2 PMI_SIZE=4 -- -o out) == out/rank-2 ]]
	[[ $(folder SLURM_{JOB_ID=7,STEP_ID=1,PROCID=0,STEP_NUM_TASKS=2} --) == shumai-results/job-7.1/rank-0 ]]
	[[ $(folder SLURM_{JOB_ID=7,PROCID=0,NTASKS=4} -- -o out) == out ]]
	[[ $(folder SLURM_{JOB_ID=7,STEP_ID=4294967290,PROCID=0} -- -o out) == out ]]
}

@test "what ranks could not agree on is refused" {
	run -125 env PMI_RANK=0 PMI_SIZE=2 "$SHUMAI" true
	[[ $output == *--output* ]]
	run -125 env PMI_RANK=0 PMI_SIZE=2 "$SHUMAI" -o out --precision 1% true
	[[ $output == *--repeat* ]]
}

@test "the sbatch example's tasks merge into the whole sweep" {
	for task in 0 1; do
		env PATH="$BUILD:$PATH" SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_{ID=$task,MIN=0,MAX=1,COUNT=2} \
			bash "$ROOT/examples/sweep.sbatch" c.toml -r 1
	done
	"$SHUMAI" merge -o out shumai-results/job-7/shard-*
	[[ $(jq -c '[.bench_results[].thread_cnt]' out/*.json | xargs) == '[1,2,3] [1,2,3]' ]]
}

@test "the ranks of a real MPI program agree on a folder, and merge into one profile" {
	needs mpicc mpirun
	mpirun --version | grep -q 'Open MPI' || skip "mpirun is not Open MPI's"
	mpicc -O2 -g -I"$ROOT/preload" "$ROOT/examples/mpi_heat.c" -o heat
	on_loopback -np 2 ./heat 500 >alone
	echo 'command = "./heat 500"' >heat.toml
	on_loopback -np 2 "$SHUMAI" -c heat.toml | diff alone -
	ranks=(shumai-results/*/rank-*)
	[[ ${#ranks[@]} == 2 && $(dirname "${ranks[0]}") == "$(dirname "${ranks[1]}")" ]]

	"$SHUMAI" merge -o out "${ranks[@]}"
	[[ $(point '[.ranks[].rank] | tojson') == '[0,1]' ]]
	each=$(for rank in "${ranks[@]}"; do "$SHUMAI" export "$rank"; done | weight diffuse /dev/stdin)
	holds "$(weight diffuse) == $each and $each > 0 and $(weight MPI_Init) == 0"
}
