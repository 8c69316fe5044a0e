"""Writes the event files beside this script, each with the real writer.

Run `python generate.py tensorflow` (or `pytorch`, or `tensorboardx`) where that library is installed.
Every writer logs `accuracy` as 0.5, 0.75 and 0.9 in `train`, and as 0.4, 0.6 and 0.8 in `test`.
"""

import shutil
import sys
from pathlib import Path

import numpy as np

ACCURACY = {"train": [0.5, 0.75, 0.9], "test": [0.4, 0.6, 0.8]}


def tensorflow(folder):
    import tensorflow as tf

    for split, values in ACCURACY.items():
        writer = tf.summary.create_file_writer(str(folder / split))
        with writer.as_default():
            for step, value in enumerate(values):
                tf.summary.scalar("accuracy", value, step)
            if split == "train":
                tf.summary.scalar("val/loss", float("nan"), 0)
                tf.summary.scalar("val/loss", 2.5e-06, 1)
                tf.summary.histogram("weights", [1.0, 2.0], 0, buckets=2)
                tf.summary.text("notes", "accuracy", 0)
                for dtype in ("float16", "bfloat16", "float64", "int8", "int32", "int64", "uint8", "uint64"):
                    tf.summary.write(dtype, tf.constant(3, dtype), 0)
        writer.close()


def pytorch(folder):
    from torch.utils.tensorboard import SummaryWriter

    write_like_pytorch(folder, SummaryWriter, new_style=True, double_precision=True)


def tensorboardx(folder):
    from tensorboardX import SummaryWriter

    write_like_pytorch(folder, SummaryWriter)


def write_like_pytorch(folder, writer_class, **loss_options):
    for split, values in ACCURACY.items():
        with writer_class(str(folder / split)) as writer:
            for step, value in enumerate(values):
                writer.add_scalar("accuracy", value, step)
            if split == "train":
                writer.add_scalar("val/loss", float("nan"), 0, **loss_options)
                writer.add_scalar("val/loss", 2.5e-06, 1, **loss_options)
                writer.add_histogram("weights", np.array([1.0, 2.0]), 0, bins=2)
                writer.add_text("notes", "accuracy", 0)


if __name__ == "__main__":
    target = Path(__file__).parent / sys.argv[1]
    shutil.rmtree(target, ignore_errors=True)
    {"tensorflow": tensorflow, "pytorch": pytorch, "tensorboardx": tensorboardx}[sys.argv[1]](target)
    # Writers put the host's name into the file's.
    for path in list(target.rglob("*tfevents*")):
        path.rename(path.with_name("events.out.tfevents.1.host"))
