"""What the launcher and `spawn` tell a process that they start."""

from collections.abc import Sequence

FIRST_PORT = 6070


def gpus_of(text: str | None) -> list[str]:
    """The indices in such as "0,1"."""
    indices = [each.strip() for each in (text or "").split(",") if each.strip()]
    if not all(each.isdecimal() for each in indices):
        raise ValueError(f"devices are listed by index, such as 0,1, and not as {text!r}")
    return indices


def variables(
    hosts: Sequence[str], processes: int, gpus: Sequence[str], port: int = FIRST_PORT
) -> dict[str, str]:
    """The environment of a job's first process. Its address is only a name: nothing listens."""
    if (total := len(hosts) * processes) != 1:
        raise NotImplementedError(f"this asks for {total} processes, but proa runs one")
    address = f"{hosts[0]}:{port}"
    told = dict.fromkeys(("MASTER", "CURRENT_ENDPOINT", "TRAINER_ENDPOINTS"), address)
    told |= dict.fromkeys(("TRAINER_ID", "GLOBAL_RANK", "LOCAL_RANK", "RANK_IN_NODE"), "0")
    told |= dict.fromkeys(("TRAINERS_NUM", "GLOBAL_SIZE", "LOCAL_SIZE", "NNODES"), "1")
    device = {"FLAGS_selected_gpus": ",".join(gpus)} if gpus else {"PADDLE_DISTRI_BACKEND": "gloo"}
    return {f"PADDLE_{key}": value for key, value in told.items()} | device
