"""A model server that asks an agent for one shell command.

Usage: mock_model.py COMMAND FOLDER [FILE...]

Claude Code is then asked to read each FILE with its own reader.

It speaks enough of the OpenAI Responses, Anthropic Messages and Gemini APIs for one round. It
listens on the loopback, and writes these files in FOLDER:

    port    where it listens
    keys    the credential of each request, one a line
    result  what the agent says that the command printed, and that the files hold
    bodies  every request, which is all that the model was told
"""
import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

COMMAND, FOLDER, FILES = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
LAST_WORDS = "mock model is done"


def strings(value):
    """Yields every string in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def keep(results):
    if results:
        (FOLDER / "result").write_text("\n".join(strings(results)) + "\n")
    return bool(results)


def this_turn(items):
    """A resumed session begins with its earlier turns, each of which ends with the last words."""
    ends = [n for n, item in enumerate(items, 1)
            if item.get("role") == "assistant" and LAST_WORDS in strings(item)]
    return items[max(ends, default=0):]


def openai(request):
    turn = this_turn(request["input"])
    results = [i["output"] for i in turn if i.get("type") == "function_call_output"]
    call = {"type": "function_call", "call_id": f"call_{len(request['input'])}"}
    running = re.search(r"Process running with session ID (\d+)", str(results[-1:]))
    if running:
        item = {**call, "name": "write_stdin",
                "arguments": json.dumps({"session_id": int(running[1]), "yield_time_ms": 30000})}
    elif keep(results) or "exec_command" not in strings(request.get("tools", [])):
        item = {"type": "message", "role": "assistant",
                "content": [{"type": "output_text", "text": LAST_WORDS}]}
    else:
        item = {**call, "name": "exec_command",
                "arguments": json.dumps({"cmd": COMMAND, "yield_time_ms": 30000})}
    yield {"type": "response.created", "response": {"id": "response_1"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "response_1"}}


def anthropic(request):
    blocks = [block for message in this_turn(request["messages"])
              if isinstance(message["content"], list) for block in message["content"]]
    results = [block["content"] for block in blocks if block["type"] == "tool_result"]
    shell = next((tool["name"] for tool in request.get("tools", []) if tool["name"].lower() == "bash"), None)
    shell = shell or next((tool["name"] for tool in request.get("tools", []) if tool["name"] == "shell"), None)
    calls = [(shell, {"command": COMMAND, "description": "Look around"})]
    calls += [("Read", {"file_path": file}) for file in FILES]
    if not shell or (len(results) >= len(calls) and keep(results)):
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": LAST_WORDS}
    else:
        name, arguments = calls[len(results)]
        block = {"type": "tool_use", "id": f"toolu_{len(request['messages'])}", "name": name, "input": {}}
        stop = "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    yield {"type": "message_start", "message": {
        "id": f"msg_{len(request['messages'])}", "type": "message", "role": "assistant",
        "model": request["model"], "content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def gemini(request):
    parts = [part for content in request["contents"] for part in content["parts"]]
    if keep([part["functionResponse"]["response"] for part in parts if "functionResponse" in part]):
        part = {"text": LAST_WORDS}
    else:
        part = {"functionCall": {"name": "run_shell_command", "args": {"command": COMMAND}}}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


APIS = {"/responses": openai, "/messages": anthropic, ":streamGenerateContent": gemini}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        if not api:
            self.send_error(404)
            return
        with open(FOLDER / "bodies", "ab") as bodies:
            bodies.write(body + b"\n")
        with open(FOLDER / "keys", "a") as keys:
            for header in "Authorization", "X-Api-Key", "X-Goog-Api-Key":
                if header in self.headers:
                    print(self.headers[header].removeprefix("Bearer "), file=keys)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api(json.loads(body)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
(FOLDER / "port").write_text(f"{server.server_port}\n")
server.serve_forever()
