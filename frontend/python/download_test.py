"""`proa.utils.download`, against a server of its own."""

import hashlib
import http.server
import pathlib
import threading

import pytest

from proa.utils import download

WEIGHTS = b"weights" * 1000
MD5 = hashlib.md5(WEIGHTS).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(404 if "absent" in self.path else 200)
        self.send_header("Content-Length", str(len(WEIGHTS)))
        self.end_headers()
        self.wfile.write(WEIGHTS[:100] if "cut" in self.path else WEIGHTS)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "WEIGHTS_HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as made:
        made.asked, made.url = [], f"http://127.0.0.1:{made.server_port}"
        threading.Thread(target=made.serve_forever, args=[0.01], daemon=True).start()
        yield made
        made.shutdown()


def test_a_file_is_fetched_once_unless_it_is_damaged(server, tmp_path):
    url = f"{server.url}/models/net.pdparams?download=true"
    for md5sum in (MD5, MD5, None):
        path = pathlib.Path(download.get_weights_path_from_url(url, md5sum))
        assert (path, path.read_bytes()) == (tmp_path / "net.pdparams", WEIGHTS)
    assert len(server.asked) == 1
    path.write_bytes(b"damaged")
    download.get_weights_path_from_url(url, MD5)
    assert path.read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    ("name", "cause"), [("absent", "404"), ("cut", "6900 bytes early"), ("net", f"MD5 is {MD5}")]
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
    with pytest.raises(NotImplementedError, match="archives"):
        download.get_weights_path_from_url(f"{server.url}/net.tar")
    assert server.asked == []
