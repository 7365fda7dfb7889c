#!/usr/bin/env bash
# Prints the path of a Python that can name its functions, or fails. The first candidate is the one
# that scripts/install-packages.sh installs.
for candidate in "$(dirname "$0")/../build/python/bin/python3" $(type -ap python3.1{4,3,2} python3); do
	"$candidate" -c 'import sys, sysconfig
assert sys.version_info >= (3, 12, 3) and sysconfig.get_config_var("PY_HAVE_PERF_TRAMPOLINE")
print(sys.executable)' 2>/dev/null && exit
done
exit 1
