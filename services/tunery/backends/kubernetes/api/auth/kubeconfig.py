"""Finds the context to use: in the kubeconfig files, or else in the pod's service account."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml
from pydantic import ValidationError

from tunery import in_cluster
from tunery.backends.kubernetes.api.auth.entries import Cluster, Context, ContextEntry, Entry, User
from tunery.errors import InvalidInput

E = TypeVar("E", bound=Entry)

_KINDS = ("cluster", "context", "user")


class _Loader(yaml.SafeLoader):
    """A name that looks like a date is text."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


class _Found(NamedTuple):
    file: Path
    fields: object


class Kubeconfig:
    """Files merged as kubectl merges them: the first to give an entry, or the current context, wins."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._location = os.pathsep.join(map(str, files))
        self._entries: dict[str, dict[str, _Found]] = {kind: {} for kind in _KINDS}
        self.current_context = ""
        for file in files:
            document = _document(file)
            self.current_context = self.current_context or str(document.get("current-context") or "")
            for kind, entries in self._entries.items():
                listed = document.get(f"{kind}s") or []
                if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
                    raise _invalid(file, f"{kind}s: needs a list of entries, each with a name")
                for each in listed:
                    entries.setdefault(str(each.get("name")), _Found(file, each.get(kind) or {}))

    def context(self, name: str) -> Context:
        if not name:
            raise InvalidInput(
                f"{self._location} has no current-context: choose a context with "
                f"`kubectl config use-context`; {self._choices('context')}"
            )
        entry = self._entry("context", name, ContextEntry)
        cluster = self._entry("cluster", entry.cluster, Cluster)
        if found := self._entries["user"].get(entry.user):
            return Context(cluster, self.user(entry.user), entry.namespace, name, entry.user, found.file)
        return Context(cluster, User(), entry.namespace, name)

    def user(self, name: str) -> User:
        return self._entry("user", name, User)

    def _entry(self, kind: str, name: str, model: type[E]) -> E:
        """An entry is checked only when it is used, so that a broken one does not rule out the others."""
        found = self._entries[kind].get(name)
        if found is None:
            raise InvalidInput(f"there is no {kind} {name!r} in {self._location}; {self._choices(kind)}")
        try:
            return model.model_validate(found.fields, context=found.file.parent)
        except ValidationError as error:
            raise _invalid(found.file, f"{kind} {name!r}: {describe(error)}") from None

    def _choices(self, kind: str) -> str:
        return f"its {kind}s are: {', '.join(self._entries[kind]) or 'none'}"


def describe(error: ValidationError) -> str:
    """The fields and their faults, without the values, which may be secrets."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, each["loc"])), each["msg"].removeprefix("Value error, ")]))
        for each in error.errors()
    )


def read_text(file: Path) -> str:
    content = file.read_bytes()
    # PowerShell's `>` writes UTF-16.
    text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    # JSON may be indented with tabs, which PyYAML refuses.
    return text.replace("\t", " ") if text.lstrip().startswith("{") else text


def _document(file: Path) -> dict[str, Any]:
    try:
        document = yaml.load(read_text(file), _Loader) or {}
    except OSError as error:
        raise InvalidInput(f"cannot read the kubeconfig {file}: {error.strerror}") from None
    except Exception as error:
        # PyYAML lets through whatever a malformed scalar provokes. Its messages quote the file's lines,
        # which may hold a token.
        mark = getattr(error, "problem_mark", None)
        raise _invalid(file, f"fix its YAML{f' at line {mark.line + 1}' if mark else ''}") from None
    if not isinstance(document, dict):
        raise _invalid(file, "it needs the keys clusters, contexts and users")
    return document


def _invalid(file: Path, fault: str) -> InvalidInput:
    return InvalidInput(f"{file} is not a valid kubeconfig: {fault}")


def load_context(name: str | None) -> Context:
    """From `$KUBECONFIG` or `~/.kube/config`. If those choose no context, from the pod's service account."""
    location = os.environ.get("KUBECONFIG") or "~/.kube/config"
    paths = (os.path.abspath(os.path.expanduser(each)) for each in location.split(os.pathsep) if each)
    files = [Path(each) for each in paths if os.path.exists(each)]
    kubeconfig = Kubeconfig(files)
    name = name or kubeconfig.current_context
    if not name and (context := _pod_context()):
        return context
    if not files:
        raise InvalidInput(f"no cluster is configured: there is no {location}; set KUBECONFIG")
    return kubeconfig.context(name)


def _pod_context() -> Context | None:
    address, account = in_cluster.api_server_address(), in_cluster.SERVICE_ACCOUNT
    if address is None:
        return None
    try:
        namespace = os.environ.get("POD_NAMESPACE") or (account / "namespace").read_text().strip()
    except OSError as error:
        raise InvalidInput(
            f"cannot use the pod's service account: {error.filename}: {error.strerror}; "
            "set automountServiceAccountToken in the pod, or set KUBECONFIG"
        ) from None
    cluster = Cluster.model_construct(
        server=f"https://{address}", certificate_authority=str(account / "ca.crt")
    )
    return Context(cluster, User.model_construct(token_file=str(account / "token")), namespace)
