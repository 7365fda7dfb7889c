#!/usr/bin/env bash
# Runs a config as a Slurm array, one shard to a task, and merges the shards when all have ended:
#
#   job=$(sbatch --parsable examples/sweep.sbatch examples/hash-table.toml)
#   sbatch --dependency=afterany:$job --wrap \
#       "shumai-exec merge -o shumai-results/job-$job/all shumai-results/job-$job/shard-*"
#
#SBATCH --job-name=sweep
#SBATCH --array=0-1
#SBATCH --nodes=1
# Other jobs on the node would be in the numbers.
#SBATCH --exclusive

# Task I of N runs shard I/N, into shumai-results/job-JOB/shard-I.
exec shumai-exec -c "$@"
