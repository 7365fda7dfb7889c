#!/usr/bin/env bash
# What comes before the first run: reading a large config, and identifying a large binary.
# shellcheck source=helpers.bash
source "$(dirname "$0")/helpers.bash"

planning() {
	seq -f '[[bench]]
threads = [1, 2, 4]
name = %g' "$1" >c.toml
	least 5 seconds "$SHUMAI" -c c.toml --dry-run true '{threads}'
}
verdict "planning 10,000 configurations, against 1,000" "$(planning 10000)" "$(planning 1000)" s 20

cp /bin/true large
head -c 100M /dev/urandom >>large
verdict "a whole run of a 100 MB binary, against sha256sum alone" \
	"$(least 5 seconds "$SHUMAI" -o out ./large)" "$(least 5 seconds sha256sum large)" s 1.5
