"""TLS, tokens and overload against the real server, and what is refused before any connection."""

import asyncio
import os
import subprocess
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from scipy import sparse

import sparsewire
from conftest import serving
from sparsewire._endpoint import Endpoint
from support import assert_same, refused

ADMIN, WRITER, READER = (f"{who}-0123456789abcdef" for who in ("admin", "writer", "reader"))
TOKENS = f"{ADMIN} root admin *\n{WRITER} ann write {'a' * 93} team.\n{READER} bob read *\n"


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    """NAME.crt and NAME.key, of two authorities and of those whom the first has signed."""
    folder = tmp_path_factory.mktemp("pem")
    signed = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE"
    for name, more in {
        "ca": "",
        "other": "",
        "server": f"{signed} -addext subjectAltName=IP:127.0.0.1,DNS:sparsewire.test",
        "client": signed,
    }.items():
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        command += f" -subj /CN={name} -keyout {name}.key -out {name}.crt {more}"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def secure_address(pem, tmp_path_factory):
    """With TLS and tokens, and messages of at most 64 KiB."""
    (pem / "tokens").write_text(TOKENS)
    flags = ["--tls-cert", pem / "server.crt", "--tls-key", pem / "server.key"]
    flags += ["--tokens", pem / "tokens", "--max-message-bytes", "64KiB"]
    flags += ["--max-calls", "70", "--idle-timeout", "30s"]
    with serving(tmp_path_factory.mktemp("store"), *flags) as address:
        yield address


@pytest.fixture
def connect(pem, secure_address):
    return lambda **options: sparsewire.connect(secure_address, **{"ca": pem / "ca.crt"} | options)


@pytest.fixture
def no_channels(monkeypatch):
    for opener in ("insecure_channel", "secure_channel"):
        for api in (grpc, grpc.aio):
            monkeypatch.setattr(api, opener, lambda *_: pytest.fail("a channel was opened"))


@pytest.mark.parametrize("api", [sparsewire, sparsewire.aio])
@pytest.mark.parametrize(
    "host", ["a.invalid", "127.a.invalid", "127.0.0.1.invalid", "localhost.invalid", "[::2]"]
)
def test_a_token_is_not_sent_off_this_machine_in_the_clear(no_channels, api, host):
    with refused("INVALID_FIELD", "in the clear"):
        api.connect(f"{host}:1", token=ADMIN)


@pytest.mark.parametrize(
    ("address", "options"),
    [(address, {}) for address in ("127.9.9.9:1", "[::1]:1", "localhost:1", "unix:socket")]
    + [("a.invalid:1", {"cleartext_token": True})],
)
def test_a_token_may_go_in_the_clear_on_this_machine_or_on_request(no_channels, address, options):
    token = Endpoint(address, {"token": ADMIN, **options}).token
    assert token.header() == ("authorization", f"Bearer {ADMIN}")


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (b" \r\n", "is empty"),
        (b"hush hush", "a space or a second line"),
        (b"hush\r\nx-hush: 1", "a space or a second line"),
        ("hush".encode("utf-16"), "UTF-16"),
        (b"hush" * 2000, "more than 4096"),
    ],
)
def test_a_bad_token_is_refused_without_being_quoted(no_channels, tmp_path, content, fault):
    (tmp_path / "token").write_bytes(content)
    for options in ({"token_file": tmp_path / "token"}, {"token": content.decode("latin-1")}):
        with refused("INVALID_FIELD", fault) as failure:
            sparsewire.connect("127.0.0.1:1", **options)
        assert "hush" not in "".join(traceback.format_exception(failure.value))


def test_a_secret_in_place_of_a_path_is_not_quoted(no_channels, pem):
    secret = (pem / "client.key").read_text()
    for options in ({"token_file": secret}, {"cert": pem / "client.crt", "key": secret}):
        with pytest.raises(sparsewire.Error) as failure:
            sparsewire.connect("127.0.0.1:1", **options)
        assert secret.split("\n")[1] not in "".join(traceback.format_exception(failure.value))


