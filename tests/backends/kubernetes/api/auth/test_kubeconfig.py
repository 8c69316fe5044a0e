"""Finding, merging and reading kubeconfigs."""

import json

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.api_servers import encoded
from tunery.backends.kubernetes.api.auth.entries import Cluster, ContextEntry, Exec, User
from tunery.backends.kubernetes.api.auth.kubeconfig import load_context
from tunery.errors import InvalidInput


async def test_the_first_file_to_give_an_entry_or_the_current_context_wins(
    either, cluster, tmp_path, monkeypatch
):
    last = cluster.document({"token": "last", "as": "someone"}) | {"current-context": "other"}
    files = {
        "empty": None,
        "unset": {"current-context": "", "users": None},
        "first": {"current-context": "it", "users": [{"name": "me", "user": {"token": "first"}}]},
        "last": last,
    }
    for name, document in files.items():
        (tmp_path / name).write_text(yaml.safe_dump(document) if document else "")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", ":".join(["missing", "", *files]))
    assert await either() == {"authorization": "Bearer first"}


async def test_a_path_is_relative_to_the_file_that_holds_it(either, cluster, tmp_path, monkeypatch):
    cluster.authority.client("ann")
    user = {"tokenFile": "token", "client-certificate": "../ca-ann.crt", "client-key": "../ca-ann.key"}
    (tmp_path / "users").mkdir()
    (tmp_path / "users/token").write_text("from-file\n")
    (tmp_path / "users/config").write_text(yaml.safe_dump({"users": [{"name": "me", "user": user}]}))
    cluster.configure({}, certificate_authority="ca.crt")
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path}/users/config:{tmp_path}/config")
    assert await either() == {"authorization": "Bearer from-file", "certificate": "ann"}


async def test_the_default_file_is_in_the_home_folder(either, cluster, tmp_path, monkeypatch):
    (tmp_path / ".kube").mkdir()
    cluster.configure({"token": "mine"}).rename(tmp_path / ".kube/config")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBECONFIG", "")
    assert await either() == {"authorization": "Bearer mine"}


@pytest.mark.parametrize(
    "write",
    [
        lambda document: json.dumps(document, indent="\t").encode(),
        lambda document: yaml.safe_dump(document).encode("utf-16"),
        lambda document: yaml.safe_dump(document).replace(": it", ": 2030-01-31").encode(),
    ],
    ids=["json-with-tabs", "utf-16", "date-as-name"],
)
async def test_other_spellings_are_read(either, cluster, tmp_path, write):
    (tmp_path / "config").write_bytes(write(cluster.document({"token": "mine", "exec": None})))
    assert await either() == {"authorization": "Bearer mine"}


async def test_a_broken_entry_that_is_not_used_does_no_harm(either, cluster, tmp_path):
    document = cluster.document({"token": "mine"})
    document["clusters"].append({"name": "old", "cluster": {"certificate-authority": "gone"}})
    (tmp_path / "config").write_text(yaml.safe_dump(document))
    assert await either() == {"authorization": "Bearer mine"}


async def test_data_comes_before_a_file(tunery, cluster):
    data = encoded(cluster.authority.certificate)
    cluster.configure({}, certificate_authority="gone", certificate_authority_data=data)
    assert await tunery() == {}


def test_a_named_context_gives_its_namespace(cluster, tmp_path, monkeypatch):
    document = cluster.document({})
    document["contexts"].append({"name": "year", "context": {"cluster": "it", "namespace": 2030}})
    (tmp_path / "config").write_text(yaml.safe_dump(document))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBECONFIG", "~/config")
    assert (load_context(None).namespace, load_context("year").namespace) == ("default", "2030")
    with pytest.raises(InvalidInput, match=r"no context 'other' in .*config; its contexts are: it, year"):
        load_context("other")


@pytest.mark.parametrize(
    ("user", "changes", "words"),
    [
        ({"token": ["hush"]}, {}, "user 'me': token: Input should be a valid string"),
        ({"token": "hush\nhush"}, {}, "token: needs one line"),
        ({"client-key-data": "hush!"}, {}, "client-key-data: needs base64"),
        ({"client-certificate-data": "hush"}, {}, "need a certificate and its own key"),
        ({"client-certificate": "gone"}, {}, "client-certificate: cannot read .*gone: No such file"),
        ({"tokenFile": "gone"}, {}, "tokenFile: cannot read"),
        ({"tokenFile": "config"}, {}, "needs to hold a token, on one line"),
        ({"as-groups": ["admins"]}, {}, "need `as`"),
        ({"exec": {"command": "login"}}, {}, "exec.apiVersion: Field required"),
        ({"auth-provider": {"name": "azure"}}, {}, "'azure'.* replace it with your provider's exec plugin"),
        ({}, {"server": None}, "cluster 'it': server: Field required"),
        ({}, {"server": "127.0.0.1:6443"}, "server: needs an https://"),
        ({}, {"proxy_url": "socks5://me:hush@127.0.0.1"}, "proxy-url: needs an https:// or http://"),
        ({}, {"certificate_authority_data": "hush"}, "certificate-authority: needs one or more certificates"),
    ],
)
async def test_a_fault_is_named_without_quoting_a_secret(tunery, cluster, user, changes, words):
    cluster.configure(user, **changes)
    with pytest.raises(InvalidInput, match=words) as raised:
        await tunery()
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "no cluster is configured: there is no .*config; set KUBECONFIG"),
        ("", "has no current-context"),
        ("kind: Config\nusers: [{token: hush", "not a valid kubeconfig: fix its YAML at line 2$"),
        ("hush", "not a valid kubeconfig: it needs the keys"),
        ("users: {me: hush}", "users: needs a list"),
        ("{current-context: a, contexts: [{name: a, context: {cluster: b}}]}", "there is no cluster 'b'"),
    ],
)
def test_a_file_that_gives_no_cluster_says_why(tmp_path, text, words):
    if text is not None:
        (tmp_path / "config").write_text(text)
    with pytest.raises(InvalidInput, match=words):
        load_context(None)


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.text(max_size=4)
    | st.sampled_from(["it", "https://[", "a/\0"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["name", "a"]), inner),
    max_leaves=3,
)


def fields_of(model, **valid):
    model.model_rebuild()
    names = st.sampled_from([each.alias for each in model.model_fields.values()])
    return st.dictionaries(names, VALUES, max_size=2).map(lambda changes: valid | changes)


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(
    fields_of(ContextEntry, cluster="it", user="it"),
    fields_of(Cluster, server="https://127.0.0.1"),
    fields_of(User) | st.fixed_dictionaries({"exec": fields_of(Exec, command="a", apiVersion="v1")}),
)
def test_any_entries_are_read_or_refused_in_words(tmp_path, context, cluster, user):
    entries = {"context": context, "cluster": cluster, "user": user}
    document = {f"{kind}s": [{"name": "it", kind: fields}] for kind, fields in entries.items()}
    (tmp_path / "config").write_text(yaml.safe_dump(document))
    try:
        outcome = load_context("it").cluster.server
    except InvalidInput as error:
        outcome = str(error)
    assert outcome == "https://127.0.0.1" or str(tmp_path / "config") in outcome
