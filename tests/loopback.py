"""A server on 127.0.0.1 that stands in for the Hub and for plain file hosts."""

import hashlib
import io
import json
import re
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from lm_eval_legal.multieurlex import source


@contextmanager
def serving(handler):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, body, status=200, headers=None, cut_at=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body[:cut_at])


class Hub:
    """`fault` may be "error" (status 500), "cut" (half of each file) or "silent" (no answer in time).

    A download of the file `stalls` sends half of it and waits for `released`.
    """

    def __init__(self):
        self.revisions, self.plain, self.downloads, self.fault = {}, {}, [], None
        self.resumed_at, self.unanswered, self.stalls, self.released = [], 0, None, threading.Event()

    def publish(self, repo, files, revision="main"):
        files = {name: body if isinstance(body, bytes) else body.encode() for name, body in files.items()}
        commit = revision if len(revision) == 40 else hashlib.sha1(repr(files).encode()).hexdigest()
        self.revisions[repo, revision] = self.revisions[repo, commit] = commit, files
        return commit

    def handler(self):
        hub = self

        class HubHandler(Handler):
            def do_GET(self):
                path = unquote(urlsplit(self.path).path)
                info = re.fullmatch(r"/api/datasets/([^/]+/[^/]+)(?:/(?:revision|tree)/([^/]+))?(/.+)?", path)
                file = re.fullmatch(r"/datasets/([^/]+/[^/]+)/resolve/([^/]+)/(.+)", path)
                found = (info or file) and hub.revisions.get(((info or file)[1], (info or file)[2] or "main"))
                if hub.fault == "error":
                    self.answer(b"", 500)
                elif hub.fault == "silent":
                    hub.unanswered += 1
                    hub.released.wait(2)
                elif path in hub.plain:
                    self.send_file(path, hub.plain[path], {})
                elif info and found and "/tree/" in path and not info[3]:
                    files = [
                        {"type": "file", "path": name, "size": len(body), "oid": "0"}
                        for name, body in found[1].items()
                    ]
                    self.answer(json.dumps(files).encode())
                elif info and found and not info[3]:
                    siblings = [{"rfilename": name} for name in found[1]]
                    self.answer(json.dumps({"id": info[1], "sha": found[0], "siblings": siblings}).encode())
                elif file and found and file[3] in found[1]:
                    self.send_file(file[3], found[1][file[3]], {"X-Repo-Commit": found[0]})
                else:
                    self.answer(b"", 404, {"X-Error-Code": "EntryNotFound" if found else "RepoNotFound"})

            do_HEAD = do_GET

            def send_file(self, name, body, headers):
                if self.command == "GET":
                    hub.downloads.append(name)
                headers["ETag"] = f'"{hashlib.sha1(body).hexdigest()}"'
                start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
                hub.resumed_at += [start] if start else []
                stalled = name == hub.stalls and self.command == "GET"
                cut_at = (len(body) - start) // 2 if hub.fault == "cut" or stalled else None
                self.answer(body[start:], 206 if start else 200, headers, cut_at)
                if stalled:
                    hub.released.wait(60)

        return HubHandler


def archive_of(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def splits_of(folder, prefix="corpus/"):
    return {prefix + path.name: path.read_bytes() for path in (folder / "multieurlex").glob("*.jsonl")}


def publish_archive(hub, monkeypatch, folder):
    archive = archive_of(splits_of(folder))
    hub.publish(source.BENCHMARK.source, {source.ARCHIVE_FILE: archive}, source.BENCHMARK.revision)
    monkeypatch.setattr(source, "ARCHIVE_SHA256", hashlib.sha256(archive).hexdigest())


def publish_label_file(hub, file, content):
    hub.plain[f"/{file.commit}/data/{file.name}"] = content
