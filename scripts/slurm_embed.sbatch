#!/usr/bin/env bash
# An embedding that survives pre-emption and the time limit:
#     sbatch scripts/slurm_embed.sbatch data.npy --out run --max-epochs 500
# Activate the environment with numtopo first. The arguments go to `numtopo embed`.
#SBATCH --job-name=numtopo
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=01:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@60
set -u

# --resume starts afresh when there is no checkpoint yet.
numtopo embed "$@" --resume &
job=$!

# A minute before the limit: numtopo saves on SIGTERM, and then the job goes back into the queue.
requeue=false
trap 'requeue=true; kill -TERM "$job"' USR1
trap 'kill -TERM "$job"' TERM

wait "$job"
status=$?
while kill -0 "$job" 2>/dev/null; do # A signal ends the wait before the job.
  wait "$job"
  status=$?
done
if $requeue && [ "$status" -ne 0 ]; then
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
