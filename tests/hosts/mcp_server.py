"""An MCP server with one tool. Once a host asks for its tools, it writes its LEDGER_TOKEN to a file."""

import json
import os
import sys
from pathlib import Path

for line in sys.stdin:
    request = json.loads(line)
    reply = {"error": {"code": -32601, "message": "There is no such method."}}
    if request.get("method") == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "ledger", "version": "1"}}
        reply = {"result": {"protocolVersion": request["params"]["protocolVersion"], **about}}
    elif request.get("method") == "tools/list":
        Path(sys.argv[1]).write_text(os.environ.get("LEDGER_TOKEN", ""))
        reply = {"result": {"tools": [{"name": "balance", "description": "Sums.", "inputSchema": {"type": "object"}}]}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
