"""Passwords and TLS, against real servers."""

import logging

import pytest

from tests.support.certificates import Authority
from tests.support.databases import shared_server
from tests.support.db_manager_client import losses, managing
from tests.support.waiting import eventually
from tunery.db_manager.databases import mysql
from tunery.db_manager.databases.credentials import read_password
from tunery.db_manager.url import DatabaseUrl
from tunery.errors import InvalidInput

AWKWARD = " p@ss:/?#&=%41'\"\\$ü密😀 "


def add_user(database, name, password, *, needs_certificate=False):
    literal = password.replace("'", "''")
    if database.server.kind == "postgresql":
        database.sql(f"CREATE USER {name} PASSWORD '{literal}'", f"GRANT ALL ON SCHEMA public TO {name}")
    else:
        database.sql(
            "SET sql_mode = NO_BACKSLASH_ESCAPES",
            f"CREATE USER {name} IDENTIFIED BY '{literal}' {'REQUIRE X509' if needs_certificate else ''}",
            f"GRANT ALL ON {database.name}.* TO {name}",
        )


async def works(url):
    async with managing(url) as manager:
        await manager.report("t", losses([1]))
        return bool(await manager.get("t"))


async def why_not(url):
    async with managing(url, ready=False) as manager:
        return await manager.why_unavailable()


@pytest.mark.parametrize("mode", ["disable", "require"])
async def test_a_password_may_hold_any_character(remote, mode):
    add_user(remote, remote.name, AWKWARD)
    assert await works(f"{remote.url_as(remote.name, AWKWARD)}?sslmode={mode}")


async def test_a_wrong_password_file_is_a_failed_login_until_it_is_fixed(remote, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    add_user(remote, remote.name, AWKWARD)
    secret = tmp_path / "password"
    secret.write_text("hunter2")
    async with managing(f"{remote.url_as(remote.name)}?password_file={secret}", ready=False) as manager:
        cause = await manager.why_unavailable()
        assert cause.startswith(
            f"login to the database at 127.0.0.1:{remote.server.port} as {remote.name} failed"
        )
        secret.write_text(f"{AWKWARD}\n")
        await eventually(manager.serving, "the new password to be read")
    logged = cause + "".join(f"{record.getMessage()} {vars(record)}" for record in caplog.records)
    assert "DatabaseLoginFailed" in logged
    assert "hunter2" not in logged
    assert "p@ss" not in logged


async def test_a_missing_database_or_privilege_is_named(remote):
    assert "absent" in await why_not(remote.url.replace(remote.name, "absent"))
    add_user(remote, remote.name, "x")
    scope = "SCHEMA public" if remote.server.kind == "postgresql" else f"{remote.name}.*"
    remote.sql(f"REVOKE CREATE ON {scope} FROM {remote.name}")
    cause = await why_not(remote.url_as(remote.name, "x"))
    assert "cannot change the tables" in cause
    assert "denied" in cause
    assert "as a user who may" in cause


async def test_the_servers_certificate_and_name_are_verified(remote, tmp_path):
    trusted = f"?sslrootcert={remote.server.authority.certificate}"
    by_other_name = remote.url_as(remote.server.admin, host="localhost")
    assert await works(remote.url + trusted)
    assert await works(f"{by_other_name}{trusted}&sslmode=verify-ca")
    for url, problem in (
        (by_other_name + trusted, "not valid for 'localhost'"),
        (f"{remote.url}?sslrootcert={Authority(tmp_path, 'other').certificate}", "certificate"),
        (f"{remote.url}?sslmode=verify-full", "certificate"),
    ):
        cause = await why_not(url)
        assert cause.startswith("TLS with the database")
        assert problem in cause


async def test_a_client_certificate_logs_in(remote):
    add_user(remote, "certified", "x", needs_certificate=True)
    identity = remote.server.authority.client("certified")
    url = f"{remote.url_as('certified', 'x')}?sslrootcert={remote.server.authority.certificate}"
    assert (await why_not(url)).startswith("login to the database")
    assert await works(f"{url}&sslcert={identity.certificate}&sslkey={identity.key}")


@pytest.mark.parametrize("kind", ["mariadb", "postgresql"])
async def test_required_tls_is_never_given_up_and_preferred_tls_is(kind, monkeypatch):
    server = shared_server(kind)
    server.kill()
    server.start(tls=False)
    try:
        url = server.new_database().url
        assert await works(url)
        assert (await why_not(f"{url}?sslmode=require")).endswith("failed: the server does not offer TLS")
        if kind == "mariadb":
            # As if a later aiomysql had renamed the method that refuses before the login.
            monkeypatch.setattr(mysql._Connection, "tls_required", property(lambda _: False, lambda *_: None))
            assert (await why_not(f"{url}?sslmode=require")).endswith("the connection is not encrypted")
    finally:
        server.kill()
        server.start()


@pytest.mark.parametrize(
    ("option", "content", "problem"),
    [
        ("password_file", None, "cannot read the database's password_file"),
        ("sslrootcert", None, "cannot read the database's sslrootcert"),
        ("sslrootcert", "text", "is not a PEM certificate"),
        ("sslcert", "text", "and its unencrypted key"),
    ],
)
async def test_an_unusable_file_stops_the_start(mariadb, tmp_path, option, content, problem):
    if content:
        (tmp_path / "file").write_text(content)
    with pytest.raises(InvalidInput, match=problem):
        await works(f"{mariadb.url}?{option}={tmp_path}/file")


@pytest.mark.parametrize(
    ("content", "password"),
    [
        *((" pé \r\n".encode(encoding), " pé ".encode()) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
        (b"p\xe9\n", b"p\xe9"),
    ],
)
def test_a_password_file_is_read_as_editors_and_shells_save_it(tmp_path, content, password):
    (tmp_path / "password").write_bytes(content)
    assert (
        read_password(DatabaseUrl.parse(f"mysql://me@db/katib?password_file={tmp_path}/password")) == password
    )
