"""Runs a real host against a scripted model on loopback. As a program, it can be put in a network namespace whole.

It reads {"host", "command", "env", "steps"} and prints the host's output and the requests that the model got.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


def codex_events(step, number):
    item = {"type": "message", "role": "assistant", "id": f"m{number}"}
    item["content"] = [{"type": "output_text", "text": "Done."}]
    if step and "shell" in step:
        arguments = json.dumps({"cmd": step["shell"], "workdir": step.get("workdir"), "yield_time_ms": 30_000})
        item = {"type": "function_call", "call_id": f"c{number}", "name": "exec_command", "arguments": arguments}
    elif step and "search" in step:
        arguments = {"query": step["search"]}
        item = {"type": "tool_search_call", "call_id": f"c{number}", "execution": "client", "arguments": arguments}
    elif step and "script" in step:
        item = {"type": "custom_tool_call", "call_id": f"c{number}", "name": "exec", "input": step["script"]}
    elif step:
        patch = f"*** Begin Patch\n*** Add File: {step['write']}\n+hi\n*** End Patch\n"
        item = {"type": "custom_tool_call", "call_id": f"c{number}", "name": "apply_patch", "input": patch}
    return [
        {"type": "response.created", "response": {"id": f"r{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"r{number}"}},
    ]


def gemini_events(step, _number):
    part = {"text": "Done."}
    if step and "shell" in step:
        part = {"functionCall": {"name": "run_shell_command", "args": {"command": step["shell"]}}}
    elif step and "tool" in step:
        part = {"functionCall": {"name": step["tool"], "args": step["input"]}}
    elif step:
        part = {"functionCall": {"name": "write_file", "args": {"file_path": step["write"], "content": "hi\n"}}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def opencode_events(step, number, shell="bash", write="write", path="filePath", content="content"):
    delta = {"role": "assistant", "content": "Done."}
    if step:
        name, given = step.get("tool"), step.get("input")
        if "shell" in step:
            name, given = shell, {"command": step["shell"], "description": "Run"}
        elif "write" in step:
            name, given = write, {path: step["write"], content: "hi\n"}
        function = {"name": name, "arguments": json.dumps(given)}
        call = {"index": 0, "id": f"c{number}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if step else "stop"}
    return [{"choices": [{"index": 0, "delta": delta}]}, {"choices": [ending]}]


def opencode2_events(step, number):
    return opencode_events(step, number, shell="shell", path="path")


def copilot_events(step, number):
    step = step | {"write": os.path.abspath(step["write"])} if step and "write" in step else step
    return opencode_events(step, number, write="create", path="path", content="file_text")


def claude_events(step, number):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if step:
        name, given = step.get("tool"), step.get("input")
        if "shell" in step:
            name, given = "Bash", {"command": step["shell"]}
        elif "write" in step:
            name, given = "Write", {"file_path": os.path.abspath(step["write"]), "content": "hi\n"}
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{number}", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if step else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def format_event(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def main():
    job = json.load(sys.stdin)
    events = globals()[f"{job['host']}_events"]
    steps, requests = iter(job["steps"]), []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            request = self.rfile.read(int(self.headers["Content-Length"])).decode()
            # One without tools is on the side, such as for the session's title.
            is_main = bool(json.loads(request).get("tools")) or job["host"] == "codex"
            requests.extend([request] if is_main else [])
            step = next(steps, None) if is_main else None
            body = "".join(map(format_event, events(step, len(requests))))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(body.encode())

    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    finished = subprocess.run(
        [word.replace("@MODEL@", url) for word in job["command"]],
        env={name: value.replace("@MODEL@", url) for name, value in job["env"].items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=150,
    )
    json.dump(
        {"status": finished.returncode, "output": finished.stdout + finished.stderr, "requests": requests}, sys.stdout
    )


if __name__ == "__main__":
    main()
