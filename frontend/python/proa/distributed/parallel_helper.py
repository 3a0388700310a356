"""Whether this process is connected to others."""


def _is_parallel_ctx_initialized() -> bool:
    return False
