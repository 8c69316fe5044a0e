"""A file of Experiments, and of the ConfigMaps that hold their templates."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tunery.errors import InvalidInput
from tunery.spec.checks.validation import check_experiment
from tunery.spec.checks.warnings import advise
from tunery.spec.files.config_map import CONFIG_MAP_PATH, with_template_text
from tunery.spec.files.decoding import decode
from tunery.spec.files.partial_parse import parse_partially
from tunery.spec.files.results_csv import with_csv_results
from tunery.spec.files.yaml_reader import read_documents
from tunery.spec.files.yaml_tree import LinedList, LinedMapping, line_of
from tunery.spec.model.document import API_VERSION, STORE_FIELDS
from tunery.spec.model.experiment import Experiment
from tunery.spec.model.limits import MAX_BYTES, MAX_DOCUMENTS, MAX_PROBLEMS, MAX_VALUES
from tunery.spec.model.problems import InvalidDocument, InvalidManifest, Problem, Unreadable
from tunery.spec.model.scalars import is_null, shown
from tunery.spec.model.workload_kinds import mapping_at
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
class ConfigMap:
    name: str
    namespace: str | None
    data: dict[str, str]


@dataclass(frozen=True, slots=True)
class Manifest:
    experiments: list[Experiment] = field(default_factory=list)
    config_maps: list[ConfigMap] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """Each with its file, line and field."""
    path: Path = Path("manifest")
    """The file. Local trials run in its folder."""


def load_manifest(path: Path) -> Manifest:
    """At least one Experiment, each fully checked. Raises InvalidManifest with every problem."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except IsADirectoryError:
        raise InvalidManifest(str(path), [Problem("is a folder: name a manifest in it")]) from None
    except OSError as error:
        raise InvalidManifest(str(path), [Problem(f"cannot be read: {error.strerror}")]) from None
    return parse_manifest(content, str(path))


def parse_manifest(content: bytes, file: str) -> Manifest:
    """As `load_manifest`. `file` is what messages call the content."""
    try:
        documents, problems = read_documents(decode(content))
        loader = _Loader(problems, Path(file).parent)
        loader.load(documents)
    except Unreadable as unreadable:
        raise InvalidManifest(file, unreadable.problems) from None
    if loader.problems:
        raise InvalidManifest(file, loader.problems)
    warnings = sorted(dict.fromkeys(loader.warnings), key=lambda warning: warning.line)
    loader.manifest.warnings.extend(warning.describe(file) for warning in warnings[:MAX_PROBLEMS])
    return replace(loader.manifest, path=Path(file))


def inline_templates(manifest: Manifest, experiment: Experiment) -> Experiment:
    """The experiment with its ConfigMap source, if it has one, replaced by the template in this file."""
    source = experiment.spec.trial_template.config_map
    if source is None:
        return experiment
    if (config_map := _config_map_of(manifest, experiment)) is None:
        raise InvalidInput(
            f"{CONFIG_MAP_PATH}: the ConfigMap {source.config_map_name} is not in this file. Add it as "
            "another document, after a line of ---, or write the workload under trialSpec"
        )
    if source.template_path not in config_map.data:
        keys = ", ".join(config_map.data) or "none"
        message = f"{config_map.name} has no key {shown(source.template_path)}; its keys are: {keys}"
        raise InvalidDocument([Fault(f"{CONFIG_MAP_PATH}.templatePath", message)])
    return with_template_text(experiment, config_map.data[source.template_path])


def _config_map_of(manifest: Manifest, experiment: Experiment) -> ConfigMap | None:
    if (source := experiment.spec.trial_template.config_map) is None:
        return None
    namespace = source.config_map_namespace or experiment.metadata.namespace
    named = [each for each in manifest.config_maps if each.name == source.config_map_name]
    exact = [each for each in named if each.namespace == namespace]
    unplaced = [each for each in named if each.namespace is None or namespace is None]
    return next(iter(exact + unplaced), None)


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
    def __init__(self, problems: list[Problem], folder: Path) -> None:
        self._folder = folder
        self.manifest = Manifest()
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
            self.manifest.config_maps.append(
                ConfigMap(str(name), namespace, {k: str(v) for k, v in data.items()})
            )

    def _experiment(self, document: LinedMapping) -> None:
        parsed = parse_partially(_as_the_user_wrote_it(document))
        self.problems += _placed(document, parsed.faults)
        if (experiment := parsed.experiment) is None:
            return
        faults, warnings = self._check(experiment)
        if not faults and not parsed.faults:
            try:
                experiment, note = with_csv_results(experiment, self._folder)
                warnings += [Fault("spec.warmStart.csv", note)] if note else []
            except InvalidDocument as invalid:
                faults += invalid.faults
        identity = (experiment.metadata.namespace, experiment.metadata.name)
        if identity in self._lines:
            message = f"the Experiment on line {self._lines[identity]} has the same name: rename one"
            faults.append(Fault("metadata.name", message))
        self._lines[identity] = document.line
        self.problems += _placed(document, filter(parsed.trusts, faults[: 10 * MAX_PROBLEMS]))
        self.warnings += _placed(document, warnings[:MAX_PROBLEMS])
        self.manifest.experiments.append(experiment)

    def _check(self, experiment: Experiment) -> tuple[list[Fault], list[Fault]]:
        """Its faults and its warnings."""
        faults = check_experiment(experiment)
        source = experiment.spec.trial_template.config_map
        if source is None or any(fault.path == "spec.trialTemplate" for fault in faults):
            return faults, advise(experiment)
        if _config_map_of(self.manifest, experiment) is None:
            note = (
                f"the template is unchecked, since the ConfigMap {source.config_map_name} is not in this "
                "file; a local run needs it here, as another document"
            )
            return faults, [Fault(CONFIG_MAP_PATH, note), *advise(experiment)]
        name = f"{source.config_map_name}/{source.template_path}"
        if name in self._broken_templates:
            return faults, []
        try:
            inlined = inline_templates(self.manifest, experiment)
        except InvalidDocument as invalid:
            self._broken_templates.add(name)
            return faults + invalid.faults, []
        # Many experiments may share one template, which then counts each time, as an alias does.
        for value in _values(inlined.spec.trial_template.trial_spec):
            self._inlined_values += 1
            self._inlined_characters += len(value) if isinstance(value, str) else 0
        if self._inlined_values > MAX_VALUES or self._inlined_characters > MAX_BYTES:
            raise Unreadable(Problem("is over the limits of a manifest with its templates put in: split it"))
        return _of_config_map(check_experiment(inlined), name), _of_config_map(advise(inlined), name)


def _values(value: object) -> Iterator[object]:
    yield value
    inner = [*value, *value.values()] if isinstance(value, dict) else value
    for item in inner if isinstance(inner, list) else ():
        yield from _values(item)


def _of_config_map(faults: list[Fault], name: str) -> list[Fault]:
    """The user wrote no `trialSpec`, so its faults are put where they did write."""
    inline = "spec.trialTemplate.trialSpec"
    return [
        Fault(CONFIG_MAP_PATH, f"{name}: {Fault(fault.path[len(inline) + 1 :], fault.message)}")
        if fault.path.startswith(inline)
        else fault
        for fault in faults
    ]
