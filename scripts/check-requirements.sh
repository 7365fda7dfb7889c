#!/usr/bin/env bash
# Usage: check-requirements.sh ARCH C++-COMPILER [FLAG...]
# Names each library that the compiler lacks, or has in too old a release. It asks the compiler
# since several have no pkg-config file, and a cross build has its own headers.
set -uo pipefail
arch=$1
compiler=("${@:2}")
problems=()

# holds LINE...: whether the preprocessor accepts these lines.
holds() {
	printf '%s\n' "$@" | "${compiler[@]}" -std=gnu++17 -x c++ -E - >/dev/null 2>&1
}

# needs NAME HEADER [OLDEST CONDITION]: CONDITION is an #if that holds from release OLDEST.
needs() {
	if ! holds "#if !__has_include(<$2>)" '#error' '#endif'; then
		problems+=("$1${3:+ $3 or later} is missing (no <$2>)")
	elif (($# > 2)) && ! holds "#include <$2>" "#if !($4)" '#error' '#endif'; then
		problems+=("$1 is too old: it must be $3 or later")
	fi
}

needs_toml() {
	local header=toml++/impl/version.h
	# Release 3.4 renamed the headers.
	holds "#include <${header}pp>" && header+=pp
	needs toml++ "$header" 3.3 'TOML_LIB_MAJOR * 100 + TOML_LIB_MINOR >= 303'
}

needs_libraries() {
	needs GLib glib.h 2.68 'GLIB_CHECK_VERSION(2, 68, 0)'
	needs elfutils elfutils/version.h 0.171 '_ELFUTILS_PREREQ(0, 171)'
	needs cJSON cjson/cJSON.h 1.7.13 'CJSON_VERSION_MINOR * 100 + CJSON_VERSION_PATCH >= 713'
	needs_toml
	# ZYDIS_VERSION holds a cast, which #if cannot read. This macro came with release 4.
	[[ $arch != x86_64 ]] || needs Zydis Zydis/Zydis.h 4.0 'defined ZYDIS_MAX_OPERAND_COUNT_VISIBLE'
	needs libdw elfutils/libdw.h
	needs libiberty libiberty/demangle.h
	needs PCRE2 pcre2.h
	needs zlib zlib.h
	needs liblzma lzma.h
	needs libdeflate libdeflate.h
	needs libzstd zstd.h
	needs Nettle nettle/sha2.h
	needs libpfm4 perfmon/pfmlib.h
	needs libcurl curl/curl.h
}

if holds '#include <string_view>'; then
	needs_libraries
else
	problems+=("${compiler[0]} is missing or too old: it must compile C++17")
fi
((${#problems[@]})) || exit 0

cat >&2 <<END
shumai-exec cannot be built here:
$(printf '  %s\n' "${problems[@]}")
On Debian 12, Ubuntu 24.04 or later, \`scripts/install-packages.sh build\` installs what is needed.
On an older system, use the archive that \`make dist\` builds on a newer one; see docs/install.md.
END
exit 1
