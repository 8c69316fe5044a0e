"""The operator's configuration file."""

from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import Field, ValidationError, field_validator

from tunery.errors import InvalidInput
from tunery.rpc.address import Address
from tunery.spec.model.document import Document


class WorkloadKind(Document):
    group: str
    kind: str

    def __str__(self) -> str:
        return f"{self.kind}.{self.group}" if self.group else self.kind


class SuggestionDefaults(Document):
    pod_template: dict[str, Any] = Field(default_factory=dict)
    """Under every experiment's `spec.suggestion.podTemplate`."""
    algorithms: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """A container's fields by algorithm, early-stopping ones too."""
    volume_claim: dict[str, Any] = Field(default_factory=dict)
    """Over the default spec of an experiment's PersistentVolumeClaim."""


class TrialDefaults(Document):
    pod_template: dict[str, Any] = Field(default_factory=dict)
    """Under every pod template of a trial's workload."""
    sidecar: dict[str, Any] = Field(default_factory=dict)
    """A container's fields, for those that the operator adds to a trial's pod."""


class OperatorConfig(Document):
    namespace: str = Field(min_length=1)
    """The operator's own: for its Lease, and the templates that every experiment may read."""
    watch_namespaces: list[str] = Field(default_factory=list)
    """Empty is all of them."""
    db_manager: str
    credentials: Path | None = None
    """The folder of the install's Secret. Without one, TUNERY_CLIENT_* are for the DB manager."""
    tls: bool = False
    """Use TLS on every link, under the authority in `credentials`."""
    network_policies: bool = False
    """Create one for each suggestion pod that runs another project's image."""
    image: str = Field(min_length=1)
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] | None = None
    workload_kinds: list[WorkloadKind] = Field(
        default_factory=lambda: [WorkloadKind(group="batch", kind="Job")]
    )
    suggestion: SuggestionDefaults = Field(default_factory=SuggestionDefaults)
    trial: TrialDefaults = Field(default_factory=TrialDefaults)
    purge_patience_seconds: float = Field(default=60, ge=0)
    """How long a deletion waits for the DB manager before it puts the purge off."""

    @field_validator("db_manager")
    @classmethod
    def _is_address(cls, text: str) -> str:
        try:
            Address.parse(text)
        except InvalidInput as error:
            raise ValueError(str(error)) from None
        return text


def load_config(path: Path) -> OperatorConfig:
    try:
        return OperatorConfig.model_validate(yaml.safe_load(path.read_bytes()) or {})
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise InvalidInput(f"{path} is not valid YAML: {error}") from None
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, each['loc'])) or 'the file'}: {each['msg'].removeprefix('Value error, ')}"
            for each in error.errors()
        )
        raise InvalidInput(f"{path}: {'; '.join(problems)}") from None
