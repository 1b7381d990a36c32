"""A client of the daemon's socket that gets the protocol wrong on purpose, for requests.bats.

The protocol is in userspace/control/request.h, and the image's header in policy/image/format.h.
Each command prints one line for each request: what was wrong, and what the daemon did.
"""
import json
import os
import re
import signal
import socket
import struct
import sys
import zlib

SOCKET = "/run/envfence/control.sock"
HEADER = struct.Struct("=IIII")
IMAGE_HEADER = struct.Struct("<8sIIIIII")
STATUS = b'{"verb":"status"}'
RUN = b'{"verb":"run"}'


class Connection:
    def __init__(self, connected=None):
        self.socket = connected or socket.socket(socket.AF_UNIX)
        if not connected:
            self.socket.connect(SOCKET)
        self.socket.settimeout(60)
        self.lines = self.socket.makefile("rb")
        self.greeting = json.loads(self.lines.readline())

    def request(self, fields, image=b"", **lies):
        header = {
            "protocol": self.greeting["protocol"],
            "json_size": len(fields),
            "image_size": len(image),
            "nonce": self.greeting["nonce"],
            **lies,
        }
        return HEADER.pack(*header.values()) + fields + image

    def outcome(self):
        line = self.lines.readline()
        return "silence" if not line else "error" if "error" in json.loads(line) else "served"


def ask(label, fields, image=b"", keep=None, **lies):
    connection = Connection()
    connection.socket.sendall(connection.request(fields, image, **lies)[:keep])
    if keep is not None:
        connection.socket.shutdown(socket.SHUT_WR)
    print(label, connection.outcome())


def bad_requests():
    ask("cut-header", STATUS, keep=7)
    ask("cut-body", STATUS, keep=-3)
    ask("other-protocol", STATUS, protocol=0x20544547)
    ask("huge-json", STATUS, json_size=0xFFFFFFFF)
    ask("huge-image", RUN, image_size=0xFFFFFFF0)
    ask("empty", b"")
    ask("not-json", b"\xff\x00{{")
    ask("deep-json", b"[" * 16000)
    ask("unknown-verb", b'{"verb":"dance"}')
    ask("two-verbs", b'{"verb":"status","verb":"unload"}')
    ask("wrong-type", b'{"verb":"events","fence":"x"}')
    ask("no-image", RUN)
    ask("sound", STATUS)


def with_checksums(image):
    magic, version, _, rules_size, layout, tables_size, _ = IMAGE_HEADER.unpack_from(image)
    body = image[IMAGE_HEADER.size:]
    checked = struct.pack("<IIII", rules_size, layout, tables_size, zlib.crc32(body[rules_size:]))
    checksum = zlib.crc32(checked + body[:rules_size])
    return struct.pack("<8sII", magic, version, checksum) + checked + body


def bad_images(path):
    image = open(path, "rb").read()
    assert with_checksums(image) == image, "the image's header has changed"
    tables = IMAGE_HEADER.size + IMAGE_HEADER.unpack_from(image)[3]
    ask("not-an-image", RUN, b"allow *\n")
    ask("cut", RUN, image[:-1])
    ask("too-long", RUN, image + b"\0")
    ask("flipped-bit", RUN, image[:-1] + bytes([image[-1] ^ 1]))
    for label, start in ("rules", IMAGE_HEADER.size), ("tables", tables), ("tail", len(image) - 64):
        forged = image[:start] + b"\xff" * 64 + image[start + 64:]
        ask("forged-" + label, RUN, with_checksums(forged))
    ask("sound", RUN, image)


def hog():
    """Holds every connection that it can get, each with half a request, until they time out."""
    held = []
    while len(held) < 500 and "error" not in (connection := Connection()).greeting:
        connection.socket.sendall(b"ENF")
        held.append(connection)
    print("holding", len(held), flush=True)
    print("outcomes", *{connection.outcome() for connection in held}, flush=True)


def hand_over(path):
    """A child connects and ends; its process id goes to another; then the parent asks for a fence."""
    shared = socket.socket(socket.AF_UNIX)
    child = os.fork()
    if child == 0:
        shared.connect(SOCKET)
        shared.recv(1, socket.MSG_PEEK)
        os._exit(0)
    os.waitpid(child, 0)
    print(child, flush=True)
    sys.stdin.readline()
    connection = Connection(shared)
    connection.socket.sendall(connection.request(RUN, open(path, "rb").read()))
    print(connection.outcome(), flush=True)


def fill(path, variety):
    """Forks children that each ask for a fence and stay in it, until one is refused."""
    image = open(path, "rb").read()
    answers, answer = os.pipe()
    for number in range(400):
        if variety == "different":
            image = with_checksums(re.sub(rb"...\.policy", b"%03d.policy" % number, image))
        if os.fork() == 0:
            connection = Connection()
            connection.socket.sendall(connection.request(RUN, image))
            os.write(answer, connection.lines.readline() or b"{}")
            os.closerange(0, 100)
            signal.pause()
        if error := json.loads(os.read(answers, 4096)).get("error"):
            print(number, error)
            return


def plant(rules_path, tables_path):
    """Stays in a fence whose image has one image's rules, and another's tables."""
    rules, tables = (open(path, "rb").read() for path in (rules_path, tables_path))
    header = list(IMAGE_HEADER.unpack_from(rules))
    header[5] = IMAGE_HEADER.unpack_from(tables)[5]
    body = rules[IMAGE_HEADER.size:][: header[3]] + tables[-header[5]:]
    connection = Connection()
    forged = with_checksums(IMAGE_HEADER.pack(*header) + body)
    connection.socket.sendall(connection.request(RUN, forged))
    print(connection.outcome(), flush=True)
    signal.pause()


globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])
