"""Just enough of Azure's blob storage, on loopback, for Terraform's azurerm backend and for az.

Both make the account's host name themselves, so this is a proxy that answers every tunnel itself.
"""

import base64
import hashlib
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

from az_profile import SUFFIX

ACCOUNT = "states"
KEY = base64.b64encode(b"a made-up key").decode()
MODIFIED = "Mon, 01 Jan 2024 00:00:00 GMT"


class Version:
    def __init__(self, name, content, metadata, version="", snapshot=""):
        self.name, self.content, self.metadata = name, content, metadata
        self.version, self.snapshot = version, snapshot

    def as_xml(self):
        digest = base64.b64encode(hashlib.md5(self.content).digest()).decode()
        ids = {"Snapshot": self.snapshot, "VersionId": self.version}
        return (
            f"<Blob><Name>{escape(self.name)}</Name>"
            + "".join(f"<{tag}>{value}</{tag}>" for tag, value in ids.items() if value)
            + f"<Properties><Last-Modified>{MODIFIED}</Last-Modified><Etag>0x1</Etag>"
            f"<Content-Length>{len(self.content)}</Content-Length><Content-MD5>{digest}</Content-MD5>"
            "<BlobType>BlockBlob</BlobType></Properties></Blob>"
        )


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        if self.path != f"{ACCOUNT}.blob.{SUFFIX}:443":
            return self.answer(403)
        self.send_response(200)
        self.end_headers()
        self.request = self.server.tls.wrap_socket(self.connection, server_side=True)
        self.setup()
        self.close_connection = False
        return None

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        usual = {"Content-Length": len(body), "ETag": '"0x1"', "Last-Modified": MODIFIED}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url, storage = urlsplit(self.path), self.server.storage
        query, name = dict(parse_qsl(url.query)), unquote(url.path)[1:].partition("/")[2]
        if storage.forbidden and "azurecli" in self.headers["User-Agent"].lower():
            self.answer(403, headers={"x-ms-error-code": "AuthorizationPermissionMismatch"})
        elif query.get("comp") == "list":
            self.list_blobs(query)
        elif self.command == "PUT":
            self.put(name, query.get("comp"), body)
        else:
            self.get(name, query)

    do_GET = do_HEAD = do_PUT = serve

    def list_blobs(self, query):
        storage = self.server.storage
        every = [*storage.older, *storage.current.values()]
        found = every if "versions" in query.get("include", "") else storage.current.values()
        blobs = "".join(b.as_xml() for b in found if b.name.startswith(query.get("prefix", "")))
        xml = f'<EnumerationResults ContainerName="c"><Blobs>{blobs}</Blobs><NextMarker/>'
        self.answer(
            200, f"{xml}</EnumerationResults>".encode(), {"Content-Type": "application/xml"}
        )

    def get(self, name, query):
        storage = self.server.storage
        blob = storage.current.get(name)
        for key, field in (("versionid", "version"), ("snapshot", "snapshot")):
            if key in query:
                every = [*storage.older, *storage.current.values()]
                blob = next(each for each in every if getattr(each, field) == query[key])
                storage.downloads += 1
        if blob is None:
            return self.answer(404, headers={"x-ms-error-code": "BlobNotFound"})
        headers = blob.metadata | {"x-ms-blob-type": "BlockBlob", "x-ms-lease-status": "unlocked"}
        if "x-ms-range" not in self.headers:
            return self.answer(200, blob.content, headers)
        size = len(blob.content)
        return self.answer(
            206, blob.content, headers | {"Content-Range": f"bytes 0-{size - 1}/{size}"}
        )

    def put(self, name, part, body):
        storage = self.server.storage
        if part == "lease":
            acquires = self.headers["x-ms-lease-action"] == "acquire"
            lease = self.headers.get("x-ms-proposed-lease-id", "")
            return self.answer(201 if acquires else 200, headers={"x-ms-lease-id": lease})
        old = storage.current.get(name)
        stamp = f"2024-01-01T00:00:00.{len(storage.older) + len(storage.current):07}Z"
        if part == "snapshot":
            storage.older.append(Version(name, old.content, {}, snapshot=stamp))
            return self.answer(201, headers={"x-ms-snapshot": stamp})
        metadata = {k: v for k, v in self.headers.items() if k.lower().startswith("x-ms-meta-")}
        if old and storage.versioning:
            old.version = old.version or stamp.replace("2024", "2023")
            storage.older.append(old)
        content = old.content if part == "metadata" else body
        storage.current[name] = Version(
            name, content, metadata, stamp if storage.versioning else ""
        )
        return self.answer(200 if part else 201)


class BlobStorage:
    def __init__(self, directory):
        self.certificate, key = directory / "blob.pem", directory / "blob.key"
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=blob -addext"
        name = f"subjectAltName=DNS:{ACCOUNT}.blob.{SUFFIX}"
        subprocess.run(
            ["openssl", *request.split(), name, "-keyout", key, "-out", self.certificate],
            capture_output=True,
            check=True,
        )
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.storage, self.server.tls = self, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server.tls.load_cert_chain(self.certificate, key)
        self.current, self.older = {}, []
        self.versioning = False
        self.forbidden = False  # To az alone.
        self.downloads = 0  # Of versions and snapshots.

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def wire(self, place, azure):
        """`place`, with Terraform and az pointed at this and at the mock of Azure's API."""
        place = place.using(**azure.environment())
        both = self.certificate.with_name("both.pem")
        both.write_text(self.certificate.read_text() + azure.certificate.read_text())
        proxy = f"http://127.0.0.1:{self.server.server_port}"
        bundles = dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"), both)
        return place.using(HTTPS_PROXY=proxy, HTTP_PROXY=proxy, **bundles)
