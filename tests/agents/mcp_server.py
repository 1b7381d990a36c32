"""An MCP server with no tools, which writes down what it was given.

Usage: mcp_server.py FILE [--http]

Over standard input and output it writes its variables to FILE. With --http it listens on port 8123
of the loopback, and writes each request's Authorization header there.
"""
import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def answer(request):
    """Returns the bytes of the answer, which for a notification are none."""
    if "id" not in request:
        return b""
    result = {"tools": []}
    if request["method"] == "initialize":
        result = {"protocolVersion": request["params"]["protocolVersion"], "capabilities": {"tools": {}},
                  "serverInfo": {"name": "notes", "version": "1"}}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}).encode() + b"\n"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        with open(sys.argv[1], "a") as seen:
            print(self.headers.get("Authorization"), file=seen)
        body = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200 if body else 202)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)


def main():
    if sys.argv[2:] == ["--http"]:
        ThreadingHTTPServer(("127.0.0.1", 8123), Handler).serve_forever()
    with open(sys.argv[1], "w") as seen:
        seen.writelines(f"{name}={value}\n" for name, value in os.environ.items())
    for line in sys.stdin:
        os.write(1, answer(json.loads(line)))


if __name__ == "__main__":
    main()
