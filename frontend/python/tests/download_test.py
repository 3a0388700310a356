"""`proa.utils.download`, against a server of its own."""

import hashlib
import http.server
import io
import os
import pathlib
import tarfile
import threading
import zipfile

import pytest

from proa.utils import download

WEIGHTS = b"weights" * 1000
MD5 = hashlib.md5(WEIGHTS).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        body = self.path.encode() if "echo" in self.path else self.server.body
        self.send_response(
            404 if "absent" in self.path else 204 if "empty" in self.path else status
        )
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:100] if "cut" in self.path else body)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "WEIGHTS_HOME", str(tmp_path))
    monkeypatch.setattr(download, "_SECONDS_BETWEEN_TRIES", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as made:
        made.asked, made.url = [], f"http://127.0.0.1:{made.server_port}"
        made.statuses, made.body = [], WEIGHTS
        threading.Thread(target=made.serve_forever, args=[0.01], daemon=True).start()
        yield made
        made.shutdown()


def test_a_file_is_fetched_once_unless_it_is_damaged(server, tmp_path):
    url = f"{server.url}/models/net.pdparams"
    for md5sum in (MD5, MD5, None):
        path = pathlib.Path(download.get_weights_path_from_url(url, md5sum))
        assert (path, path.read_bytes()) == (tmp_path / "net.pdparams", WEIGHTS)
    assert len(server.asked) == 1
    path.write_bytes(b"damaged")
    download.get_weights_path_from_url(url, MD5)
    assert path.read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent", "404"), ("empty", "204"), ("cut", "6900 bytes early"), ("net", f"MD5 is {MD5}")],
)
def test_a_failure_names_its_cause_and_keeps_the_old_file(server, tmp_path, name, cause):
    (tmp_path / name).write_bytes(b"old")
    with pytest.raises(RuntimeError, match=cause):
        download.get_weights_path_from_url(f"{server.url}/{name}", "0" * 32)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_other_addresses_are_refused(server, tmp_path):
    for url in (f"{server.url}/", f"{server.url}/a/..", (tmp_path / "net").as_uri()):
        with pytest.raises(ValueError, match="address of a file"):
            download.get_weights_path_from_url(url)
    assert server.asked == []


def test_each_query_has_a_file_of_its_own(server, tmp_path):
    queries = ["id=1", "id=2", "at=a/net", "at=b/net", "x" * 300 + "1", "x" * 300 + "2"]
    paths = [download.get_weights_path_from_url(f"{server.url}/echo?{q}") for q in queries]
    assert paths[0] == str(tmp_path / "echo?id=1")
    assert [pathlib.Path(path).read_text() for path in paths] == [f"/echo?{q}" for q in queries]


def test_files_of_one_name_at_two_addresses_are_kept_apart(server, tmp_path):
    try:
        os.setxattr(tmp_path, "user.test", b"")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    paths = ["/v1/echo", "/v2/echo"]
    for _ in range(2):
        found = [download.get_weights_path_from_url(server.url + path) for path in paths]
        assert [pathlib.Path(file).read_text() for file in found] == paths
    assert server.asked == paths


def test_an_address_is_quoted_once(server, tmp_path):
    path = download.get_path_from_url(f"{server.url}/a%20b/模 1", tmp_path / "new")
    assert (path, server.asked) == (str(tmp_path / "new/模 1"), ["/a%20b/%E6%A8%A1%201"])


def test_a_busy_server_is_tried_three_times(server):
    server.statuses = [503] * 5
    with pytest.raises(RuntimeError, match="503"):
        download.get_weights_path_from_url(f"{server.url}/net")
    assert download.get_weights_path_from_url(f"{server.url}/net", MD5)
    assert len(server.asked) == 6


def archive(kind, names, link=None):
    """Each file holds its own name."""
    made = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(made, "w") as files:
            for name in names:
                files.writestr(name, name)
        return made.getvalue()
    with tarfile.open(fileobj=made, mode="w:gz") as files:
        for name in names:
            member = tarfile.TarInfo(name)
            if link and name == "link":
                member.type, member.linkname = tarfile.SYMTYPE, link
            else:
                member.size = len(name)
            files.addfile(member, io.BytesIO(name.encode()))
    return made.getvalue()


@pytest.mark.parametrize("kind", ["zip", "tgz"])
@pytest.mark.parametrize(
    ("names", "returned", "folder"),
    [(["w"], "w", ""), (["v2.0/a", "v2.0/b/c"], "v2.0", ""), (["a", "b/c"], "net", "net")],
)
def test_an_archive_is_unpacked(server, tmp_path, kind, names, returned, folder):
    server.body, url = archive(kind, names), f"{server.url}/net.{kind}"
    packed = download.get_path_from_url(url, tmp_path, decompress=False)
    assert [str(path) for path in tmp_path.iterdir()] == [packed]
    for _ in range(2):
        assert download.get_weights_path_from_url(url) == str(tmp_path / returned)
    assert [(tmp_path / folder / name).read_text() for name in names] == names
    assert {path.name for path in tmp_path.iterdir()} == {f"net.{kind}", returned}


@pytest.mark.parametrize(
    "body",
    [
        archive("zip", ["a", "../out"]),
        archive("tgz", ["a", "b/../../out"]),
        archive("tgz", ["link", "link/out"], link=".."),
    ],
)
def test_an_archive_cannot_write_outside_its_folder(server, tmp_path, body):
    server.body = body
    with pytest.raises(RuntimeError, match=r"cannot unpack.*outside"):
        download.get_path_from_url(f"{server.url}/net.bin", tmp_path / "cache")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["cache", "net.bin"]


def test_a_file_of_zeros_is_not_an_empty_archive(server, tmp_path):
    server.body = bytes(10240)
    assert download.get_weights_path_from_url(f"{server.url}/net") == str(tmp_path / "net")


@pytest.mark.parametrize("folder", ["", "net/"])
@pytest.mark.parametrize("name", ["get", "net.zip"])
def test_archives_that_differ_in_the_query_are_unpacked_apart(server, name, folder):
    found = []
    for version in "121":
        server.body = archive("zip", [f"{folder}common", f"{folder}{version}"])
        found.append(download.get_weights_path_from_url(f"{server.url}/{name}?v={version}"))
    assert [sorted(os.listdir(path)) for path in found] == [[each, "common"] for each in "121"]
