"""Containers that run Tunery's image, fit for the restricted Pod Security level."""

from collections.abc import Iterable

from tunery.backends.kubernetes.api.resources import Object
from tunery.backends.kubernetes.operator.config import OperatorConfig

NON_ROOT_ID = 65532
"""The image's user."""

# Within one probe the kubelet backs off from a closed port, so a long timeout would delay the start.
STARTUP_TIMING = {"periodSeconds": 1, "timeoutSeconds": 2, "failureThreshold": 600}


def restricted(**more: object) -> Object:
    """A container's security context."""
    return {
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "runAsNonRoot": True,
        "seccompProfile": {"type": "RuntimeDefault"},
        **more,
    }


def literal(text: str) -> str:
    """Kubernetes would rewrite `$$` and `$(NAME)` in a command or a variable."""
    return text.replace("$", "$$")


def own_container(config: OperatorConfig, name: str, command: Iterable[str]) -> Object:
    pull_policy = {"imagePullPolicy": config.image_pull_policy} if config.image_pull_policy else {}
    return {
        "name": name,
        "image": config.image,
        **pull_policy,
        "command": list(command),
        "securityContext": restricted(readOnlyRootFilesystem=True),
    }


def grpc_probe(port: int, service: str = "") -> Object:
    return {"grpc": {"port": port, "service": service}}
