"""The command and the programs must take the same rank from each launcher's variables."""

import pytest
from programs import ONE_PASS, run
from scripted_builds import add_program, calls, load

from hipperf.cli import main
from hipperf.run import launcher
from hipperf.run.launcher import Rank

BATCH = "SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NTASKS=16"
# An inner launcher starts its one helper on each node through the outer one.
SRUN_HELPER = "SLURM_PROCID=1 SLURM_LOCALID=0 SLURM_STEP_NUM_TASKS=2"
FLUX_HELPER = "FLUX_TASK_RANK=1 FLUX_TASK_LOCAL_ID=0 FLUX_JOB_SIZE=2"
SRUN = "SLURM_PROCID=11 SLURM_LOCALID=3 SLURM_STEP_NUM_TASKS=16"
PMI = "PMI_RANK=11 PMI_SIZE=16"
HYDRA = f"{PMI} MPI_LOCALRANKID=3"
FLUX = "FLUX_TASK_RANK=11 FLUX_TASK_LOCAL_ID=3 FLUX_JOB_SIZE=16"
PALS = "PALS_RANKID=11 PALS_LOCAL_RANKID=3"
OPEN_MPI = "OMPI_COMM_WORLD_RANK=11 OMPI_COMM_WORLD_LOCAL_RANK=3 OMPI_COMM_WORLD_SIZE=16"
MVAPICH = "MV2_COMM_WORLD_RANK=11 MV2_COMM_WORLD_LOCAL_RANK=3 MV2_COMM_WORLD_SIZE=16 PMI_ID=11"
TORCHRUN = "RANK=11 LOCAL_RANK=3 WORLD_SIZE=16 TORCHELASTIC_RUN_ID=none"
KNOWN = Rank(11, 3, 16)
JOBS = {
    "no launcher": ("", None),
    "a batch script": (BATCH, None),
    "srun": (SRUN, KNOWN),
    "srun with PMI-2": (f"{SRUN} {PMI}", KNOWN),
    "srun with PMIx": (f"{SRUN} PMIX_RANK=11", KNOWN),
    "Open MPI in Slurm": (f"{SRUN_HELPER} {OPEN_MPI} PMIX_RANK=11", KNOWN),
    "MVAPICH in a batch script": (f"{BATCH} {MVAPICH}", KNOWN),
    "Hydra in Slurm with PMIx": (f"{SRUN_HELPER} PMIX_RANK=1 {HYDRA}", KNOWN),
    "Hydra with a port": ("PMI_ID=11 MPI_LOCALRANKID=3", Rank(11, 3, None)),
    "Hydra in Flux": (f"{FLUX_HELPER} {HYDRA}", KNOWN),
    "Flux in Hydra": (f"MPI_LOCALRANKID=0 {FLUX} {PMI}", KNOWN),
    "Flux without PMI": (FLUX, KNOWN),
    "PALS with PMI": (f"{PALS} {PMI} PMI_LOCAL_RANK=3", KNOWN),
    "PALS with PMIx": (f"{PALS} PMIX_RANK=11", Rank(11, 3, None)),
    "torchrun in Slurm": (f"{SRUN_HELPER} {TORCHRUN}", KNOWN),
    "torchrun in Hydra": (f"PMI_RANK=1 PMI_SIZE=2 MPI_LOCALRANKID=0 {TORCHRUN}", KNOWN),
    "torchrun's names without it": ("RANK=2 LOCAL_RANK=2 WORLD_SIZE=4", None),
    "only PMI": (PMI, Rank(11, None, 16)),
    "only PMI in Slurm": (f"{SRUN_HELPER} PMI_RANK=1 PMI_SIZE=16", Rank(1, None, 16)),
    "only PMIx in a batch script": (f"{BATCH} PMIX_RANK=0", Rank(0, None, None)),
    "leading zeros": ("PMIX_RANK=010", Rank(10, None, None)),
    "no numbers": ("OMPI_COMM_WORLD_RANK=0x1 PMI_RANK=-1 PMI_ID= PMIX_RANK=9999999999", None),
}


@pytest.fixture
def launch(monkeypatch, tmp_path):
    """Returns a function that sets variables. The machine's own launcher variables are removed."""
    monkeypatch.chdir(tmp_path)
    for name in [one.rank for one in launcher.TABLE] + list(launcher.VISIBLE_DEVICES):
        monkeypatch.delenv(name, raising=False)

    def set_variables(words):
        for word in words.split():
            monkeypatch.setenv(*word.split("="))

    return set_variables


@pytest.mark.parametrize("job", JOBS)
def test_the_command_and_the_programs_find_the_same_rank(launch, tmp_path, job):
    variables, rank = JOBS[job]
    launch(variables)
    assert launcher.find_rank() == rank
    assert run("hipPerfMemcpy1D", "-t", 0, *ONE_PASS, "--json", tmp_path / "%r.json").code == 0
    number = rank.rank if rank else 0
    assert load(f"{number}.json")["context"]["rank"] == number


@pytest.mark.parametrize("variables", ["PMI_RANK={} PMI_SIZE=2", "PMIX_RANK={}"])
def test_ranks_without_a_local_rank_say_so_and_lose_no_file(launch, tmp_path, capsys, variables):
    add_program(tmp_path / "build", "a", {"x": 1})
    for rank in range(2):
        launch(variables.format(rank))
        assert main(["run", "--rounds", "1", "-o", "r.json"]) == 0
        warning = f"rank {rank}: warn: the launcher does not give the local rank"
        assert warning in capsys.readouterr().err
    contexts = [load(f"r-{rank}.json")["context"] for rank in range(2)]
    assert [(one["rank"], "local_rank" in one) for one in contexts] == [(0, False), (1, False)]


@pytest.mark.parametrize(
    ("variables", "words", "gpu"),
    [
        (PMI, ["--gpu", "2"], 2),
        (f"{PMI} ROCR_VISIBLE_DEVICES=5", [], 0),
        ("PMI_RANK=0 PMI_SIZE=1", [], 0),
        (PALS, [], 3),
    ],
)
def test_no_warning_where_the_gpu_is_settled(launch, tmp_path, capsys, variables, words, gpu):
    add_program(tmp_path / "build", "a", {"x": 1})
    launch(variables)
    assert main(["run", "--rounds", "1", *words]) == 0
    assert calls(tmp_path / "build") == [f"build/a --gpu {gpu}"]
    assert "warn:" not in capsys.readouterr().err
