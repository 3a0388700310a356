"""The error for a bad argument that Paddle checks with `assert`."""


class Refusal(ValueError, AssertionError):
    """Programs for Paddle catch an AssertionError, and programs for proa a ValueError."""


def require(holds: object, message: str) -> None:
    if not holds:
        raise Refusal(message)
