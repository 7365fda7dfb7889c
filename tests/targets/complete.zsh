# Usage: zsh -f complete.zsh LINE
# Types the line and a tab into an interactive zsh that has ./functions, and prints the matches.
zmodload zsh/zpty
cat >setup.zsh <<'END'
fpath=($PWD/functions $fpath)
autoload -U compinit && compinit -u -D
compadd() {
	local -a found
	if [[ ${@[1,(i)(-|--)]} != *-(O|A|D)\ * ]]; then
		builtin compadd -O found "$@"
		print -rl -- $found >>matches
	fi
	builtin compadd "$@"
}
complete-and-leave() {
	zle complete-word
	BUFFER=exit
	zle accept-line
}
zle -N complete-and-leave
bindkey '^I' complete-and-leave
PROMPT='ready> '
END
: >matches
TERM=vt100 zpty shell zsh -f -i
zpty -w shell 'source ./setup.zsh'
zpty -r shell reply '*ready> *'
zpty -w -n shell "$1"$'\t'
zpty -r shell >/dev/null
grep . matches | sort -u
