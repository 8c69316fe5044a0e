"""What a search may be given beside its parameters: conditions, points to try first and earlier results.

They stand beside `parameters` because Katib's client drops the fields that it does not know from a list.
"""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, WithJsonSchema

from tunery.spec.model.document import Section
from tunery.spec.model.limits import MAX_EARLIER_RESULTS, MAX_EARLIER_SOURCES, MAX_PARAMETERS
from tunery.spec.model.scalars import Bound, Name, Scalar, Text, as_text


class ParameterCondition(Section):
    parameter: Name = Field(description="The parameter that is searched only under this condition.")
    when: Name = Field(description="The parameter that it depends on.")
    values: list[Scalar] | None = Field(
        default=None, alias="in", min_length=1, description="The values of `when` that make it active."
    )
    min: Bound | None = Field(default=None, description="In place of `in`: the lowest such value.")
    max: Bound | None = Field(default=None, description="In place of `in`: the highest such value.")
    otherwise: Scalar | None = Field(
        default=None,
        description="What its placeholder becomes while it is inactive. By default its option is left out of "
        "the command; elsewhere it is its `min`, or the first value of its list.",
    )

    @classmethod
    def _blank_is_a_value(cls, field: str) -> bool:
        return field == "otherwise"

    @classmethod
    def _fixed(cls, data: dict[str, Any]) -> dict[str, Any]:
        if isinstance(data.get("in"), str | int | float):
            data["in"] = [data["in"]]
        return data


class EarlierResult(Section):
    parameters: dict[str, Scalar] = Field(description="Each parameter's value.")
    metrics: dict[str, Scalar] = Field(description="The value of each objective and constrained metric.")
    source: Text | None = Field(
        default=None, max_length=255, description="The experiment, file or study that it came from."
    )


def _sources(value: object) -> str | list[str]:
    if not isinstance(value, list):
        return as_text(value)
    if not 0 < len(value) <= MAX_EARLIER_SOURCES:
        raise ValueError(f"expected 1 to {MAX_EARLIER_SOURCES} sources, got {len(value)}")
    return list(map(as_text, value))


Sources = Annotated[
    str | list[str],
    BeforeValidator(_sources),
    WithJsonSchema({"type": ["string", "array"], "items": {"type": "string"}}),
]


def _listed(names: str | list[str] | None) -> list[str]:
    return list(dict.fromkeys([names] if isinstance(names, str) else names or ()))


class WarmStart(Section):
    experiment: Sources | None = Field(
        default=None,
        description="An experiment of the same namespace, or a list of them. Their results, and those of "
        "their own warm starts, are copied at the start.",
    )
    csv: Sources | None = Field(
        default=None,
        description="A file with a column for each parameter and metric, relative to the manifest, or a "
        "list of them. `tunery run` reads them into `results`.",
    )
    results: list[EarlierResult] | None = Field(
        default=None, max_length=MAX_EARLIER_RESULTS, description="The results themselves."
    )
    defaults: dict[str, Scalar] | None = Field(
        default=None,
        description="For parameters that the earlier results lack: the value that they ran with.",
    )
    keep: dict[str, Scalar] | None = Field(
        default=None,
        description="For parameters that the earlier results have and this search lacks: the value whose "
        "results count. It is required for each one that varied.",
    )
    ignore: list[Name] | None = Field(
        default=None,
        max_length=MAX_PARAMETERS,
        description="In place of `keep`: the parameters or columns whose values make no difference, such as "
        "a seed.",
    )

    @property
    def experiments(self) -> list[str]:
        return [name.strip() for name in _listed(self.experiment)]

    @property
    def files(self) -> list[str]:
        return _listed(self.csv)