@pytest.mark.parametrize(
    ("files", "reason", "fault"),
    [
        ({"ca": "absent.crt"}, "INVALID_FILE", "absent.crt' cannot be read"),
        ({"ca": "ca.key"}, "INVALID_FILE", "ca.key' holds no valid PEM certificate"),
        ({"cert": "client.crt"}, "INVALID_FIELD", "together"),
        ({"cert": "client.crt", "key": "client.crt"}, "INVALID_FILE", "no PEM private key"),
        ({"cert": "client.crt", "key": "other.key"}, "INVALID_FILE", "does not match"),
    ],
)
def test_a_bad_pem_file_is_named(no_channels, pem, files, reason, fault):
    with refused(reason, fault):
        sparsewire.connect("127.0.0.1:1", **{key: pem / name for key, name in files.items()})


def test_a_misspelt_option_is_not_ignored(no_channels):
    with pytest.raises(TypeError, match="'tsl'"):
        sparsewire.connect("127.0.0.1:1", tsl=True)


def test_a_failed_handshake_names_its_likely_cause(pem, address, secure_address):
    for server, options, cause in [
        (address, {"tls": True}, "speak TLS"),
        (secure_address, {}, "may want TLS"),
        (secure_address, {"ca": pem / "other.crt"}, "no trusted CA"),
        (secure_address, {"ca": pem / "ca.crt", "server_name": "b.test"}, "for another name"),
    ]:
        with refused("", cause) as failure:
            sparsewire.connect(server, **options)
        assert failure.value.code == grpc.StatusCode.UNAVAILABLE


def test_mutual_tls_needs_a_certificate_from_the_servers_ca(pem, tmp_path):
    flags = ["--tls-cert", pem / "server.crt", "--tls-key", pem / "server.key"]
    with serving(tmp_path, *flags, "--tls-client-ca", pem / "ca.crt") as address:
        mine = {"cert": pem / "client.crt", "key": pem / "client.key"}
        with sparsewire.connect(address, ca=pem / "ca.crt", **mine) as client:
            assert client.list() == []
        for options in ({}, {"cert": pem / "other.crt", "key": pem / "other.key"}):
            with refused("", "client certificate"):
                sparsewire.connect(address, ca=pem / "ca.crt", **options)


def test_info_tells_a_caller_its_access_and_a_stranger_nothing(connect):
    with connect(token=WRITER, server_name="sparsewire.test") as client:
        info = client.info()
        assert WRITER not in repr((client, vars(client._channel._endpoint), info))
    assert info.access == sparsewire.Access(
        principal="ann", role="write", prefixes=("a" * 93, "team.")
    )
    assert (info.limits.max_calls, info.limits.idle_seconds) == (70, 30)
    for options in ({}, {"token": "wrong-0123456789abcdef"}):
        with refused("INVALID_CREDENTIALS") as failure:
            connect(**options)
        assert failure.value.request_id


def test_asyncio_carries_the_token_on_every_kind_of_call(pem, secure_address):
    async def main():
        async with sparsewire.aio.connect(secure_address, ca=pem / "ca.crt", token=ADMIN) as client:
            a = await client.put("a", 2 * np.eye(2))
            return await (a @ np.ones(2)), await a.get()

    y, a = asyncio.run(main())
    assert_same(y, np.full(2, 2.0))
    assert_same(a, 2 * np.eye(2))


def test_the_environments_credentials_go_only_to_its_server(pem, secure_address, monkeypatch):
    monkeypatch.setenv("SPARSEWIRE_SERVER", secure_address)
    monkeypatch.setenv("SPARSEWIRE_TLS", "1")
    monkeypatch.setenv("SSL_CERT_FILE", str(pem / "ca.crt"))
    monkeypatch.setenv("SPARSEWIRE_TOKEN", READER)
    with sparsewire.connect() as reader, sparsewire.connect(token=WRITER) as writer:
        assert [each.info().access.principal for each in (reader, writer)] == ["bob", "ann"]
    with sparsewire.connect(secure_address) as stated:
        assert stated.info().access.principal == "bob"


@pytest.mark.parametrize("variable", ["SPARSEWIRE_TOKEN", "SPARSEWIRE_TOKEN_FILE"])
def test_a_refusal_says_why_the_environments_token_was_held_back(
    either_client, pem, secure_address, monkeypatch, variable
):
    def is_explained(address=secure_address, **options):
        with refused("INVALID_CREDENTIALS") as failure:
            either_client(address, ca=pem / "ca.crt", **options)
        return str(failure.value).endswith("only to the server that SPARSEWIRE_SERVER names")

    assert not is_explained()
    monkeypatch.setenv(variable, READER)
    assert is_explained() and is_explained([secure_address, secure_address])
    assert not is_explained(token="wrong-0123456789abcdef")
    monkeypatch.setenv("SPARSEWIRE_SERVER", secure_address)
    assert not is_explained(token=None)


