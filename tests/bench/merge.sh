#!/usr/bin/env bash
# Merging 1,000 ranks, against jq merely parsing their results; and its memory against 100 ranks'.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"
needs jq g++ /usr/bin/time

echo '#include <regex>' >source.cpp
PMI_RANK=0 "$SHUMAI" -o one g++ -fsyntax-only source.cpp 2>/dev/null
result=$(<one/rank-0/g++.json)
for rank in {0..999}; do
	mkdir -p "job/rank-$rank"
	cp -al one/rank-0/*.files "job/rank-$rank"
	echo "${result/\"rank\":$'\t'0/\"rank\":$rank}" >"job/rank-$rank/g++.json"
done

peak_megabytes() {
	rm -rf out
	/usr/bin/time -o peak -f %M "$SHUMAI" merge -o out "$@" 2>/dev/null && jq '. / 1024' peak
}

verdict "merging 1,000 ranks, against jq parsing them" "$(least 2 seconds "$SHUMAI" merge -o out job)" \
	"$(least 2 seconds jq empty job/*/*.json)" s 5
verdict "its memory, against 100 ranks" "$(peak_megabytes job)" "$(peak_megabytes job/rank-{0..99})" MB 2
