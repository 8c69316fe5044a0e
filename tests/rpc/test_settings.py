"""Wrong addresses, files and tokens are refused at the start, by name."""

import inspect
import subprocess
from typing import get_args

import pytest
from cryptography.hazmat.primitives import serialization
from hypothesis import given
from hypothesis import strategies as st

from tests.rpc.processes import COMMAND
from tests.rpc.scripted_service import command
from tests.support.certificates import Authority
from tests.support.outside import ROOT
from tunery.errors import InvalidInput
from tunery.rpc.address import Address
from tunery.rpc.credentials import PLAIN, Credentials
from tunery.rpc.environment import without_server_settings
from tunery.rpc.secret_files import read_token
from tunery.rpc.tls import ServerTls


@pytest.mark.parametrize(
    ("text", "shown", "loopback"),
    [
        ("0.0.0.0:6789", "0.0.0.0:6789", False),
        ("katib-db-manager.kubeflow:6789", "katib-db-manager.kubeflow:6789", False),
        ("[::1]:80", "[::1]:80", True),
        ("localhost:0", "localhost:0", True),
        (":80", "127.0.0.1:80", True),
        ("80", "127.0.0.1:80", True),
    ],
)
def test_an_address_is_loopback_unless_it_names_another_host(text, shown, loopback):
    address = Address.parse(text)
    assert (str(address), address.is_loopback) == (shown, loopback)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "host",
        "host:",
        "host:65536",
        "host:-1",
        "host:८०",
        "http://host:80",
        "::1",
        "me@host:80",
        "a b:80",
        "[::1]",
        "host:80/x",
    ],
)
def test_anything_else_is_not_an_address(text):
    with pytest.raises(InvalidInput, match="write HOST:PORT"):
        Address.parse(text)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ca = Authority(".")
    ca.client("other")
    key = serialization.load_pem_private_key(ca.client().key.read_bytes(), None)
    locked = serialization.BestAvailableEncryption(b"passphrase")
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked)
    (tmp_path / "locked.key").write_bytes(pem)
    (tmp_path / "blank").write_text("\n")
    return tmp_path


MUTUAL = {"TLS_CA": "ca.crt", "TLS_CERT": "ca-client.crt"}


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"TLS_CA": "absent.pem"}, "TUNERY_CLIENT_TLS_CA: cannot read absent.pem: no such file"),
        ({"TLS_CA": "blank"}, "TUNERY_CLIENT_TLS_CA: blank holds no PEM certificate"),
        (MUTUAL, "mutual TLS needs all of"),
        (MUTUAL | {"TLS_KEY": "ca-other.key"}, "ca-other.key is not the PEM private key of ca-client.crt"),
        (MUTUAL | {"TLS_KEY": "locked.key"}, "locked.key is encrypted"),
        ({"TOKEN": ""}, "TUNERY_CLIENT_TOKEN: the token is empty"),
        ({"TOKEN_FILE": "blank"}, "TUNERY_CLIENT_TOKEN_FILE: the token is empty"),
        ({"TOKEN": "s3cret words"}, "a token is one word"),
        ({"TOKEN": "s3crét"}, "a token is one word"),
        ({"TOKEN": "s3cret" * 1000}, "at most 4096"),
        ({"TOKEN": "s3cret", "TOKEN_FILE": "blank"}, "are both set"),
        ({"TOKEN_FILE": "s3cret"}, "TUNERY_CLIENT_TOKEN_FILE: cannot read the file"),
    ],
)
@pytest.mark.usefixtures("files")
def test_bad_client_settings_are_named_and_no_secret_is_repeated(variables, message):
    with pytest.raises(InvalidInput, match=message) as caught:
        Credentials.from_environment({f"TUNERY_CLIENT_{name}": value for name, value in variables.items()})
    assert "s3cr" not in str(caught.value)


def test_a_client_does_not_take_the_servers_settings():
    assert Credentials.from_environment({"TUNERY_SERVER_TOKEN": "a", "TUNERY_SERVER_TLS_CERT": "b"}) == PLAIN


def test_a_server_names_the_option_with_the_wrong_file(files):
    certificate = files / "ca-client.crt"
    with pytest.raises(InvalidInput, match=r"--tls-key: .* is not the PEM private key"):
        ServerTls(certificate, files / "ca-other.key").credentials()
    with pytest.raises(InvalidInput, match=r"--tls-client-ca: .* holds no PEM certificate"):
        ServerTls(certificate, files / "ca-client.key", files / "blank").credentials()


def test_a_server_with_half_of_its_tls_does_not_start_in_plain_text():
    done = subprocess.run([*COMMAND, "--tls-client-ca", "ca.crt"], capture_output=True, text=True, cwd=ROOT)
    assert done.stderr == "error: TLS needs both --tls-cert and --tls-key\n"


def test_a_private_service_inherits_no_shared_option_but_logging():
    options = [get_args(each.annotation)[1] for each in inspect.signature(command).parameters.values()]
    environment = {option.envvar: "set" for option in options if option.envvar}
    assert set(without_server_settings(environment)) == {"TUNERY_LOG_LEVEL", "TUNERY_LOG_FORMAT"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_token_file_is_read_as_editors_and_shells_save_it(tmp_path, encoding):
    (tmp_path / "token").write_bytes("s3cret\r\n".encode(encoding))
    assert read_token(tmp_path / "token", "--token-file", {}, "TOKEN") == "s3cret"


@given(st.text("a1.:[]@/?#% \n-\ud800é", max_size=12))
def test_any_text_is_refused_or_is_an_address_that_reads_back(text):
    try:
        address = Address.parse(text)
    except InvalidInput:
        return
    assert Address.parse(str(address)) == address


@pytest.mark.parametrize(("configured", "token"), [("db:6789", "t0ken"), ("other:6789", None), ("", None)])
def test_a_token_goes_to_a_given_address_only_if_that_is_the_configured_one(configured, token):
    environment = {"TUNERY_CLIENT_TOKEN": "t0ken", "TUNERY_CLIENT_DB_MANAGER": configured}
    assert Credentials.for_given_address("db:6789", environment).token == token
