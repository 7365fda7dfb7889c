# shellcheck shell=bash
# _shumai_exec_describe SUBCOMMAND sets `subcommands`, `operands` and `flags`. The last two say what
# is expected: FILE, DIR, COMMAND, TEXT, a list of words, or for a flag without a value nothing.

_shumai_exec_offer() {
	local kind=(-W "$1")
	case $1 in
	TEXT) return ;;
	FILE) kind=(-f) ;;
	DIR) kind=(-d) ;;
	COMMAND) kind=(-c) ;;
	esac
	[[ ${kind[0]} == -W ]] || compopt -o filenames 2>/dev/null
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "${kind[@]}" -- "$2")
}

_shumai_exec() {
	local subcommands operands expected='' at=1 word current=${COMP_WORDS[COMP_CWORD]}
	local -A flags
	COMPREPLY=()
	_shumai_exec_describe measure
	if ((COMP_CWORD > 1)) && [[ " $subcommands " == *" ${COMP_WORDS[1]} "* ]]; then
		_shumai_exec_describe "${COMP_WORDS[1]}"
		at=2
	fi

	for (( ; at < COMP_CWORD; at++)); do
		word=${COMP_WORDS[at]}
		if [[ $word == = ]]; then
			continue # bash makes three words of --name=value
		elif [[ $expected ]]; then
			expected=''
		elif [[ $word == -* ]]; then
			expected=${flags[$word]:-}
		elif [[ $operands == COMMAND ]]; then
			_shumai_exec_offer FILE "$current" # the rest belongs to the target
			return
		fi
	done

	if [[ $expected ]]; then
		_shumai_exec_offer "$expected" "${current#=}"
	elif [[ $current == -* ]]; then
		_shumai_exec_offer "${!flags[*]}" "$current"
	else
		((COMP_CWORD > 1)) || _shumai_exec_offer "$subcommands" "$current"
		[[ $current || $COMP_CWORD -gt 1 ]] && _shumai_exec_offer "$operands" "$current"
	fi
}

complete -F _shumai_exec shumai-exec
