"""What a user may ask of an experiment that has begun. The controller carries each wish out once."""

import hashlib
import json
from typing import Annotated

from pydantic import Field

from tunery.spec.model.document import Section
from tunery.spec.model.limits import MAX_FINALISTS, MAX_PARAMETERS, MAX_REPEATS, MAX_TRIALS_IN_A_WISH
from tunery.spec.model.scalars import WHOLE, Flag, Name, Scalar


class Confirm(Section):
    trials: list[Name] = Field(min_length=1, max_length=MAX_FINALISTS, description="The finalists.")
    repeats: Annotated[int, Field(ge=2, le=MAX_REPEATS), WHOLE] = Field(description="How often each runs.")


class Wish(Section):
    enqueue: dict[str, Scalar] | None = Field(
        default=None,
        max_length=MAX_PARAMETERS,
        description="Run this point next. The algorithm chooses the parameters that are left out.",
    )
    rerun: list[Name] | None = Field(
        default=None,
        max_length=MAX_TRIALS_IN_A_WISH,
        description="Run the points of these trials again, in place of their results.",
    )
    rerun_failed: Flag | None = Field(
        default=None, description="Rerun every trial that has failed or given no result so far."
    )
    confirm: Confirm | None = Field(
        default=None, description="Repeat these trials beside their results, with other seeds."
    )
    kill: Name | None = Field(default=None, description="End this trial for good.")
    exclude: Name | None = Field(
        default=None, description="Keep this trial out of the best, the front and the model."
    )
    include: Name | None = Field(default=None, description="Undo the exclusion of this trial.")

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.to_dict(), sort_keys=True).encode()).hexdigest()[:10]

    @property
    def marked_trial(self) -> str | None:
        """The trial whose status it changes. A wish without one runs new trials."""
        return self.kill or self.exclude or self.include

    @property
    def trial_names(self) -> list[str]:
        if self.confirm:
            return self.confirm.trials
        return [self.marked_trial] if self.marked_trial else self.rerun or []

    def __str__(self) -> str:
        if self.enqueue is not None:
            return " ".join(["enqueue", *(f"{name}={value}" for name, value in self.enqueue.items())])
        if self.rerun_failed:
            return "rerun the failed trials"
        if self.confirm:
            return f"confirm {', '.join(self.confirm.trials)} with {self.confirm.repeats} repeats each"
        if self.include:
            return f"undo the exclusion of {self.include}"
        return " ".join([*self.to_dict(), *self.trial_names]) or "an empty wish"
