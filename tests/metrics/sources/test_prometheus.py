import gc
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from prometheus_client import CollectorRegistry, Counter, Gauge, generate_latest

from tests.metrics.reader import Reader, collector
from tests.support.processes import free_port
from tests.support.waiting import eventually
from tunery.metrics.formats.prometheus import PageReader, names_on
from tunery.metrics.sources import prometheus


class Exporter(HTTPServer):
    page, status, missing_bytes, requests, request = b"", 200, 0, 0, None

    async def show(self, page):
        """Returns once the page has been scraped and taken in."""
        self.page = page.encode()
        seen = self.requests
        await eventually(lambda: self.requests > seen + 2, "a scrape")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.page
        self.send_response(self.server.status)
        self.send_header("Content-Length", len(page) + self.server.missing_bytes)
        self.end_headers()
        self.wfile.write(page)
        self.server.request = self.path, self.headers
        self.server.requests += 1

    def log_message(self, *_):
        pass


@pytest.fixture
def exporter(monkeypatch):
    monkeypatch.setattr(prometheus, "SCRAPE_SECONDS", 0.005)
    with Exporter(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def scraped(exporter, **http_get):
    return Reader(collector("PrometheusMetric", httpGet=http_get), ["loss"], port=exporter.server_port)


@pytest.fixture(scope="module")
def page():
    registry = CollectorRegistry()
    Gauge("loss", "the loss", registry=registry).set(0.25)
    Counter("steps", "", registry=registry).inc(3)
    accuracy = Gauge("accuracy", "", ["split", "model"], registry=registry)
    accuracy.labels("train", "a b").set(0.9)
    accuracy.labels("val", "a b").set(0.8)
    Gauge("f1", "", ["split"], registry=registry).labels("val").set(float("nan"))
    return generate_latest(registry).decode() + "# TYPE epochs counter\nepochs 7\n"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("loss", "0.25"),
        ("steps", "3.0"),
        ("steps_total", "3.0"),
        ("epochs", "7.0"),
        ("f1", "nan"),
        ('accuracy{split="val"}', "0.8"),
    ],
)
def test_a_series_is_found_by_its_name_and_labels(page, name, value):
    values, faults = PageReader([name]).read(page)
    # Only prometheus-client 0.22 and later keep a whole number as an int.
    assert (str(float(values[name].text)), faults) == (value, [])


def test_a_name_with_several_series_is_not_guessed(page):
    values, (fault,) = PageReader(["accuracy"]).read(page)
    assert values == {}
    assert 'as in `accuracy{model="a b",split="train"}`' in fault


def test_a_broken_line_costs_only_itself():
    values, faults = PageReader(["loss", "acc"]).read('loss{a=" 1\nloss 1,5\nacc 0.5 10250\r\n')
    assert (list(values), len(faults)) == (["acc"], 2)
    assert values["acc"].time.timestamp() == 10.25


def test_names_seen_leave_out_the_client_librarys_own(page):
    assert names_on(page + "python_gc_total 1\n") == ["loss", "steps_total", "accuracy", "f1", "epochs"]


async def test_each_change_is_one_point_and_none_is_lost_while_nobody_reads(exporter):
    reader = scraped(exporter)
    for value in ("0.5", "0.5", "0.25", "0.5"):
        await exporter.show(f"loss {value}\n")
    assert await reader.read(final=True) == ["0.5", "0.25", "0.5"]


async def test_a_batch_that_was_not_stored_is_given_again(exporter):
    reader = scraped(exporter)
    await exporter.show("loss 0.5\n")
    batch = await reader.source.read("", final=False)
    await reader.source.read(batch.cursor, final=False)
    assert await reader.read(final=True) == ["0.5"]


async def test_a_restart_does_not_store_an_unchanged_value_again(exporter):
    exporter.page = b"loss 0.5\n"
    reader = scraped(exporter)
    await reader.read(final=True)
    reader.restart()
    await exporter.show("loss 0.5\n")
    await exporter.show("loss 0.25\n")
    assert await reader.read(final=True) == ["0.5", "0.25"]


@pytest.mark.parametrize(
    ("shown", "stored"),
    [(["0.0", "0.5", "0.0"], ["0.5", "0.0"]), (["0.0"], ["0.0"])],
    ids=["set", "never set"],
)
async def test_a_gauges_first_zero_counts_only_if_nothing_follows(exporter, shown, stored):
    reader = scraped(exporter)
    for value in shown:
        await exporter.show(f"loss {value}\n")
    assert await reader.read(final=True) == stored


async def test_a_full_buffer_is_reported(exporter, monkeypatch):
    monkeypatch.setattr(prometheus, "MAX_BUFFERED_POINTS", 2)
    reader = scraped(exporter)
    for value in (1, 2, 3):
        await exporter.show(f"loss {value}\n")
    assert list(map(float, await reader.read(final=True))) == [2, 3]
    assert "oldest were dropped" in reader.issues.gap


async def test_the_specs_path_and_headers_are_sent(exporter):
    await scraped(exporter, path="stats?x=1", httpHeaders=[{"name": "X-Key", "value": "k"}]).read(final=True)
    path, headers = exporter.request
    assert (path, headers["X-Key"]) == ("/stats?x=1", "k")


@pytest.mark.parametrize(("status", "missing", "cause"), [(404, 0, "status 404"), (200, 2, "cut short")])
async def test_a_bad_answer_gives_no_point_and_is_explained(exporter, status, missing, cause):
    exporter.page, exporter.status, exporter.missing_bytes = b"loss 0.", status, missing
    reader = scraped(exporter)
    assert await reader.read(final=True) == []
    assert cause in reader.issues.note


async def test_a_port_that_never_answered_is_explained():
    port = free_port()
    reader = Reader(collector("PrometheusMetric"), ["loss"], port=port)
    assert await reader.read(final=True) == []
    assert f"nothing answered at http://localhost:{port}/metrics" in reader.issues.note


async def test_scraping_stops_when_the_source_is_dropped(exporter):
    before = set(threading.enumerate())
    reader = scraped(exporter)
    (thread,) = set(threading.enumerate()) - before
    del reader
    gc.collect()
    await eventually(lambda: not thread.is_alive(), "the scraper's end")
