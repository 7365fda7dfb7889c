# shellcheck shell=bash
# What the scripts of `make dist` know about glibc's symbol versions.
export LC_ALL=C
OLDEST_GLIBC_MINOR=28

# too_new FILE: prints what the file asks of the C library or the loader that 2.28 does not have.
too_new() {
	readelf --wide --dyn-syms --dynamic "$1" | awk -v oldest=$OLDEST_GLIBC_MINOR '
		/\(RELR\)/ { print "DT_RELR" }
		match($0, /[^ ]+@GLIBC_2\.[0-9]+/) {
			symbol = substr($0, RSTART, RLENGTH)
			split(symbol, part, /@GLIBC_2\./)
			if (part[2] + 0 > oldest) print symbol
		}'
}

# older_versions LIBRARY...: prints "NAME NAME@VERSION" for each symbol of glibc whose default
# version is too new, with the latest of its versions that is not.
older_versions() {
	nm --dynamic --defined-only --with-symbol-versions "$@" | awk -v oldest=$OLDEST_GLIBC_MINOR '
		split($3, part, /@+GLIBC_2\./) == 2 {
			name = part[1]
			split(part[2], number, ".")
			age = number[1] + number[2] / 100
			if (number[1] + 0 > oldest)
				replaced[name]
			else if (age > latest[name]) {
				latest[name] = age
				version[name] = part[2]
			}
		}
		END {
			for (name in replaced)
				if (name in version) print name, name "@GLIBC_2." version[name]
		}'
}
