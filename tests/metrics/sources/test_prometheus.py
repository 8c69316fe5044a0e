import gc
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from prometheus_client import CollectorRegistry, Counter, Gauge, generate_latest

from tests.metrics.reader import Reader, collector
from tests.support.processes import free_port
from tests.support.waiting import eventually
from tunery.errors import TemporaryError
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
    values, faults, *_ = PageReader([name]).read(page)
    # Only prometheus-client 0.22 and later keep a whole number as an int.
    assert (str(float(values[name].text)), faults) == (value, [])


def test_a_name_with_several_series_is_not_guessed(page):
    values, (fault,), series, _ = PageReader(["accuracy"]).read(page)
    assert (values, series) == ({}, {"accuracy": ['accuracy{split="train"}', 'accuracy{split="val"}']})
    assert 'as in `accuracy{split="train"}`' in fault


async def test_each_full_name_of_an_ambiguous_name_works(exporter):
    exporter.page = rb'loss{on="a \"b\" \\"} 0.5' + b'\nloss{on="val"} 0.25\n'
    reader = scraped(exporter)
    assert await reader.read(final=True) == []
    [(name, full_names)] = reader.issues.series
    values = PageReader(full_names).read(exporter.page.decode()).values
    assert (name, [values[each].text for each in full_names]) == ("loss", ["0.5", "0.25"])


def test_a_broken_line_costs_only_itself():
    values, faults, *_ = PageReader(["loss", "acc"]).read('loss{a=" 1\nloss 1,5\nacc 0.5 10250\r\n')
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
    assert not reader.issues.gap


async def test_a_restart_while_the_trial_runs_is_a_gap_until_the_objective_is_seen_again(exporter):
    reader = scraped(exporter)
    await exporter.show("loss 0.5\n")
    await reader.read()
    await exporter.show("")
    reader.restart()
    await reader.read()
    assert ("was restarted" in reader.issues.gap, reader.issues.gap_is_past) == (True, False)
    await exporter.show("loss 0.5\n")
    await reader.read(final=True)
    assert reader.issues.gap_is_past


@pytest.mark.parametrize(
    ("last_pages", "succeeded", "in_doubt"),
    [(["0.5", "0.25"], True, True), (["0.5", "0.25"], False, False), (["0.5", "0.25", "0.25"], True, False)],
    ids=["still changing", "stopped", "held"],
)
async def test_a_last_value_is_in_doubt_if_a_program_ended_while_it_was_changing(
    monkeypatch, last_pages, succeeded, in_doubt
):
    pages = [f"loss {value}\n" for value in last_pages]

    def fetch(_):
        if not pages:
            raise TemporaryError("nothing answered")
        return pages.pop(0)

    monkeypatch.setattr(prometheus, "SCRAPE_SECONDS", 0.005)
    monkeypatch.setattr(prometheus.Endpoint, "fetch", fetch)
    source = Reader(collector("PrometheusMetric"), ["loss"]).source
    await eventually(lambda: not pages, "the last scrape")
    batch = await source.read("", final=True, succeeded=succeeded)
    issues = source.issues(batch.cursor)
    assert [point.value for point in batch.points] == ["0.5", "0.25"]
    assert ("may have been missed" in issues.gap, issues.gap_is_past) == (in_doubt, False)


async def test_a_line_that_cannot_be_read_puts_its_metric_in_doubt(exporter):
    reader = scraped(exporter)
    for value, ends in (("1,5", ("loss",)), ("0.5", ()), ("1,5", ("loss",))):
        await exporter.show(f"loss {value}\n")
        await reader.read()
        assert (reader.issues.unreadable, reader.issues.ends_unreadable) == (("loss",), ends)


@pytest.mark.parametrize(("stated", "step"), [("epoch", 3), (None, None)])
async def test_the_values_of_one_page_have_one_time_and_the_stated_step(exporter, stated, step):
    exporter.page = b"loss 0.5\nacc 0.75\nepoch 3\n"
    reader = Reader(
        collector("PrometheusMetric"), ["loss", "acc"], port=exporter.server_port, step_metric_name=stated
    )
    assert await reader.read(final=True) == ["0.5", "0.75"]
    assert {(point.time, point.step) for point in reader.points} == {(reader.points[0].time, step)}


@pytest.mark.parametrize(
    ("name", "shown", "stored"),
    [
        ("loss", ["0.0", "0.5", "0.0"], ["0.5", "0.0"]),
        ("loss", ["0.0"], []),
        ("loss_total", ["0.0"], ["0.0"]),
    ],
    ids=["set", "never set", "a counter"],
)
async def test_a_gauges_first_zero_is_no_point(exporter, name, shown, stored):
    reader = scraped(exporter)
    for value in shown:
        await exporter.show(f"{name} {value}\n")
    assert await reader.read(final=True) == stored
    assert ("only ever showed 0" in reader.issues.note) == (not stored)


async def test_a_full_buffer_is_reported(exporter, monkeypatch):
    monkeypatch.setattr(prometheus, "MAX_BUFFERED_POINTS", 2)
    reader = scraped(exporter)
    for value in (1, 2, 3):
        await exporter.show(f"loss {value}\n")
    assert list(map(float, await reader.read(final=True))) == [2, 3]
    assert "oldest were dropped" in reader.issues.gap
    assert reader.issues.gap_is_past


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
