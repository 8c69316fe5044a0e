"""Settings models: each one validates an algorithm's settings and describes them to the user."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tunery_algorithms.definition import AlgorithmDefinition
from tunery_algorithms.faults import Fault, InvalidSearch
from tunery_algorithms.text import did_you_mean

ALGORITHM_PATH = "spec.algorithm"


def carried(default: Any) -> Any:
    """A field that the algorithm sends to itself through its replies, and that users are not shown."""
    return Field(default, json_schema_extra={"carried": True})


def setting_fault(
    algorithm: AlgorithmDefinition, name: str, message: str, path: str = ALGORITHM_PATH
) -> Fault:
    """A fault in the value of one setting, or in the list if that setting was left out."""
    positions = {written: position for position, (written, _) in enumerate(algorithm.settings)}
    place = f"[{positions[name]}].value" if name in positions else ""
    return Fault(f"{path}.algorithmSettings{place}", f"{name} {message}".strip())


class Settings(BaseModel):
    """Values arrive as text. Give each field a `description`: `tunery algorithms` prints it."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def public_names(cls) -> list[str]:
        return [name for name, field in cls.model_fields.items() if not _is_carried(field.json_schema_extra)]

    @classmethod
    def parse(cls, algorithm: AlgorithmDefinition, path: str = ALGORITHM_PATH) -> Self:
        """Raises InvalidSearch with every fault, each under `path`."""
        public = cls.public_names()
        faults = []
        values: dict[str, str] = {}
        for position, (name, value) in enumerate(algorithm.settings):
            place = f"{path}.algorithmSettings[{position}].name"
            if name not in cls.model_fields:
                faults.append(Fault(place, _unknown(algorithm.name, name, public)))
                continue
            if name in values and name in public:
                faults.append(Fault(place, f"{name} is set twice; remove one"))
            values[name] = value
        try:
            settings = cls.model_validate(values)
        except ValidationError as invalid:
            # A union reports once for each of its members; the first says enough.
            first = {error["loc"][:1]: error for error in reversed(invalid.errors())}
            for location, error in reversed(first.items()):
                name = str(location[0]) if location else ""
                faults.append(setting_fault(algorithm, name, _explain(error, values.get(name)), path))
        if faults:
            raise InvalidSearch(faults)
        return settings


class SeededSettings(Settings):
    random_state: int | None = Field(None, description="Seeds the search, so that it can be repeated.")


def _is_carried(extra: object) -> bool:
    return isinstance(extra, dict) and "carried" in extra


def _unknown(algorithm: str, name: str, known: Sequence[str]) -> str:
    hint = did_you_mean(name, known) or f"; it takes {', '.join(known) or 'none'}"
    return f"{algorithm} has no setting {name[:60]!r}{hint}"


def _explain(error: Mapping[str, Any], value: str | None) -> str:
    kind, message = error["type"], error["msg"]
    if kind == "missing":
        return "is required; add it"
    wanted = {
        "int_parsing": "needs a whole number",
        "float_parsing": "needs a number",
        "bool_parsing": "needs true or false",
    }.get(kind) or message.removeprefix("Value error, ").replace("Input should be", "must be")
    return wanted if value is None else f"{wanted}, got {value[:60]!r}"
