"""A file of Experiments, and of the ConfigMaps that hold their templates."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tunery.errors import InvalidInput
from tunery.hints import option
from tunery.spec.checks.validation import check_experiment
from tunery.spec.files.config_map import (
    CONFIG_MAP_PATH,
    ConfigMap,
    find_config_map,
    with_template_of,
)
from tunery.spec.files.decoding import decode
from tunery.spec.files.partial_parse import parse_partially
from tunery.spec.files.yaml_reader import read_documents
from tunery.spec.files.yaml_tree import LinedList, LinedMapping, line_of
from tunery.spec.model.document import API_VERSION, STORE_FIELDS
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.limits import MAX_BYTES, MAX_DOCUMENTS, MAX_PROBLEMS, MAX_VALUES
from tunery.spec.model.problems import InvalidDocument, InvalidManifest, Problem, Unreadable
from tunery.spec.model.scalars import is_null, shown
from tunery.spec.model.workload_kinds import mapping_at
from tunery.spec.submission import Submission, resolve
from tunery_algorithms.faults import Fault
from tunery_algorithms.text import did_you_mean

_SERVER_METADATA = frozenset(
    {
        *STORE_FIELDS,
        "deletionGracePeriodSeconds",
        "finalizers",
        "generateName",
        "generation",
        "managedFields",
        "ownerReferences",
        "selfLink",
    }
)
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_OLD_VERSION = (
    f"is a format that Katib has dropped. Set it to {API_VERSION}, and replace trialTemplate.goTemplate by "
    "trialTemplate.trialSpec, with ${trialParameters.NAME} where the template ranges over .HyperParameters"
)


@dataclass(frozen=True, slots=True)
class Manifest:
    file: str
    submissions: list[Submission]
    warnings: list[str]
    """Those of the file and of each submission, with their file, line and field."""

    def choose(self, name: str | None = None) -> Submission:
        """The experiment of this name, or the only one."""
        meant = [each for each in self.submissions if name in (None, each.experiment.metadata.name)]
        if len(meant) != 1:
            names = ", ".join(each.experiment.metadata.name for each in self.submissions)
            raise InvalidInput(
                f"{self.file} holds these experiments: {names}; choose one with {option('name')}"
            )
        return meant[0]


def load_manifest(path: Path, *, may_resume: bool = False) -> Manifest:
    """At least one Experiment, each fully checked. Raises InvalidManifest with every problem.

    With `may_resume`, what refuses only a new experiment is left in each submission's `refusal`.
    """
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except IsADirectoryError:
        raise InvalidManifest(str(path), [Problem("is a folder: name a manifest in it")]) from None
    except OSError as error:
        raise InvalidManifest(str(path), [Problem(f"cannot be read: {error.strerror}")]) from None
    return parse_manifest(content, str(path), may_resume=may_resume)


def parse_manifest(content: bytes, file: str, *, may_resume: bool = False) -> Manifest:
    """As `load_manifest`. `file` is what messages call the content."""
    try:
        documents, problems = read_documents(decode(content))
        loader = _Loader(problems, file)
        loader.load(documents)
    except Unreadable as unreadable:
        raise InvalidManifest(file, unreadable.problems) from None
    if loader.problems or (loader.refusals and not may_resume):
        raise InvalidManifest(file, loader.problems + loader.refusals)
    warnings = sorted(dict.fromkeys(loader.warnings), key=lambda warning: warning.line)
    return Manifest(file, loader.submissions, [warning.describe(file) for warning in warnings[:MAX_PROBLEMS]])


def _objects(documents: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """Opens the lists that `kubectl get` and `jq` wrap objects in."""
    for line, document in documents:
        if isinstance(document, dict) and document.get("kind") in ("List", "ExperimentList"):
            document = document.get("items")
        if isinstance(document, LinedList):
            yield from zip(document.lines, document, strict=True)
        else:
            yield line, document


def _placed(document: LinedMapping, faults: Iterable[Fault]) -> list[Problem]:
    return [Problem(fault.message, fault.path, line_of(document, fault.path)) for fault in faults]


def _as_the_user_wrote_it(document: LinedMapping) -> dict[str, Any]:
    fields = {key: value for key, value in document.items() if key not in ("status", "kind", "apiVersion")}
    if metadata := mapping_at(document, "metadata"):
        fields["metadata"] = {key: value for key, value in metadata.items() if key not in _SERVER_METADATA}
        if notes := mapping_at(metadata, "annotations"):
            fields["metadata"]["annotations"] = {key: notes[key] for key in notes if key != _LAST_APPLIED}
    return fields


class _Loader:
    def __init__(self, problems: list[Problem], file: str) -> None:
        self._file = file
        self._folder = Path(file).parent
        self.refusals: list[Problem] = []
        self.submissions: list[Submission] = []
        self._config_maps: list[ConfigMap] = []
        self.problems = problems
        self.warnings: list[Problem] = []
        self._inlined_values = self._inlined_characters = 0
        self._broken_templates: set[str] = set()
        self._lines: dict[tuple[str | None, str], int] = {}

    def load(self, documents: list[tuple[int, Any]]) -> None:
        objects = list(_objects(documents))
        if len(objects) > MAX_DOCUMENTS:
            raise Unreadable(Problem(f"holds more than {MAX_DOCUMENTS:,} documents, which is the limit"))
        experiments = [document for line, document in objects if self._sort(line, document)]
        for document in experiments:
            if len(self.problems) <= MAX_PROBLEMS:
                self._experiment(document)
        if not experiments and not self.problems:
            found = "holds no Experiment" if documents else "is empty"
            start = f"`apiVersion: {API_VERSION}` and `kind: Experiment`"
            self.problems.append(Problem(f"{found}: a manifest begins with {start}"))

    def _sort(self, line: int, document: Any) -> bool:
        """Whether it is an Experiment to read. Deals with any other document."""
        if not isinstance(document, LinedMapping):
            message = f"expected a mapping with apiVersion, kind, metadata and spec, got {shown(document)}"
            self.problems.append(Problem(message, line=line))
            return False
        kind, version = document.get("kind"), document.get("apiVersion")
        if kind == "ConfigMap":
            self._config_map(document)
            return False
        meant = "trialTemplate" in mapping_at(document, "spec") or did_you_mean(
            str(kind)[:80], ["Experiment"]
        )
        if isinstance(kind, str) and kind and not meant:
            self.warnings += _placed(document, [Fault("kind", f"this {kind} is left out: Tunery ignores it")])
            return False
        if old := isinstance(version, str) and version.startswith("kubeflow.org/v1alpha"):
            self.problems += _placed(document, [Fault("apiVersion", f"{version} {_OLD_VERSION}")])
        for name, value, wanted in (("apiVersion", version, API_VERSION), ("kind", kind, "Experiment")):
            if not old and str(value).lower() != wanted.lower():
                self.problems += _placed(document, [Fault(name, f"expected {wanted}, got {shown(value)}")])
        return not old and (kind is not None or version is not None or "spec" in document)

    def _config_map(self, document: LinedMapping) -> None:
        metadata, data = mapping_at(document, "metadata"), mapping_at(document, "data")
        faults = [
            Fault(f"data.{key}", "a ConfigMap holds text: put `|` after the key")
            for key, value in data.items()
            if not isinstance(value, str)
        ]
        name, namespace = metadata.get("name"), metadata.get("namespace")
        if not isinstance(name, str) or is_null(name):
            faults.append(Fault("metadata.name", "is missing: name the ConfigMap"))
        self.problems += _placed(document, faults)
        if not faults:
            namespace = None if is_null(namespace) else str(namespace)
            self._config_maps.append(ConfigMap(str(name), namespace, {k: str(v) for k, v in data.items()}))

    def _experiment(self, document: LinedMapping) -> None:
        parsed = parse_partially(_as_the_user_wrote_it(document))
        self.problems += _placed(document, parsed.faults)
        if (experiment := parsed.experiment) is None:
            return
        faults: list[Fault] = []
        try:
            submission = self._resolve(experiment, is_whole=not parsed.faults)
            self.warnings += _placed(document, submission.warnings[:MAX_PROBLEMS])
            if refusals := _placed(document, _refusals(submission)):
                self.refusals += refusals
                submission = replace(submission, refusal=InvalidManifest(self._file, refusals))
            self.submissions.append(submission)
        except InvalidDocument as invalid:
            faults = invalid.faults
        identity = (experiment.metadata.namespace, experiment.metadata.name)
        if identity in self._lines:
            message = f"the Experiment on line {self._lines[identity]} has the same name: rename one"
            faults.append(Fault("metadata.name", message))
        self._lines[identity] = document.line
        self.problems += _placed(document, filter(parsed.trusts, faults[: 10 * MAX_PROBLEMS]))

    def _resolve(self, experiment: Experiment, *, is_whole: bool) -> Submission:
        """Raises InvalidDocument. No file is read if faulty fields were replaced by placeholders."""

        def resolved(inlined: Experiment) -> Submission:
            if not is_whole:
                raise InvalidDocument(check_experiment(inlined))
            return resolve(inlined, self._folder)

        written = experiment.spec.trial_template
        if (source := written.config_map) is None or written.trial_spec or written.command:
            return resolved(experiment)
        if (config_map := find_config_map(self._config_maps, experiment)) is None:
            note = (
                f"the template is unchecked, since the ConfigMap {source.config_map_name} is not in this "
                "file; a local run needs it here, as another document"
            )
            submission = resolved(experiment)
            return replace(submission, warnings=[Fault(CONFIG_MAP_PATH, note), *submission.warnings])
        name = f"{source.config_map_name}/{source.template_path}"
        inlined = self._inlined(experiment, config_map, name)
        try:
            submission = resolved(inlined)
        except InvalidDocument as invalid:
            raise InvalidDocument(_of_config_map(invalid.faults, name)) from None
        return replace(
            submission,
            warnings=_of_config_map(submission.warnings, name),
            written_template=written,
            refusal=submission.refusal and InvalidDocument(_of_config_map(_refusals(submission), name)),
        )

    def _inlined(self, experiment: Experiment, config_map: ConfigMap, name: str) -> Experiment:
        if name in self._broken_templates:
            raise InvalidDocument(check_experiment(experiment))
        try:
            inlined = with_template_of(experiment, config_map)
        except InvalidDocument as invalid:
            self._broken_templates.add(name)
            raise InvalidDocument(check_experiment(experiment) + invalid.faults) from None
        # Many experiments may share one template, which then counts each time, as an alias does.
        for value in _values(inlined.spec.trial_template.trial_spec):
            self._inlined_values += 1
            self._inlined_characters += len(value) if isinstance(value, str) else 0
        if self._inlined_values > MAX_VALUES or self._inlined_characters > MAX_BYTES:
            raise Unreadable(Problem("is over the limits of a manifest with its templates put in: split it"))
        return inlined


def _refusals(submission: Submission) -> list[Fault]:
    return submission.refusal.faults if isinstance(submission.refusal, InvalidDocument) else []


def _values(value: object) -> Iterator[object]:
    yield value
    inner = [*value, *value.values()] if isinstance(value, dict) else value
    for item in inner if isinstance(inner, list) else ():
        yield from _values(item)


def _of_config_map(faults: Iterable[Fault], name: str) -> list[Fault]:
    """The user wrote no `trialSpec`, so its faults are put where they did write."""
    inline = "spec.trialTemplate.trialSpec"
    return [
        Fault(CONFIG_MAP_PATH, f"{name}: {Fault(fault.path[len(inline) + 1 :], fault.message)}")
        if fault.path.startswith(inline)
        else fault
        for fault in faults
    ]
