"""What all documents share: camelCase fields, and Kubernetes' metadata."""

from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from tunery.spec.model.scalars import Text, is_null

API_VERSION = "kubeflow.org/v1beta1"


class Document(BaseModel):
    """An immutable value. Change one with `model_copy(update=...)`."""

    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, extra="forbid", frozen=True, defer_build=True
    )

    def to_dict(self) -> dict[str, Any]:
        """The document as plain JSON values, spelt as in a manifest."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


@cache
def field_names(model: type[Document]) -> dict[str, str]:
    """From each field's name in a manifest to its attribute."""
    return {field.alias or to_camel(name): name for name, field in model.model_fields.items()}


class Section(Document):
    """A part that people write. As in Kubernetes, a field with no value counts as left out."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        known = field_names(cls)
        return cls._fixed(
            {
                key: value
                for key, value in data.items()
                if not (key in known and (is_null(value) or (value == "" and not cls._blank_is_a_value(key))))
            }
        )

    @classmethod
    def _blank_is_a_value(cls, field: str) -> bool:
        """Whether `""` is meant, in this field."""
        return False

    @classmethod
    def _fixed(cls, data: dict[str, Any]) -> dict[str, Any]:
        """A section's chance to move what was written in another accepted form."""
        return data

    def _set_derived(self, **values: object) -> None:
        """For validators only: fills in what depends on other fields."""
        self.__dict__.update(values)


class Metadata(Section):
    """The part of Kubernetes' object metadata that Tunery reads."""

    name: Text = Field(
        description="Lower-case letters, digits and hyphens, beginning with a letter. For an experiment, at "
        "most 54 characters, and at most 62 together with the algorithm's name."
    )
    namespace: Text | None = Field(default=None, description="Where it runs on a cluster.")
    uid: str | None = Field(default=None, description="Set by the store.")
    resource_version: str | None = Field(default=None, description="Set by the store.")
    generation: int | None = Field(default=None, description="Set by the store.")
    creation_timestamp: str | None = Field(default=None, description="Set by the store.")
    deletion_timestamp: str | None = Field(default=None, description="Set by the store.")
    labels: dict[str, Text] = Field(
        default_factory=dict, description="An experiment's labels pass to its trials and their pods."
    )
    annotations: dict[str, Text] = Field(default_factory=dict, description="Notes, for people and tools.")


STORE_FIELDS = ("uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp")
"""The fields of Metadata that are not the user's to write."""
