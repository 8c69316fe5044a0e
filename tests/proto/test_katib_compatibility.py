"""Our protocol against the descriptors in the published kubeflow-katib wheel."""

import subprocess
from importlib import import_module
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import Default, DescriptorPool

import tunery_proto
from tests.support.outside import katib_python
from tunery_proto import api_pb2

FIRST_OF_OUR_NUMBERS = 100

# In a process of its own, because Katib's client has an environment of its own. The module is run by its
# path: importing its package would load the whole Kubernetes client. Its protobuf is made to do without its
# extension, which Python 3.14 and later cannot load.
DUMP = """
import importlib.metadata, runpy, sys
sys.modules["google._upb._message"] = None
wheel = importlib.metadata.distribution("kubeflow-katib")
assert wheel.version == "0.19.0", wheel.version
stubs = runpy.run_path(str(wheel.locate_file("kubeflow/katib/katib_api_pb2.py")))
sys.stdout.buffer.write(stubs["DESCRIPTOR"].serialized_pb)
"""


def outline(serialized):
    """Everything that the wire or the JSON form depends on, by kind and name."""
    file = FileDescriptorProto.FromString(serialized)
    # A pool fills in the JSON names, which some generators leave out.
    pool = DescriptorPool()
    pool.AddSerializedFile(serialized)
    parts = {("file", ""): {"package": file.package, "syntax": file.syntax}}

    def add_enums(enums, scope):
        for enum in enums:
            parts["enum", scope + enum.name] = {}
            for value in enum.value:
                parts["value", f"{scope}{enum.name}.{value.name}"] = {"number": value.number}

    def add_messages(messages, scope):
        for message in messages:
            name = scope + message.name
            parts["message", name] = {"map": message.options.map_entry}
            for field in message.field:
                parts["field", f"{name}.{field.name}"] = {
                    "number": field.number,
                    "type": (field.label, field.type, field.type_name),
                    "json": pool.FindFieldByName(f"{file.package}.{name}.{field.name}").json_name,
                    "presence": (field.proto3_optional, field.HasField("oneof_index")),
                    "options": str(field.options),
                }
            add_enums(message.enum_type, f"{name}.")
            add_messages(message.nested_type, f"{name}.")

    add_enums(file.enum_type, "")
    add_messages(file.message_type, "")
    for service in file.service:
        parts["service", service.name] = {}
        for method in service.method:
            parts["method", f"{service.name}.{method.name}"] = {
                "types": (method.input_type, method.output_type),
                "streams": (method.client_streaming, method.server_streaming),
            }
    return parts


@pytest.fixture(scope="module")
def katib():
    dumped = subprocess.run([katib_python(), "-c", DUMP], stdout=subprocess.PIPE, check=True).stdout
    return outline(dumped)


@pytest.fixture(scope="module")
def ours():
    return outline(api_pb2.DESCRIPTOR.serialized_pb)


@pytest.mark.parametrize("kind", ["file", "service", "method", "message", "field", "enum", "value"])
def test_everything_of_katibs_is_ours_unchanged(katib, ours, kind):
    theirs = {key: facts for key, facts in katib.items() if key[0] == kind}
    assert theirs
    assert {key: ours.get(key) for key in theirs} == theirs


def test_what_we_add_to_katibs_types_is_numbered_from_100(katib, ours):
    owners = {name for kind, name in katib if kind in ("message", "enum")}
    added = {
        name: facts["number"]
        for (kind, name), facts in ours.items()
        if "number" in facts and (kind, name) not in katib and name.rpartition(".")[0] in owners
    }
    assert "ExperimentSpec.seed" in added
    assert {name: number for name, number in added.items() if number < FIRST_OF_OUR_NUMBERS} == {}


def test_katibs_names_stay_free_in_the_default_pool():
    with pytest.raises(KeyError):
        Default().FindMessageTypeByName(api_pb2.Experiment.DESCRIPTOR.full_name)


def test_our_own_rpcs_stay_out_of_katibs_package(katib, ours):
    assert [key for key in ours if key[0] in ("service", "method") and key not in katib] == []
    for source in Path(tunery_proto.__file__).parent.glob("*.proto"):
        file = import_module(f"tunery_proto.{source.stem}_pb2").DESCRIPTOR
        assert file is api_pb2.DESCRIPTOR or file.package != api_pb2.DESCRIPTOR.package
