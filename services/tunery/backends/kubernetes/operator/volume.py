"""An experiment's volume: PBT's checkpoints, or the state of a suggestion image that keeps any."""

from tunery.backends.kubernetes.api.http import Api
from tunery.backends.kubernetes.api.overlay import overlay
from tunery.backends.kubernetes.api.resources import CLAIMS, Object, is_deleting
from tunery.backends.kubernetes.objects.naming import service_metadata, service_name
from tunery.backends.kubernetes.operator.config import OperatorConfig
from tunery.errors import TemporaryError
from tunery.spec.model.experiment import Experiment

VOLUME_ROOT = "/opt/katib/data"

_DEFAULT_CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def claim_volume(experiment: Experiment) -> Object:
    return {"name": "suggestion-volume", "persistentVolumeClaim": {"claimName": service_name(experiment)}}


async def ensure_claim(api: Api, config: OperatorConfig, experiment: Experiment) -> None:
    """A claim that is there already, from Katib or from the user, is used as it is."""
    name = service_name(experiment)
    claim = await api.find(CLAIMS, experiment.metadata.namespace, name)
    if claim is None:
        spec = overlay(_DEFAULT_CLAIM, config.suggestion.volume_claim)
        await api.create(CLAIMS, {"metadata": service_metadata(experiment), "spec": spec})
    elif is_deleting(claim):
        raise TemporaryError(f"the volume claim {name} is still being deleted", reason="VolumeUnavailable")
