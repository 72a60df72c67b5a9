#!/bin/bash -p
# Every hook of Codex's: codex-hook.sh stop|prompt|tool|session.
# Prints one JSON object and exits 0. Python starts only where there is work.

# All of it, even when idle: Codex reports a hook as failed if it cannot write the input.
input=$(cat)

case $0 in */*) here=${0%/*} ;; *) here=. ;; esac
# shellcheck source=plugins/review-loop/hooks/common.sh
. "$here/common.sh" 2>/dev/null || {
  printf '{"systemMessage":"review-loop: no review happened: a file is missing. Reinstall the plugin."}\n'
  exit 0
}

names_a_command() {
  # shellcheck disable=SC2016 # The dollar sign is what the person types.
  [[ $1 == prompt && $input == *'$review-loop'* ]]
}

# The author can remove the state file. It cannot reach the session's pointer.
has_loop() {
  local pattern='"session_id": ?"([A-Za-z0-9_-]+)"'
  state_at_or_above "$PWD" || [[ $input =~ $pattern && -f $states/sessions/${BASH_REMATCH[1]} ]]
}

has_work() {
  [[ -n $REVIEW_LOOP_CHILD_OF ]] && return 1
  case $1 in
    prompt) names_a_command "$1" || is_on "$PWD" ;;
    tool) [[ ${input#*'"tool_input"'} =~ push|gh\ |review-loop ]] ;;
    stop) has_loop || is_on "$PWD" ;;
    *) has_loop ;;
  esac
}

answer='{}'
if has_work "$1"; then
  ask_helper "$1" "$here" codex < <(printf '%s' "$input" 2>/dev/null)
fi

if [[ $answer != '{'*'}' ]]; then
  explain
  if names_a_command "$1"; then
    answer="{\"decision\":\"block\",\"reason\":\"$cause\"}"
  elif [[ $1 == stop || $1 == prompt ]]; then
    answer="{\"systemMessage\":\"$cause\"}"
  else
    answer='{}'
  fi
fi
printf '%s\n' "$answer"
exit 0
