"""What all documents share: camelCase fields, and Kubernetes' metadata."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

API_VERSION = "kubeflow.org/v1beta1"


class Document(BaseModel):
    """An immutable value. Change one with `model_copy(update=...)`."""

    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, extra="forbid", frozen=True, defer_build=True
    )

    def to_dict(self) -> dict[str, Any]:
        """The document as plain JSON values, spelt as in a manifest."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


class Metadata(Document):
    """The part of Kubernetes' object metadata that Tunery reads."""

    name: str
    namespace: str | None = None
    uid: str | None = None
    resource_version: str | None = None
    creation_timestamp: str | None = None
    deletion_timestamp: str | None = None
    labels: dict[str, str] = Field(default_factory=dict)
    annotations: dict[str, str] = Field(default_factory=dict)
