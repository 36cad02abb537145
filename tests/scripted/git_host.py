"""A git host on loopback: one repository over HTTP, whose main branch only the bot may push to."""

import base64
import email
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import Place

PROJECT = "team/infra"
BOT_TOKEN = "the-bots-token"
JOB_TOKEN = "any-jobs-token"
FORKS_TOKEN = "a-forks-token"
ID_TOKEN = "the-jobs-identity"
PROTECTION = """#!/bin/sh
grep -q ' refs/heads/main$' || exit 0
[ "$REMOTE_USER" = bot ] && exit 0
echo "main is protected" >&2
exit 1
"""


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, headers=(), body=b""):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        host = self.server.host
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if (download := host.downloads.get(path.rpartition("/")[2])) is not None:
            return self.answer(200, body=download.read_bytes())
        scheme, _, login = self.headers.get("Authorization", "").partition(" ")
        if path == "/oidc":
            token = json.dumps({"value": ID_TOKEN, "oidcToken": ID_TOKEN}).encode()
            return self.answer(200, body=token) if login == JOB_TOKEN else self.answer(401)
        if scheme == "Basic":
            login = base64.b64decode(login).decode()
        if login.endswith(FORKS_TOKEN) and PROJECT in path:
            return self.answer(403)
        if not login and ("git-receive-pack" in self.path or host.is_private):
            return self.answer(401, [("WWW-Authenticate", 'Basic realm="git"')])
        is_bot = login.partition(":")[2] == BOT_TOKEN and not host.token_has_expired
        backend = host.place.using(
            GIT_PROJECT_ROOT=host.place.path,
            GIT_HTTP_EXPORT_ALL=1,
            REQUEST_METHOD=self.command,
            PATH_INFO=path,
            QUERY_STRING=query,
            CONTENT_TYPE=self.headers.get("Content-Type", ""),
            HTTP_CONTENT_ENCODING=self.headers.get("Content-Encoding", ""),
            REMOTE_USER="bot" if is_bot else "someone",
        )
        head, _, content = backend.run("git", "http-backend", stdin=body).raw.partition(b"\r\n\r\n")
        headers = email.message_from_bytes(head)
        self.answer(int(headers.get("Status", "200")[:3]), headers.items(), content)

    do_POST = do_GET


class GitHost:
    """It also gives jobs their OIDC tokens, and serves `downloads` under any path that ends in their names."""

    def __init__(self, world, first_clone, downloads):
        self.place, self.token_has_expired, self.is_private = world.at("host"), False, False
        self.merge_message = "Merge {branch}"
        self.downloads = {path.name: path for path in downloads}
        self.bare = Place(self.place / f"{PROJECT}.git", world.env)
        world.git("clone", "-q", "--bare", first_clone.path, self.bare.path)
        self.bare.write("hooks/pre-receive", PROTECTION).chmod(0o755)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.host = self
        self.address = f"http://127.0.0.1:{self.server.server_port}"
        first_clone.git("remote", "add", "origin", self.url("a-developers-token"))

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def url(self, token=None, project=PROJECT):
        login = f"user:{token}@" if token else ""
        return f"{self.address.replace('://', '://' + login)}/{project}.git"

    def trial_merge(self, branch, squash=False):
        """Merges as a forge does, in a bare repository, where merge=union does not apply."""
        tree = self.bare.git("merge-tree", "--write-tree", "main", branch)
        parents = ["-p", "main"] + ([] if squash else ["-p", branch])
        commit = self.bare.git(
            "commit-tree", tree, *parents, "-m", self.merge_message.format(branch=branch)
        )
        self.bare.git("update-ref", "refs/pull/merge", commit)
        return commit

    def merge(self, branch, squash=False):
        self.bare.git("update-ref", "refs/heads/main", self.trial_merge(branch, squash))
        self.bare.git("branch", "-D", branch)
