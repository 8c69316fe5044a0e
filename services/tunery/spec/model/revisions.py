"""What an experiment's revisions say about its earlier trials, and which files its results depend on."""

from typing import Annotated, Literal

from pydantic import Field

from tunery.spec.model.document import Section
from tunery.spec.model.limits import MAX_PARAMETERS
from tunery.spec.model.scalars import PositiveCount, Scalar, Text, any_spelling

EarlierResults = Literal["Compete", "Exclude", "Incomparable"]


class RevisionNote(Section):
    revision: PositiveCount = Field(description="The revision that this is about.")
    earlier_results: Annotated[EarlierResults, any_spelling(EarlierResults)] | None = Field(
        default=None,
        description="Whether the results from before it still compete. It is required when the program "
        "changes. `Exclude` is stored as `Incomparable` if the objective changed.",
    )
    ran_with: dict[str, Scalar] | None = Field(
        default=None,
        max_length=MAX_PARAMETERS,
        description="For each parameter that it adds: the value that the earlier trials ran with.",
    )
    summary: Text | None = Field(default=None, description="What it changed. Tunery fills this in.")

    @property
    def supersedes(self) -> bool:
        return self.earlier_results in ("Exclude", "Incomparable")


class Inputs(Section):
    include: list[Text] | None = Field(
        default=None,
        max_length=100,
        description="Files, folders or patterns that trials read, beside what their command names.",
    )
    ignore: list[Text] | None = Field(
        default=None, max_length=100, description="Files, folders or patterns whose changes do not count."
    )
