#!/usr/bin/env bash
# Starts a Redis server on loopback and a client that loads it, and attaches to the server.
# Usage: examples/redis.sh FREE_PORT [SHUMAI_EXEC_OPTION...]
set -eu
port=${1:?give a free port}
shift

log=$(mktemp)
redis-server --bind 127.0.0.1 --port "$port" --save '' >"$log" &
server=$!
trap 'kill "$server" ${client:+"$client"} 2>/dev/null; rm -f "$log"' EXIT

# Only our own server's word counts: another one on that port must not get the load.
until grep -q 'Ready to accept' "$log"; do
	kill -0 "$server" 2>/dev/null || { cat "$log" >&2 && exit 1; }
	sleep 0.1
done

redis-benchmark -h 127.0.0.1 -p "$port" -t get -n 1000000000 -q >/dev/null &
client=$!
"${SHUMAI:-shumai-exec}" -c "$(dirname "$0")/redis.toml" --pid "$server" "$@"
