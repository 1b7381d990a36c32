"""Notes the credential of each request that Amp makes of its service, and answers 404.

Usage: mock_amp.py FOLDER

Amp's service runs the conversation itself, so no mock model can drive Amp. This listens on the
loopback, and writes the files `port` and `keys` in FOLDER, as mock_model.py does.
"""
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FOLDER = Path(sys.argv[1])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if "Authorization" in self.headers:
            with open(FOLDER / "keys", "a") as keys:
                print(self.headers["Authorization"].removeprefix("Bearer "), file=keys)
        self.send_error(404)


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
(FOLDER / "port").write_text(f"{server.server_port}\n")
server.serve_forever()
