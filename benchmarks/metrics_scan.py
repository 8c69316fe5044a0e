"""Scans output with few or many metrics, beside a plain Python loop over the same file's lines.

python benchmarks/metrics_scan.py [--megabytes 1000] [--rounds 3]

Each measurement is a process of its own, and reports its CPU time and the growth of its peak memory.
"""

import argparse
import asyncio
import multiprocessing
import random
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tunery.metrics.sources.factory import open_source
from tunery.spec.model.collector import MetricsCollectorSpec

LOG_LINES = [
    "2030-01-31 12:{a:02}:{b:02},{c:03} INFO loader: read shard {c} of 1000 from /data/train/part-{d:05}.bin",
    "step={d} lr=0.00{c} throughput: {c}.{a} samples/s",
    "[rank {a}] saved a checkpoint to /checkpoints/step-{d} in {b}.{c} s",
    "WARNING: worker {a} is slow to answer; waiting {b} s before the next try",
    "{a}%|#####     | {c}/1000 [00:{a:02}<00:{b:02}, {b}.{a}it/s]",
]
NEAR_MISS = "scaling the loss by {c} at step {d}, with train_loss=0.{a}"
PROSE = "computing the loss and the accuracy of every shard"
RECORDS = [
    "epoch={a} step={d} loss=0.{d} accuracy=0.{c} lr=0.00{c}",
    "2030-01-31 12:{a:02}:{b:02},{c:03} INFO step {d}: loss: 1.{c} ({a} samples/s)",
]
FIVE = ["accuracy", "loss", "f1", "precision", "recall"]
OTHERS = "auc bleu rouge mae mse rmse r2 iou dice wer cer perplexity reward ndcg psnr"
PATTERN = {"source": {"filter": {"metricsFormat": [r"([\w-]+)\s*=\s*([-+.\de]+)"]}}}
CASES = {
    "one metric": ("plain", ["accuracy"], {}),
    "two metrics": ("plain", FIVE[:2], {}),
    "five metrics": ("plain", FIVE, {}),
    "five metrics on four splits": (
        "plain",
        [f"{split}_{name}" for split in ("train", "val", "test", "ema") for name in FIVE],
        {},
    ),
    "twenty unrelated metrics": ("plain", FIVE + OTHERS.split(), {}),
    "two metrics, metricsFormat": ("plain", FIVE[:2], PATTERN),
    "two metrics, one named in every sixth line": ("near misses", FIVE[:2], {}),
    "two metrics, both in a sentence in every sixth line": ("prose", FIVE[:2], {}),
    "one metric, whose table has begun": ("below a header", FIVE[:1], {}),
    "two metrics, in every line (a fiftieth of the size)": ("records", FIVE[:2], {}),
}


def write_output(path, templates, megabytes):
    generator = random.Random(0)

    def numbers():
        return {
            key: generator.randrange(top) for key, top in {"a": 60, "b": 60, "c": 1000, "d": 99999}.items()
        }

    block = "".join(generator.choice(templates).format(**numbers()) + "\n" for _ in range(50_000)).encode()
    with path.open("wb") as file:
        file.write(b"epoch  accuracy\n" * (path.name == "below a header"))
        while file.tell() < megabytes * 10**6:
            file.write(block)


def loop_over_lines(path):
    with path.open(encoding="utf-8") as file:
        for _line in file:
            pass


def scan(path, names, spec):
    async def read_all():
        source = open_source(MetricsCollectorSpec.model_validate(spec), names, path=path)
        batch = await source.read("", final=True)
        while not batch.caught_up:
            batch = await source.read(batch.cursor, final=True)
            assert not batch.points or path.name == "records"

    asyncio.run(read_all())


def measure(function, *arguments):
    peak, started = peak_mebibytes(), time.process_time()
    function(*arguments)
    return time.process_time() - started, peak_mebibytes() - peak


def peak_mebibytes():
    """From Linux's /proc, because the figure of `getrusage` is inherited from the parent."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3, help="the fastest counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        outputs = {
            "plain": LOG_LINES,
            "near misses": [*LOG_LINES, NEAR_MISS],
            "prose": [*LOG_LINES, PROSE],
            "below a header": LOG_LINES,
            "records": RECORDS,
        }
        for name, templates in outputs.items():
            write_output(Path(folder, name), templates, options.megabytes / (50 if name == "records" else 1))
        print("| Case | Loop, CPU s | Scan, CPU s | Speed, scan / loop | Memory growth, MiB |")
        print("|---|---|---|---|---|")
        for case, (output, names, spec) in CASES.items():
            path = Path(folder, output)
            loops, scans = [], []
            for _ in range(options.rounds):
                loops.append(in_new_process(loop_over_lines, path))
                scans.append(in_new_process(scan, path, names, spec))
            loop, seconds, memory = min(loops)[0], min(scans)[0], max(growth for _, growth in scans)
            print(
                f"| {case} | {loop:.2f} | {seconds:.2f} | {loop / seconds:.2f} | {memory:.1f} |", flush=True
            )


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, function, *arguments).result()


if __name__ == "__main__":
    main()
