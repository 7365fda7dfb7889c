#!/usr/bin/env bash
# From the target's exit to the last file, memory, and start-up, against perf.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
needs perf "${PYTHON:-python3}" /usr/bin/time
build busy.cpp busy -g

# Prints the seconds after the target's exit, and leaves the peak kilobytes in ./peak.
finish() {
	rm -rf out
	# shellcheck disable=SC2016 # for the inner shell
	/usr/bin/time -o peak -f %M "$SHUMAI" -o out bash -c './busy "$0"; echo $EPOCHREALTIME >ended' "$1" >/dev/null 2>&1
	local now=$EPOCHREALTIME
	jq -n "$now - $(<ended)"
}

records=1500000
perf record -q -N --no-bpf-event -F 997 --call-graph dwarf,32768 -o perf.data ./busy $records >/dev/null
theirs=$(least 3 seconds /usr/bin/time -o their-peak -f %M perf script -i perf.data)
verdict "exit to last file, against perf script" "$(least 3 finish $records)" "$theirs" s 0.1
verdict "memory, against perf script" "$(<peak)" "$(<their-peak)" kB 0.5
short=$(<peak)
finish $((10 * records)) >/dev/null
verdict "memory of a run ten times as long" "$(<peak)" "$short" kB 1.5

# PYTHON names one with debug information; by default, the first on PATH.
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
cat >work.py <<-'END'
	import collections, decimal, json, re
	table = {str(i): [i, str(i) * 3, {"third": i / 3}] for i in range(1000)}
	for _ in range(200):
	    text = json.dumps(table)
	    json.loads(text)
	    sorted(collections.Counter(re.findall(r"\w+", text)).items())
	    sum(decimal.Decimal(i) / 7 for i in range(1000))
END
perf record -q -N --no-bpf-event -F 997 --call-graph dwarf,32768 -o perf.data "$python" work.py
seconds /usr/bin/time -o their-peak -f %M perf script -i perf.data >/dev/null
seconds /usr/bin/time -o peak -f %M "$SHUMAI" -o out "$python" work.py >/dev/null
if grep -q 'ceval\.c' out/*.files/cpu.stacks; then
	verdict "memory for a Python with debug information, against perf script" "$(<peak)" "$(<their-peak)" kB 0.5
else
	echo "skip  memory for a Python with debug information: $python has none; set PYTHON"
fi

verdict "start-up, against perf record" "$(least 10 seconds "$SHUMAI" -o out true)" \
	"$(least 10 seconds perf record -N --no-bpf-event -o perf.data true)" s 0.5
