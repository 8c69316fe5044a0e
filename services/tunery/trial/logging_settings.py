"""How a script has set up `logging`, as plain values: the levels, and the handlers that write text."""

import sys
from typing import Any


def read(logging: Any) -> dict[str, Any]:
    named = logging.root.manager.loggerDict.items()
    loggers = {"": logging.root} | {name: each for name, each in named if isinstance(each, logging.Logger)}
    return {
        "disabled below": logging.root.manager.disable,
        "loggers": {
            name: (logger.level, logger.propagate, logger.disabled, _handlers(logging, name, logger))
            for name, logger in loggers.items()
            if logger.level or logger.handlers or logger.disabled or not logger.propagate
        },
    }


def _handlers(logging: Any, name: str, logger: Any) -> list[tuple[str, int, object]]:
    """A module that is named like the logger adds its own handlers as it is imported."""
    if name != "__main__" and name.partition(".")[0] in sys.modules:
        return []
    return [
        (
            getattr(each, "baseFilename", None) or ("stdout" if each.stream is sys.stdout else "stderr"),
            each.level,
            each.formatter if type(each.formatter) is logging.Formatter else None,
        )
        for each in logger.handlers
        if type(each) is logging.StreamHandler or isinstance(each, logging.FileHandler)
    ]


def write(logging: Any, settings: dict[str, Any]) -> None:
    logging.disable(settings["disabled below"])
    for name, (level, propagate, disabled, handlers) in settings["loggers"].items():
        logger = logging.getLogger(name)
        logger.setLevel(level)
        logger.propagate, logger.disabled = propagate, disabled
        for target, own_level, formatter in () if logger.handlers else handlers:
            if target in ("stdout", "stderr"):
                handler = logging.StreamHandler(getattr(sys, target))
            else:
                handler = logging.FileHandler(target, delay=True)
            handler.setLevel(own_level)
            handler.setFormatter(formatter)
            logger.addHandler(handler)
