"""pcm_server.py BEHAVIOUR PORT_FILE: a stand-in for pcm-sensor-server on a free loopback port.

Socket S reads (S + 1) GB/s and writes half of that. Each request is logged to standard output.
"""
import http.server
import json
import os
import sys
import time

behaviour, port_file = sys.argv[1:]
requests = 0


def reading(seconds):
    def socket(number):
        count = (number + 1) * seconds
        dram = 0 if behaviour == "unsupported" else count
        return {
            "Socket ID": number,
            "Core Aggregate": {"Core Counters": {
                "L3 Cache Hits": int(count * 3e6), "L3 Cache Misses": int(count * 1e6), "Ratio": "NAN"}},
            "Uncore": {"Uncore Counters": {
                "DRAM Reads": int(dram * 1e9), "DRAM Writes": int(dram * 5e8),
                "Persistent Memory Reads": int(number * seconds * 1e7), "Persistent Memory Writes": 0}},
        }

    links = {"CXL Write Cache": 0}
    for link in range(3):
        links[f"Incoming Data Traffic On Link {link}"] = int((link + 1) * seconds * 1e8)
        links[f"Outgoing Data And Non-Data Traffic On Link {link}"] = int(seconds * 4e8)
        links[f"Utilization Incoming Data Traffic On Link {link}"] = 0.25
    sockets = 1 if behaviour == "growing" and requests % 2 else 2
    return json.dumps({
        "Interval us": int(seconds * 1e6),
        "Sockets": [socket(number) for number in range(sockets)],
        "QPI/UPI Links": {f"QPI Counters Socket {number}": links for number in range(sockets)},
    }, indent=1).replace('"NAN"', "-nan")


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        global requests
        requests += 1
        print(self.path, flush=True)
        status, body = 200, reading(1000 / requests if behaviour == "restarting" else time.monotonic())
        if behaviour == "silent":
            time.sleep(60)
        elif self.path != "/" or behaviour == "missing":
            status, body = 404, ""
        elif behaviour == "html" or "application/json" not in self.headers.get("Accept", ""):
            body = "<html></html>"
        elif behaviour == "foreign":
            body = '{"status": "ok"}'
        elif behaviour == "redirecting":
            status = 302
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.close_connection = behaviour == "cut"
        self.wfile.write(body[:100 if behaviour == "cut" else None].encode())

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
server.socket.bind(server.server_address)
if behaviour != "refusing":
    server.server_activate()
with open(port_file + ".new", "w") as file:
    file.write(str(server.socket.getsockname()[1]))
os.rename(port_file + ".new", port_file)
if behaviour == "refusing":
    time.sleep(600)
else:
    server.serve_forever()
