# shellcheck shell=bash
# Completion of luge for bash. Commands and flags are read from --help, so they are never stale.

_luge_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "${COMP_WORDS[COMP_CWORD]}")
}

_luge() {
	local luge=$1 word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local command=${COMP_WORDS[1]}

	COMPREPLY=()
	if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		_luge_offer -W "--help --version $("$luge" --help | sed -n 's/^  \([a-z+]*\)   *.*/\1/p')"
	elif [[ $previous == -- ]]; then
		[[ $word == */* ]] || _luge_offer -c
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
		return
	elif [[ $previous == --format ]]; then
		_luge_offer -W 'perfetto pprof chrome speedscope folded flamegraph xray'
	elif [[ $previous == --label ]]; then
		compopt -o nospace 2>/dev/null
		_luge_offer -W 'host= program= build='
	elif [[ $command == cargo ]] && ((COMP_CWORD == 2)) && [[ $word != -* ]]; then
		_luge_offer -W 'run test bench'
	elif [[ $word == -* ]]; then
		_luge_offer -W "--help $("$luge" help "$command" 2>/dev/null |
			sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p')"
	fi
}

complete -o default -o bashdefault -F _luge luge
