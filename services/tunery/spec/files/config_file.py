"""Reads the file that `trialTemplate.config` names into the experiment, which then needs it no more."""

from pathlib import Path

from tunery.spec.checks.config import CONFIG_PATH
from tunery.spec.files.decoding import decode
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.limits import MAX_CONFIG_BYTES
from tunery.spec.model.problems import InvalidDocument, Unreadable
from tunery_algorithms.faults import Fault


def with_config_text(experiment: Experiment, folder: Path | None) -> Experiment:
    """Raises InvalidDocument."""
    template = experiment.spec.trial_template
    if template.config is None or template.config_text is not None:
        return experiment
    if folder is None:
        raise _refusal(
            f"the cluster cannot read {template.config}; submit the manifest with Tunery's command line or "
            "Python client, which send the file along, or put its text under configText"
        )
    path = folder / template.config
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
        if len(content) > MAX_CONFIG_BYTES:
            raise _refusal(
                f"{path} is larger than {MAX_CONFIG_BYTES >> 10} KiB: move its data to another file"
            )
        text = decode(content)
    except OSError as error:
        raise _refusal(
            f"cannot read {path}: {error.strerror}; its path starts at the manifest's folder"
        ) from None
    except ValueError:
        raise _refusal("cannot be a file's name: type it again") from None
    except Unreadable as unreadable:
        raise _refusal(unreadable.problems[0].describe(str(path))) from None
    template = template.model_copy(update={"config_text": text})
    return experiment.model_copy(
        update={"spec": experiment.spec.model_copy(update={"trial_template": template})}
    )


def _refusal(message: str) -> InvalidDocument:
    return InvalidDocument([Fault(CONFIG_PATH, message)])
