#!/usr/bin/env bash
# The rate of each example's client in a timed run under --load, against that of the client alone.
# One server serves both, in pairs of short runs whose order alternates. SERVERS names the servers,
# and SECONDS_EACH is the time for each.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
needs taskset setpriv

POSTGRES=/usr/lib/postgresql/15/bin
# Where the scheduler puts the two would change the rate more than anything that is measured here.
mapfile -t CPUS < <(lscpu --parse=cpu --online | grep -v '^#')
SERVER_CPU=${CPUS[0]} CLIENT_CPU=${CPUS[-1]}
# PostgreSQL refuses to run as root.
AS_USER=()
((EUID)) || AS_USER=(setpriv --reuid 65534 --regid 65534 --clear-groups)
chmod 777 .

alone() {
	taskset -c "$CLIENT_CPU" "${client[@]}" 2>&1 | tr '\r' '\n' | grep -oP "$score" | tail -n 1
}

ours() {
	rm -rf out
	"$SHUMAI" -o out -p "$server" -r 2 --profile-runs 0 --client-cpus "$CLIENT_CPU" \
		--score "${score/\\K/(})" --load "${client[*]}" 2>/dev/null
	jq '.bench_results[0].bench_results[]' out/*.json
}

# Prints two rates of ours and two of the client alone on each line.
pairs() {
	local round first second end=$((SECONDS + ${SECONDS_EACH:-60}))
	for ((round = 0; SECONDS < end; round++)); do
		((round % 2)) || first=$(ours)
		second=$(alone && alone)
		((round % 2)) && first=$(ours)
		xargs <<<"$first $second"
	done
}

# The two rates, the number of pairs and the ratio's 95% interval in per cent, by Tukey and
# McLaughlin's trimmed t: a few runs lose much of their CPU to the hypervisor.
middle_half() {
	awk 'NF == 4 { print log($3 * $4 / ($1 * $2)) / 2, log($1 * $2) / 2 }' | sort -g | awk '
		{ ratio[NR] = $1; ours[NR] = $2 }
		END {
			cut = int(NR / 4); kept = NR - 2 * cut
			for (i = 1; i <= NR; i++) {
				at = i <= cut ? cut + 1 : i > NR - cut ? NR - cut : i
				sum += ratio[at]; squares += ratio[at] ^ 2
				if (at == i) { mean += ratio[i] / kept; rate += ours[i] / kept }
			}
			if (kept > 1) printf "%g %g %d %.1f", exp(rate), exp(rate + mean), NR,
				200 * sqrt((squares - sum ^ 2 / NR) / kept / (kept - 1))
		}'
}

# judge NAME SERVER-COMMAND...: with `client` and `score` set. The score follows \K in its pattern.
judge() {
	local figures ours alone count interval try
	"${AS_USER[@]}" taskset -c "$SERVER_CPU" "${@:2}" >server.log 2>&1 &
	server=$!
	for ((try = 0; try < 100; try++)); do
		"${ready[@]}" >/dev/null 2>&1 && break
		sleep 0.1
	done
	figures=$(pairs | middle_half)
	kill "$server"
	wait "$server"
	read -r ours alone count interval <<<"$figures"
	verdict "$1, the client alone against under --load ($count pairs, ±$interval%)" \
		"$alone" "$ours" /s 1.02
}

bench_redis() {
	needs redis-server redis-benchmark
	client=(redis-benchmark -s redis.sock -t set -n 5000 -c 4 -q) ready=("${client[@]}")
	score='SET: \K[\d.]+(?= requests)'
	judge Redis redis-server --port 0 --unixsocket redis.sock --save ''
}

bench_postgres() {
	needs $POSTGRES/postgres
	export PGHOST=$PWD/data PGPORT=5432 PGDATABASE=postgres PGUSER=bench
	"${AS_USER[@]}" $POSTGRES/initdb --no-sync -A trust -U bench data >/dev/null
	client=("$POSTGRES/pgbench" --client 4 --transactions 60)
	ready=("$POSTGRES/pgbench" --initialize --scale 1)
	score='^tps = \K[\d.]+'
	# The disk's latency varies far more than 2%.
	judge PostgreSQL $POSTGRES/postgres -D data -k . -c listen_addresses= -c fsync=off
}

bench_memcached() {
	needs memcached memcaslap
	printf 'key\n64 64 1\nvalue\n256 256 1\ncmd\n0 0.1\n1 0.9\n' >mix.cnf
	client=(memcaslap -s 127.0.0.1:21212 -F mix.cnf --concurrency 4 --time 1s)
	ready=(bash -c ': </dev/tcp/127.0.0.1/21212')
	score='TPS: \K\d+'
	judge memcached memcached --listen 127.0.0.1 --port 21212
}

bench_nginx() {
	needs /usr/sbin/nginx wrk
	cat >nginx.conf <<-END
		daemon off; pid pid; error_log stderr; events {}
		http {
			access_log off; client_body_temp_path .; proxy_temp_path .;
			fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			server { listen 127.0.0.1:28081; return 200 hello; }
		}
	END
	# wrk's shortest run is a second, but it also reports when it is interrupted.
	client=(timeout --preserve-status -s INT 0.05 wrk -t 1 -c 4 http://127.0.0.1:28081/)
	ready=("${client[@]}")
	score='^Requests/sec: +\K[\d.]+'
	judge nginx /usr/sbin/nginx -p . -c nginx.conf -e stderr
}

for name in ${SERVERS:-redis postgres memcached nginx}; do
	("bench_$name")
done
