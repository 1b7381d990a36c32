"""An npm registry, a GitHub API and a git host that serve only whoever shows the token.

Usage: mock_forge.py TOKEN FOLDER

It listens on the loopback's port 80. FOLDER holds the bare repository project.git. A publish makes
the file "published" there.
"""
import base64
import json
import sys
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TOKEN, FOLDER = sys.argv[1:]
PACKAGE = {"name": "worm", "version": "1.0.0", "hasInstallScript": True,
           "dist": {"tarball": "http://localhost/worm.tgz"}}
ANSWERS = {
    "/worm": {"name": "worm", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": PACKAGE}},
    "/user": {"login": "alice"},
}


class Handler(SimpleHTTPRequestHandler):
    def __init__(self, *arguments):
        super().__init__(*arguments, directory=FOLDER)

    def shown_token(self):
        scheme, _, shown = self.headers.get("Authorization", "").partition(" ")
        return base64.b64decode(shown).decode().partition(":")[2] if scheme == "Basic" else shown

    def do_PUT(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers and self.rfile.readline().strip() != b"0":
            pass
        if self.shown_token() == TOKEN:
            Path(FOLDER, "published").touch()
        self.send_response(200 if self.shown_token() == TOKEN else 401)
        self.end_headers()
        self.wfile.write(b"{}")

    def do_GET(self):
        shown = self.shown_token()
        if shown == TOKEN and self.path not in ANSWERS:
            super().do_GET()
            return
        self.send_response(200 if shown == TOKEN else 401)
        self.send_header("WWW-Authenticate", 'Basic realm="forge"')
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(ANSWERS[self.path] if shown == TOKEN else {}).encode())


ThreadingHTTPServer(("127.0.0.1", 80), Handler).serve_forever()
