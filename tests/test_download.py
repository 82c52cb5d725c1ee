"""Checkpoint downloads, against the Hub and against a local server with the Hub's protocol."""

import json
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from huggingface_hub import constants, hf_api
from safetensors.numpy import load_file, save_file

from diglot.errors import ModelError
from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.download import PINNED_REVISIONS, download_checkpoint

COMMIT_HASH = "1" * 40
METADATA = {"config.json": '{"model_type": "whisper", "vocab_size": 51865}', "tokenizer.json": "{}"}
SHARDS = {f"model-0000{number}-of-00002.safetensors": f"shard {number}" for number in (1, 2)}
REPOSITORIES = {
    "test/sharded": METADATA | SHARDS | {"model.fp32-00001-of-00001.safetensors": "unused"},
    "test/incomplete": METADATA | {"model-00001-of-00002.safetensors": "shard 1"},
    "test/pickled": METADATA | {"pytorch_model.bin": "pickle"},
    "test/tokenless": {"config.json": METADATA["config.json"]} | SHARDS,
    "test/english": METADATA
    | SHARDS
    | {"config.json": METADATA["config.json"].replace("5}", "4}")},
    "test/bert": METADATA | SHARDS | {"config.json": '{"model_type": "bert"}'},
    "test/gated": METADATA | SHARDS,
}


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        owner, name, *rest = self.path.partition("?")[0].removeprefix("/api/models")[1:].split("/")
        files = REPOSITORIES.get(f"{owner}/{name}")
        if files is None:
            self.send_content("", 401, {"X-Error-Code": "RepoNotFound"})
        elif rest[:1] == ["tree"]:
            entries = [
                {"type": "file", "path": path, "size": len(text), "oid": COMMIT_HASH}
                for path, text in files.items()
            ]
            self.send_content(json.dumps(entries))
        elif rest[:1] != ["resolve"]:
            siblings = [{"rfilename": path} for path in files]
            self.send_content(json.dumps({"id": name, "sha": COMMIT_HASH, "siblings": siblings}))
        elif name == "gated":
            self.send_content("", 401, {"X-Error-Code": "GatedRepo"})
        else:
            headers = {"X-Repo-Commit": COMMIT_HASH, "ETag": rest[-1].encode().hex()}
            self.send_content(files[rest[-1]], 200, headers)

    do_HEAD = do_GET  # noqa: N815

    def send_content(self, text, status=200, headers=()):
        self.send_response(status)
        for name, value in (dict(headers) | {"Content-Length": len(text)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else text.encode())


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.requested_paths, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("test/incomplete", "it has no model-00002-of-00002.safetensors"),
        ("test/pickled", "only .bin weights"),
        ("test/tokenless", "it has no tokenizer.json"),
        ("test/english", "English-only"),
        ("test/bert", "its model_type is 'bert'"),
        ("test/gated", "is gated"),
        ("test/mistyped", "unknown model 'test/mistyped'"),
    ],
)
def test_an_unusable_repository_is_refused_before_its_weights_are_requested(hub, name, cause):
    with pytest.raises(ModelError, match=cause):
        download_checkpoint(name)
    assert not any("safetensors" in path for path in hub.requested_paths)


def test_shards_are_downloaded_resumed_and_then_found_offline(hub):
    directory = download_checkpoint("test/sharded")
    (directory / "model-00002-of-00002.safetensors").unlink()
    download_checkpoint("test/sharded")
    assert {path.name: path.read_text() for path in directory.iterdir()} == METADATA | SHARDS
    hub.requested_paths.clear()
    assert download_checkpoint("test/sharded") == directory
    assert hub.requested_paths == []


@pytest.mark.parametrize(("name", "revision"), PINNED_REVISIONS.items())
def test_pinned_revisions_are_requested(hub, name, revision):
    with pytest.raises(ModelError):
        download_checkpoint(name)
    assert revision in hub.requested_paths[0]


def test_a_huge_timeout_does_not_overflow(hub, run, paths, tmp_path):
    timeouts = dict.fromkeys(["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"], "1500000000")
    environment = os.environ | timeouts | {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path)}
    result = run("transcribe", paths["mixed"], "-m", "test/english", env=environment)
    assert "English-only" in result.stderr and result.returncode == 1


def test_a_failed_download_is_one_line(run, paths, tmp_path):
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        environment = os.environ | dict.fromkeys(["DIGLOT_CACHE", "HF_HUB_CACHE"], str(tmp_path))
        environment["HF_ENDPOINT"] = f"http://127.0.0.1:{closed_socket.getsockname()[1]}"
        result = run("transcribe", paths["mixed"], env=environment)
    (line,) = result.stderr.splitlines()
    assert "cannot download openai/whisper" in line and result.returncode == 1


def test_a_sharded_directory_builds_the_same_encoder(speech, tmp_path, monkeypatch):
    source, directory = download_checkpoint("openai/whisper-tiny"), tmp_path / "sharded"
    directory.mkdir()
    for name in METADATA:
        (directory / name).write_bytes((source / name).read_bytes())
    weights = list(load_file(source / "model.safetensors").items())
    for index, name in enumerate(SHARDS):
        save_file(dict(weights[index::2]), directory / name)
    expected = Checkpoint("tiny").encoder(speech["english"]).states
    monkeypatch.setenv("DIGLOT_CACHE", str(tmp_path / "cache"))
    checkpoint = Checkpoint(directory)
    np.testing.assert_array_equal(checkpoint.encoder(speech["english"]).states, expected)


@pytest.mark.parametrize(("decoder_layers", "expected"), [(4, True), (32, False)])
def test_turbo_is_recognized_by_its_configuration(tmp_path, decoder_layers, expected):
    config = {"num_mel_bins": 128, "d_model": 1280, "encoder_layers": 32}
    config |= {"decoder_attention_heads": 20, "max_target_positions": 448}
    (tmp_path / "config.json").write_text(json.dumps(config | {"decoder_layers": decoder_layers}))
    checkpoint = Checkpoint(tmp_path)
    checkpoint.directory = tmp_path  # skips building the graphs
    assert checkpoint.is_turbo == expected
