# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for schedmon and schedmon-replay. All that it offers is read from their --help.

_schedmon_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_schedmon_commands() {
	"$1" --help 2>/dev/null | sed -nE '/^Commands:/,/^$/ s/^  ([a-z-]+).*/\1/p'
}

# Prints each option in a command's help, and the name of its argument if it takes one.
_schedmon_options() {
	"$@" --help 2>/dev/null | sed -nE \
		-e 's/^  (-.), (--[a-z0-9-]+)( [^ ]+)?.*/\1\3\n\2\3/p' \
		-e 's/^      (--[a-z0-9-]+)( [^ ]+)?.*/\1\2/p'
}

_schedmon() {
	local cur prev words cword command options option argument i

	_init_completion -s || return
	command=("${words[0]}")
	if [[ ${words[0]} != *-replay ]]; then
		if ((cword == 1)); then
			_schedmon_offer "--help --version $(_schedmon_commands "${words[0]}")"
			return
		elif [[ ${words[1]} == help ]]; then
			_schedmon_offer "$(_schedmon_commands "${words[0]}")"
			return
		fi
		command+=("${words[1]}")
	fi

	for ((i = 1; i < cword; i++)); do
		if [[ ${words[i]} == -- && ${words[1]} == record ]]; then
			_command_offset $((i + 1))
			return
		fi
	done

	options=$(_schedmon_options "${command[@]}")
	while read -r option argument; do
		[[ $option == "$prev" && -n $argument ]] || continue
		case $argument in
		*DIR*) _filedir -d ;;
		*FILE* | OUT*) _filedir ;;
		*\|*) _schedmon_offer "${argument//|/ }" ;;
		esac
		return
	done <<<"$options"

	if [[ $cur == -* ]]; then
		_schedmon_offer "$(grep -oE '^--[^ ]+' <<<"$options")"
	else
		_filedir
	fi
}

complete -F _schedmon schedmon schedmon-replay
