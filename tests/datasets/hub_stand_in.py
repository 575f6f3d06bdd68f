"""As much of the Hub's HTTP interface as uploading through Git LFS and downloading need, on loopback."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_" + "t" * 34


def git_hash(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def is_large(name):
    return name.endswith((".parquet", ".safetensors", ".jpg"))


def object_id(name, data):
    return hashlib.sha256(data).hexdigest() if is_large(name) else git_hash(data)


@dataclass
class Repository:
    private: bool
    files: dict = field(default_factory=dict)

    @property
    def sha(self):
        return git_hash(repr(sorted(self.files.items())).encode())


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}  # by "datasets/OWNER/NAME" or "models/OWNER/NAME"
        self.large_files, self.uploads, self.requests = {}, [], []
        self.commits_allowed = 10**6


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def handle_any(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hub.requests.append(path)
        if path.startswith("/storage/"):
            hub.large_files[path.removeprefix("/storage/")] = body
            hub.uploads.append(path)
            return self.reply({})
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.reply({"error": "Invalid credentials"}, 401)
        if path == "/api/validate-yaml":
            return self.reply({})
        if path == "/api/repos/create":
            request = json.loads(body)
            key = f"{request.get('type', 'model')}s/{request['organization']}/{request['name']}"
            status = 409 if key in hub.repositories else 200
            hub.repositories.setdefault(key, Repository(request.get("visibility") == "private"))
            return self.reply({"url": f"{hub.url}/{key.removeprefix('models/')}"}, status)
        if path.endswith(".git/info/lfs/objects/batch"):
            objects = json.loads(body)["objects"]
            for entry in objects:
                if entry["oid"] not in hub.large_files:
                    entry["actions"] = {"upload": {"href": f"{hub.url}/storage/{entry['oid']}"}}
            return self.reply({"transfer": "basic", "objects": objects})
        parts = re.fullmatch(
            r"(?:/api)?/(?:(datasets|models)/)?([^/]+/[^/]+)(?:/(\w+)(?:/[^/]+/?(.*))?)?", path
        )
        repository = parts and hub.repositories.get(f"{parts[1] or 'models'}/{parts[2]}")
        if not repository:
            return self.reply({"error": "Repository not found"}, 404, {"X-Error-Code": "RepoNotFound"})
        return getattr(self, parts[3] or "revision")(repository, body, parts[4] or parts[2])

    do_GET = do_HEAD = do_POST = do_PUT = handle_any

    def revision(self, repository, body, name):
        self.reply({"id": name, "sha": repository.sha, "private": repository.private})

    def settings(self, repository, body, name):
        repository.private = json.loads(body)["visibility"] == "private"
        self.reply({})

    def tree(self, repository, body, name):
        files = repository.files.items()
        self.reply(
            [{"type": "file", "path": path, "size": len(data), "oid": git_hash(data)} for path, data in files]
        )

    def resolve(self, repository, body, name):
        data = repository.files[name]
        self.reply(data, headers={"ETag": f'"{git_hash(data)}"', "X-Repo-Commit": repository.sha})

    def preupload(self, repository, body, name):
        files = [
            {
                "path": path,
                "uploadMode": "lfs" if is_large(path) else "regular",
                "shouldIgnore": False,
                "oid": object_id(path, repository.files[path]) if path in repository.files else None,
            }
            for path in (entry["path"] for entry in json.loads(body)["files"])
        ]
        self.reply({"files": files})

    def commit(self, repository, body, name):
        if not self.server.commits_allowed:
            return self.reply({"error": "Storage limit reached"}, 403)
        self.server.commits_allowed -= 1
        for line in map(json.loads, body.splitlines()):
            if line["key"] == "file":
                repository.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "lfsFile":
                repository.files[line["value"]["path"]] = self.server.large_files[line["value"]["oid"]]
        return self.reply(
            {"commitUrl": f"{self.server.url}/{name}/commit/{repository.sha}", "commitOid": repository.sha}
        )

    def reply(self, content, status=200, headers=()):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {
            "Content-Length": len(data),
            "Content-Type": "application/json",
            **dict(headers),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)
