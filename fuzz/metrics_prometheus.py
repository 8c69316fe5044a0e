"""Fuzzes the reader of Prometheus pages: `python fuzz/metrics_prometheus.py -max_total_time=60`."""

import sys

import atheris

with atheris.instrument_imports(include=["tunery.metrics", "prometheus_client"]):
    from tunery.metrics.formats.prometheus import PageReader, names_on

from tunery.timestamps import format_time, parse_time


def check(data):
    text = data.decode(errors="replace")
    for page in (text, f"a {text}", f"a{{{text}", f'a{{b="c"}} 1 {text}'):
        values, faults = PageReader(["a", 'a{b="c"}', text]).read(page)
        for value in values.values():
            float(value.text)
            assert len(value.text) < 65_536
            if value.time:
                parse_time(format_time(value.time))
        "".join([*faults, *names_on(page)]).encode()


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
