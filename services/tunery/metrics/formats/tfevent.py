"""The numbers in a TensorBoard event: scalar summaries, and tensor summaries of one element."""

import math
import struct
from datetime import datetime
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from tunery.metrics.formats.line_format import unix_time

_Field = descriptor_pb2.FieldDescriptorProto

# The fields that we read, by TensorFlow's numbers. A list stands for a repeated field.
_MESSAGES: dict[str, dict[str, tuple[int, Any]]] = {
    "Event": {
        "wall_time": (1, _Field.TYPE_DOUBLE),
        "step": (2, _Field.TYPE_INT64),
        "summary": (5, "Summary"),
    },
    "Summary": {"value": (1, ["Value"])},
    "Value": {"tag": (1, _Field.TYPE_BYTES), "simple_value": (2, _Field.TYPE_FLOAT), "tensor": (8, "Tensor")},
    "Tensor": {
        "dtype": (1, _Field.TYPE_INT32),
        "tensor_shape": (2, "Shape"),
        "tensor_content": (4, _Field.TYPE_BYTES),
        "float_val": (5, [_Field.TYPE_FLOAT]),
        "double_val": (6, [_Field.TYPE_DOUBLE]),
        "int_val": (7, [_Field.TYPE_INT32]),
        "int64_val": (10, [_Field.TYPE_INT64]),
        "bool_val": (11, [_Field.TYPE_BOOL]),
        "half_val": (13, [_Field.TYPE_INT32]),
        "uint32_val": (16, [_Field.TYPE_UINT32]),
        "uint64_val": (17, [_Field.TYPE_UINT64]),
    },
    "Shape": {"dim": (2, ["Dimension"])},
    "Dimension": {"size": (1, _Field.TYPE_INT64)},
}
_FLOAT, _BFLOAT16, _HALF = 1, 14, 19
# For each of TensorFlow's data types: its layout in tensor_content, and the field that holds it otherwise.
_DATA_TYPES = {
    _FLOAT: ("<f", "float_val"),
    2: ("<d", "double_val"),
    3: ("<i", "int_val"),
    4: ("<B", "int_val"),
    5: ("<h", "int_val"),
    6: ("<b", "int_val"),
    9: ("<q", "int64_val"),
    10: ("<B", "bool_val"),
    _BFLOAT16: ("<H", "half_val"),
    17: ("<H", "int_val"),
    _HALF: ("<H", "half_val"),
    22: ("<I", "uint32_val"),
    23: ("<Q", "uint64_val"),
}


class Event(NamedTuple):
    time: datetime | None
    step: int
    values: list[tuple[str, str | None]]
    """Each tag with its number, or with None if it holds something else."""


def decode_event(data: bytes) -> Event:
    """Raises ValueError if the bytes are no event."""
    try:
        event = _Event.FromString(data)
    except DecodeError as error:
        raise ValueError("not an event") from error
    values = [(value.tag.decode(errors="replace"), _number(value)) for value in event.summary.value]
    return Event(unix_time(event.wall_time), event.step, values)


def _number(value: Any) -> str | None:
    if value.HasField("simple_value"):
        return _shortest_float32(value.simple_value)
    tensor = value.tensor
    if tensor.dtype not in _DATA_TYPES or any(dimension.size != 1 for dimension in tensor.tensor_shape.dim):
        return None
    layout, field = _DATA_TYPES[tensor.dtype]
    if len(tensor.tensor_content) == struct.calcsize(layout):
        (number,) = struct.unpack(layout, tensor.tensor_content)
    elif len(listed := getattr(tensor, field)) == 1:
        (number,) = listed
    else:
        return None
    if tensor.dtype == _HALF:
        (number,) = struct.unpack("<e", struct.pack("<H", number & 0xFFFF))
    elif tensor.dtype == _BFLOAT16:
        (number,) = struct.unpack("<f", struct.pack("<I", (number & 0xFFFF) << 16))
    if tensor.dtype in (_FLOAT, _HALF, _BFLOAT16):
        return _shortest_float32(number)
    return repr(int(number) if isinstance(number, bool) else number)


def _shortest_float32(number: float) -> str:
    """0.9 as the program wrote it, and not 0.8999999761581421."""
    if math.isfinite(number):
        for digits in range(6, 10):
            short = float(f"{number:.{digits}g}")
            if struct.unpack("f", struct.pack("f", short))[0] == number:
                return repr(short)
    return repr(number)


def _event_class() -> Any:
    """Built in a pool of its own, so that it cannot clash with TensorFlow's in the same process."""
    file = descriptor_pb2.FileDescriptorProto(name="event.proto", syntax="proto2")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for name, (number, kind) in fields.items():
            field = message.field.add(name=name, number=number, label=_Field.LABEL_OPTIONAL)
            if isinstance(kind, list):
                field.label, kind = _Field.LABEL_REPEATED, kind[0]
            if isinstance(kind, str):
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = kind
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Event"))


_Event = _event_class()
