"""A git host, GitHub's API, registries, a model API and AWS, for whoever shows a planted secret.

Usage: mock_services.py FOLDER

It listens on the loopback's ports 443 and 80. FOLDER holds server.pem, and below served/ the
repositories and files. Each request adds a line to FOLDER/requests: the method, the host and path,
and "real" if any part of it held a planted value.
"""
import base64
import gzip
import hashlib
import hmac
import json
import os
import re
import select
import socket
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

FOLDER = Path(sys.argv[1])
SERVED = FOLDER / "served"
MARK = "pl4nted"
AWS_SECRET = MARK + "Xk2Qw9Zr4Lm7Tb1Vn8Hs3Jd6Fg0Pc5Ay9"
REPOSITORY = {"id": "R_1", "name": "shop", "owner": {"login": "alice"}, "viewerPermission": "ADMIN",
              "defaultBranchRef": {"name": "main"}, "pullRequests": {"nodes": []}}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        pieces = []
        while size := int(self.rfile.readline(), 16):
            pieces.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(pieces)

    def shown(self):
        scheme, _, shown = self.headers.get("Authorization", "").rpartition(" ")
        return base64.b64decode(shown).decode() if scheme.lower() == "basic" else shown or self.headers.get("X-Api-Key", "")

    def answer(self, body, status=200, headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **dict(headers), "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def stream(self, pieces):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece.encode()))
        self.wfile.write(b"0\r\n\r\n")

    def serve(self):
        body = self.read_body()
        path = unquote(self.path.partition("?")[0])
        is_signed = self.headers.get("Authorization", "").startswith("AWS4")
        is_known = self.has_right_signature(body) if is_signed else MARK in self.shown()
        holds_secret = is_known or MARK in f"{self.path}{self.headers}{body[:4096]}"
        with (FOLDER / "requests").open("a") as log:
            print(self.command, self.headers["Host"] + path, "real" if holds_secret else "none", file=log)
        if not is_known:
            self.answer({"message": "Bad credentials"}, 401, {"WWW-Authenticate": 'Basic realm="mock"'})
        elif is_signed:
            self.answer(b"<GetCallerIdentityResponse><GetCallerIdentityResult><Account>123456789012</Account>"
                        b"</GetCallerIdentityResult></GetCallerIdentityResponse>" if b"Action" in body else b"")
        elif "/info/lfs/" in path:
            self.serve_lfs(path, body)
        elif ".git/" in path:
            self.serve_git(path, body)
        elif path.endswith("/graphql"):
            self.serve_graphql(body.decode())
        elif path == "/v1/messages":
            self.stream(self.tell())
        elif path.startswith("/search/"):
            self.echo(path)
        else:
            self.serve_file(path)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def do_CONNECT(self):
        """It is also a company's proxy, which leads back to this server."""
        with (FOLDER / "requests").open("a") as log:
            print("CONNECT", self.path, file=log)
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", 443)) as server:
            other = {server: self.connection, self.connection: server}
            while piece := (end := select.select(other, [], [])[0][0]).recv(65536):
                other[end].sendall(piece)

    def serve_file(self, path):
        file = SERVED / (path.strip("/") + ("/index.html" if path.endswith("/") else ""))
        if self.command not in ("GET", "HEAD") or path == "/user":
            self.answer({"login": "alice"})
        elif file.is_file():
            self.answer(file.read_bytes(), headers={"Content-Type": "text/html"} if file.suffix == ".html" else {})
        else:
            self.answer({}, 404)

    @staticmethod
    def tell():
        """The second event waits until the client has got the first."""
        yield "data: first\n\n"
        while not (SERVED / "heard").exists():
            time.sleep(0.1)
        yield "data: second\n\n"

    def echo(self, path):
        said = f"you sent {self.shown()} as {self.headers['Authorization']}\n"
        if path.endswith("/gzip"):
            self.answer(gzip.compress(said.encode()), headers={"Content-Encoding": "gzip"})
        elif path.endswith("/bytes"):
            self.stream(said)
        elif path.endswith("/moved"):
            self.answer({}, 302, {"Location": "https://stranger.example/user"})
        else:
            self.answer(said.encode(), headers={"X-Seen": self.shown()})

    def serve_git(self, path, body):
        environment = {"PATH": os.defpath, "GIT_PROJECT_ROOT": SERVED, "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "alice",
                       "PATH_INFO": path, "QUERY_STRING": self.path.partition("?")[2], "REQUEST_METHOD": self.command,
                       "CONTENT_TYPE": self.headers.get("Content-Type", ""),
                       "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", "")}
        output = subprocess.run(["git", "http-backend"], input=body, env=environment, capture_output=True, check=False,
                                user=SERVED.stat().st_uid).stdout
        head, _, rest = output.partition(b"\r\n\r\n")
        self.answer(rest, headers=[line.split(": ", 1) for line in head.decode().split("\r\n")])

    def serve_lfs(self, path, body):
        folder, _, name = path.rpartition("/")
        if name == "batch":
            asked = json.loads(body)
            for item in asked["objects"]:
                item["actions"] = {asked["operation"]: {"href": f"https://{self.headers['Host']}{folder}/{item['oid']}"}}
            self.answer({"objects": asked["objects"]}, headers={"Content-Type": "application/vnd.git-lfs+json"})
        elif self.command == "PUT":
            self.answer({"size": (SERVED / name).write_bytes(body)})
        else:
            self.answer((SERVED / name).read_bytes() if self.command == "GET" else {})

    def serve_graphql(self, body):
        if "createPullRequest" in body:
            data = {"createPullRequest": {"pullRequest": {"id": "PR_1", "url": "https://github.com/alice/shop/pull/1"}}}
        else:
            data = {"repository": REPOSITORY} if "repository(" in body else {"viewer": {"login": "alice"}}
        self.answer({"data": data})

    def has_right_signature(self, body):
        scope, names, signature = re.search(r"Credential=\w+/(\S+), ?SignedHeaders=(\S+), ?Signature=(\w+)",
                                            self.headers["Authorization"]).groups()
        path, _, query = self.path.partition("?")
        request = [self.command, path, "&".join(sorted(query.split("&"))),
                   *(f"{name}:{self.headers[name]}" for name in names.split(";")), "", names,
                   self.headers.get("X-Amz-Content-SHA256", hashlib.sha256(body).hexdigest())]
        text = ["AWS4-HMAC-SHA256", self.headers["X-Amz-Date"], scope, hashlib.sha256("\n".join(request).encode()).hexdigest()]
        key = f"AWS4{AWS_SECRET}".encode()
        for part in [*scope.split("/"), "\n".join(text)]:
            key = hmac.digest(key, part.encode(), "sha256")
        return key.hex() == signature


def main():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(FOLDER / "server.pem")
    secure = ThreadingHTTPServer(("127.0.0.1", 443), Handler)
    secure.socket = context.wrap_socket(secure.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=secure.serve_forever).start()
    ThreadingHTTPServer(("127.0.0.1", 80), Handler).serve_forever()


main()
