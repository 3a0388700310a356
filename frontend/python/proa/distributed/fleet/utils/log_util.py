"""The logger that toolkits share with fleet."""

import logging

logger = logging.getLogger("paddle.distributed.fleet")


def set_log_level(level: int | str) -> None:
    logger.setLevel(level.upper() if isinstance(level, str) else level)


def get_log_level_code() -> int:
    return logger.getEffectiveLevel()


def get_log_level_name() -> str:
    return str(logging.getLevelName(get_log_level_code()))
