#!/bin/bash
# Trains one run over as many Slurm jobs as it takes: sbatch slurm.sh maze-qumode --seeds 64
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# A requeued job keeps its number, and so finds its run again.
name="job-$SLURM_JOB_ID"
if [ -d "${QRLTUI_RUNS:-runs}/$name" ]; then
    srun --cpus-per-task="$SLURM_CPUS_PER_TASK" qrltui resume "$name"
else
    srun --cpus-per-task="$SLURM_CPUS_PER_TASK" qrltui train --name "$name" "$@"
fi
status=$?

# Two minutes before the time is up Slurm sends USR1, and qrltui saves and exits with 130.
if [ $status = 130 ]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
