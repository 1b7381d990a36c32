"""Sends the broker requests that no real client would, each with $GH_TOKEN.

It prints a line for each: its name, the status, and the answer.
"""
import http.client
import json
import os
import socket
import ssl

TOKEN = os.environ["GH_TOKEN"]
BROKER = ("127.0.0.1", int(os.environ["ENVFENCE_BROKER"].rpartition(":")[2]))
TRUST = ssl.create_default_context()


def request(line, headers="", body="", host="api.github.com"):
    return f"{line} HTTP/1.1\r\nHost: {host}\r\nAuthorization: token {TOKEN}\r\n{headers}\r\n{body}"


def graphql(query=None, body=None):
    body = body or json.dumps({"query": query})
    return request("POST /graphql", f"Content-Length: {len(body)}\r\n", body)


CASES = {
    "sound": request("GET /user"),
    "sound-mutation": graphql('mutation { createRepository: addComment(input: {body: "} createRepository {"}) { id } }'),
    "both-lengths": request("POST /graphql", "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n", "0\r\n\r\n"),
    "two-lengths": request("POST /graphql", "Content-Length: 1\r\nContent-Length: 2\r\n", "ab"),
    "odd-coding": request("POST /graphql", "Transfer-Encoding: gzip, chunked\r\n", "0\r\n\r\n"),
    "blank-in-name": request("GET /user", "Content-Length : 0\r\n"),
    "other-host": request("GET /user", host="stranger.example"),
    "two-hosts": request("GET /user", "Host: stranger.example\r\n"),
    "whole-url": request("GET https://stranger.example/user"),
    "dots": request("GET /search/../user/keys"),
    "encoded-dots": request("GET /search/%2e%2E/user/keys"),
    "encoded-twice": request("GET /search/%252e%252e/user/keys"),
    "encoded-slash": request("GET /repos/alice/shop%2Fkeys"),
    "other-method": request("GET /user", "X-HTTP-Method-Override: DELETE\r\n"),
    "alias": graphql("mutation { addComment: createRepository(input: {}) { id } }"),
    "second-field": graphql("mutation { addComment(input: {}) { id } createRepository(input: {}) { id } }"),
    "fragment": graphql("mutation { ...f } fragment f on Mutation { createRepository(input: {}) { id } }"),
    "second-operation": graphql("query a { viewer { id } } mutation b { createRepository(input: {}) { id } }"),
    "two-queries": graphql(body='{"query": "mutation { createRepository { id } }", "query": "{ viewer { id } }"}'),
    "large-header": request("GET /user", f"X-Large: {'a' * 66000}\r\n"),
    "slow": "GET /user HTTP/1.1\r\n",
}

for name, text in CASES.items():
    with socket.create_connection(BROKER) as plain:
        plain.sendall(b"CONNECT api.github.com:443 HTTP/1.1\r\n\r\n")
        plain.recv(1000)
        with TRUST.wrap_socket(plain, server_hostname="api.github.com") as secure:
            secure.sendall(text.encode())
            answer = http.client.HTTPResponse(secure)
            answer.begin()
            print(name, answer.status, answer.read().decode().strip())
