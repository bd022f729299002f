#!/bin/sh
# usage: embed.sh NAME FILE...
# Prints C that defines NAME as the text of the files, one after another.
set -eu
name=$1
shift
bytes=$(od -An -v -to1 "$@")
printf 'extern const char %s[];\nconst char %s[] = {\n' "$name" "$name"
printf '%s\n' "$bytes" | sed "s/[0-7][0-7]*/'\\\\&',/g"
printf '0 };\n'
