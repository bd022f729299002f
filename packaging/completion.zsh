#compdef luge
# Completion of luge for zsh. Commands and flags are read from --help, so they are never stale.

local luge=$words[1] command=$words[2] line
local -a offers match mbegin mend
local -i dashes=$words[(i)--]

if (( CURRENT == 2 )) || [[ $command == help ]]; then
	for line in ${(f)"$($luge --help)"}; do
		[[ $line =~ '^  ([a-z+]+)  +(.*)' ]] && offers+=("$match[1]:$match[2]")
	done
	_describe command offers
elif (( dashes < CURRENT )); then
	shift $dashes words
	(( CURRENT -= dashes ))
	_normal
elif [[ $words[CURRENT-1] == --format ]]; then
	compadd perfetto pprof chrome speedscope folded flamegraph xray
elif [[ $words[CURRENT-1] == --label ]]; then
	compadd -S = host program build
elif [[ $words[CURRENT-1] == (-p|--pid|snap) && $PREFIX != -* ]]; then
	_pids
elif [[ $command == cargo && $PREFIX != -* ]] && (( CURRENT == 3 )); then
	compadd run test bench
elif [[ $PREFIX == -* ]]; then
	for line in ${(f)"$($luge help $command 2>/dev/null)"}; do
		[[ $line =~ '^  (-., |    )(--[a-z-]+)( [^ ]+)? +(.*)' ]] && offers+=("$match[2]:$match[4]")
	done
	_describe option offers
else
	_files
fi
