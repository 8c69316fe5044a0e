"""The variables that make Tunery's own process one rank of a distributed job. Its trials are no such rank."""

from collections.abc import Mapping

_NAMES = {
    *("RANK", "LOCAL_RANK", "NODE_RANK", "GROUP_RANK", "ROLE_RANK"),
    *("WORLD_SIZE", "LOCAL_WORLD_SIZE", "GROUP_WORLD_SIZE", "ROLE_WORLD_SIZE"),
    *("PMI_RANK", "PMI_SIZE", "PMIX_RANK", "HOROVOD_RANK", "HOROVOD_SIZE", "TF_CONFIG"),
}
_PREFIXES = ("TORCHELASTIC_", "OMPI_COMM_WORLD_", "HOROVOD_LOCAL_", "HOROVOD_CROSS_")


def without_rank(environment: Mapping[str, str]) -> dict[str, str]:
    """The rest of Slurm's variables stay, since `srun` in a trial finds the allocation by them."""
    kept = {
        name: value
        for name, value in environment.items()
        if name not in _NAMES and not name.startswith(_PREFIXES)
    }
    # As in a batch script. Frameworks that see Slurm's other variables count on this one.
    return kept | ({"SLURM_PROCID": "0"} if "SLURM_PROCID" in kept else {})