@pytest.mark.parametrize(
    ("variable", "address", "applies"),
    [
        ("", None, True),
        ("", "127.0.0.1:50051", True),
        ("", "localhost:50051", False),
        ("", "127.0.0.1:50052", False),
        ("unix:a", "127.0.0.1:50051", False),
        ("unix:a", ["unix:a", "unix:b"], False),
        ("unix:a, unix:b", ["unix:a", "unix:b"], True),
        ("unix:a, unix:b", "unix:a", False),
        ("no address", "unix:a", False),
    ],
)
def test_the_environment_applies_if_the_address_equals_its_own(
    no_channels, monkeypatch, variable, address, applies
):
    monkeypatch.setenv("SPARSEWIRE_SERVER", variable)
    monkeypatch.setenv("SPARSEWIRE_TOKEN", READER)
    monkeypatch.setenv("SPARSEWIRE_TLS", "1")
    endpoint = Endpoint(address, {})
    assert (endpoint.token is not None, endpoint.uses_tls) == (applies, applies)


def test_files_from_windows_work_and_a_rotated_token_is_followed(connect, pem, tmp_path):
    token, ca = tmp_path / "token", tmp_path / "ca.crt"
    token.write_text(f"{READER}\n", "utf-8-sig", newline="\r\n")
    ca.write_text((pem / "ca.crt").read_text(), "utf-8-sig", newline="\r\n")
    with connect(token_file=token, ca=ca) as client:
        token.write_text("")
        client._channel._endpoint.token.expire()
        assert client.info().access.principal == "bob", "a half-written file is passed over"
        token.write_text(WRITER)
        give_up = time.monotonic() + 60
        while client.info().access.principal != "ann":
            assert time.monotonic() < give_up


def test_a_token_may_come_from_a_pipe(connect):
    read, write = os.pipe()
    with os.fdopen(write, "w") as pipe:
        pipe.write(READER)
    with os.fdopen(read), connect(token_file=f"/dev/fd/{read}") as client:
        assert client.info().access.principal == "bob"


def test_temporary_names_go_under_a_prefix_and_need_the_right_to_write(connect):
    a, x = np.ones((2, 10_000)), np.ones(10_000)
    with connect(token=WRITER) as writer, connect(token=READER) as reader:
        assert_same(writer.multiply(a, x), a @ x)
        assert writer.list("team.") == []
        with refused("ROLE_TOO_LOW", "needs temporary names, but 'bob' may only read"):
            reader.multiply(a, x)


def test_a_reader_learns_which_limit_the_server_meant(tmp_path):
    (tmp_path / "tokens").write_text(TOKENS)
    flags = ["--tokens", tmp_path / "tokens", "--workspace-bytes", "1MiB"]
    flags += ["--max-admitted-bytes", "64MiB"]
    huge = sparse.coo_array(([1.0], ([0], [0])), shape=(10_000, 8_000))
    with (
        serving(tmp_path / "store", *flags) as address,
        sparsewire.connect(address, token=READER) as reader,
    ):
        for call, limit in [
            (lambda: reader.elementwise(np.ones(400_000), alpha=2), "workspace"),
            (lambda: reader.convert(huge.astype("f4"), format="2:4"), "max_admitted_bytes"),
            (lambda: reader.compress(huge.astype("f4"), format="2:4"), "max_admitted_bytes"),
        ]:
            with refused("TOO_LARGE", limit) as failure:
                call()
            assert failure.value.request_id and "'bob' may only read" in failure.value.message


def test_every_call_gets_through_a_server_that_takes_one_at_a_time(tmp_path):
    def round_trip(k):
        a = client.put(f"a{k}", k * np.eye(50))
        return a @ np.ones(50), a.get()

    with (
        serving(tmp_path, "--max-calls", "1") as address,
        sparsewire.connect(address) as client,
        ThreadPoolExecutor(8) as pool,
    ):
        for k, (y, a) in enumerate(pool.map(round_trip, range(16))):
            assert_same(y, np.full(50, float(k)))
            assert_same(a, k * np.eye(50))
