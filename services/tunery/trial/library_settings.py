"""The settings that a script makes for its whole process: read in the script, and made again for trials."""

import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from . import logging_settings
from .on_import import when_imported

Settings = Mapping[tuple[str, str], object]
"""By the module and the setting's name."""

_THREADS = ("torch", "threads")


class _Setting(NamedTuple):
    read: Callable[[Any], object]
    write: Callable[[Any, Any], object]


def _functions(read: str, write: str) -> _Setting:
    return _Setting(
        lambda module: attrgetter(read)(module)(), lambda module, to: attrgetter(write)(module)(to)
    )


def _keywords(read: str, write: str) -> _Setting:
    def write_changed(module: Any, values: dict[str, object]) -> None:
        current = getattr(module, read)()
        changed = {name: values[name] for name in current if values.get(name, current[name]) != current[name]}
        getattr(module, write)(**changed)

    return _Setting(lambda module: getattr(module, read)(), write_changed)


def _attribute(path: str) -> _Setting:
    owner, _, name = path.rpartition(".")
    return _Setting(attrgetter(path), lambda module, value: setattr(attrgetter(owner)(module), name, value))


def _pandas_options(options: Any, prefix: str = "") -> Iterator[tuple[str, object]]:
    for name in dir(options):
        if isinstance(value := getattr(options, name), type(options)):
            yield from _pandas_options(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _set_pandas_options(pandas: Any, values: dict[str, object]) -> None:
    for name, current in _pandas_options(pandas.options):
        if values.get(name, current) != current:
            pandas.set_option(name, values[name])


def _filters() -> list[tuple[Any, ...]]:
    """A category goes by its name, since unpickling it would import a library that no trial may need."""
    return [
        (action, message, (kind.__module__, kind.__name__), module, line)
        for action, message, kinds, module, line in warnings.filters
        for kind in (kinds if isinstance(kinds, tuple) else [kinds])
    ]


def _set_filters(filters: Any) -> None:
    for action, message, (origin, name), module, line in reversed(filters):
        if category := getattr(sys.modules.get(origin), name, None):
            patterns = [getattr(each, "pattern", each or "") for each in (message, module)]
            warnings.filterwarnings(action, patterns[0], category, patterns[1], line)


_SETTINGS = {
    ("sys", "recursion limit"): _functions("getrecursionlimit", "setrecursionlimit"),
    ("decimal", "context"): _functions("getcontext", "setcontext"),
    ("logging", "loggers"): _Setting(logging_settings.read, logging_settings.write),
    ("numpy", "errors"): _keywords("geterr", "seterr"),
    ("numpy", "printing"): _keywords("get_printoptions", "set_printoptions"),
    ("pandas", "options"): _Setting(
        lambda pandas: dict(_pandas_options(pandas.options)), _set_pandas_options
    ),
    ("sklearn", "config"): _keywords("get_config", "set_config"),
    ("xgboost", "verbosity"): _Setting(
        lambda xgboost: xgboost.get_config()["verbosity"],
        lambda xgboost, to: xgboost.set_config(verbosity=to),
    ),
    ("keras", "floatx"): _functions("config.floatx", "config.set_floatx"),
    ("keras", "policy"): _Setting(
        lambda keras: keras.config.dtype_policy().name, lambda keras, to: keras.config.set_dtype_policy(to)
    ),
    ("torch", "dtype"): _Setting(
        lambda torch: str(torch.get_default_dtype()).removeprefix("torch."),
        lambda torch, name: torch.set_default_dtype(getattr(torch, name)),
    ),
    ("torch", "device"): _Setting(
        lambda torch: torch.get_default_device().type, lambda torch, kind: torch.set_default_device(kind)
    ),
    ("torch", "gradients"): _functions("is_grad_enabled", "set_grad_enabled"),
    ("torch", "anomalies"): _functions("is_anomaly_enabled", "set_anomaly_enabled"),
    ("torch", "determinism"): _functions("get_deterministic_debug_mode", "set_deterministic_debug_mode"),
    ("torch", "matmul"): _functions("get_float32_matmul_precision", "set_float32_matmul_precision"),
    **{
        ("torch", f"cudnn.{name}"): _attribute(f"backends.cudnn.{name}")
        for name in ("enabled", "benchmark", "deterministic", "allow_tf32")
    },
    # The script may lower a trial's share of the cores, but its own default must not raise it.
    _THREADS: _Setting(
        lambda torch: torch.get_num_threads(),
        lambda torch, count: count < torch.get_num_threads() and torch.set_num_threads(count),
    ),
}
_FILTERS = ("warnings", "filters")


def current_settings() -> dict[tuple[str, str], object]:
    settings: dict[tuple[str, str], object] = {_FILTERS: _filters()}
    for key, setting in _SETTINGS.items():
        # This version of the library may lack the setting, or warn that it is deprecated.
        with suppress(KeyError, AttributeError, RuntimeError), warnings.catch_warnings(action="ignore"):
            settings[key] = setting.read(sys.modules[key[0]])
    return settings


def restore(settings: Settings) -> None:
    """All that start no thread."""
    for key in _SETTINGS:
        if key != _THREADS:
            _restore(settings, key)
    _set_filters(settings.get(_FILTERS, ()))


def restore_threads(settings: Settings) -> None:
    _restore(settings, _THREADS)


def _restore(settings: Settings, key: tuple[str, str]) -> None:
    if key in settings:
        when_imported(key[0], partial(_write, _SETTINGS[key], settings[key]))


def _write(setting: _Setting, value: object, module: object) -> None:
    with warnings.catch_warnings(action="ignore"):
        if setting.read(module) != value:
            setting.write(module, value)
