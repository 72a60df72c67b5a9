#!/bin/bash -p
# Every hook but Stop: hook.sh command|late|prompt|tool|plan|session.
# Prints one JSON object and exits 0.

case $0 in */*) here=${0%/*} ;; *) here=. ;; esac
# shellcheck source=plugins/review-loop/hooks/common.sh
. "$here/common.sh"

# This runs for every prompt, so it leaves at once unless there is work. A command of ours that
# was pasted with a long task is not expanded, and shows only here, at the prompt's start.
start=
if [[ $1 == prompt ]] && ! is_on "$PWD" && ! is_on "$CLAUDE_PROJECT_DIR"; then
  # Bash 3.2 has only -n, which reads a byte at a time.
  ((BASH_VERSINFO[0] > 4)) && some=-N || some=-n
  IFS= read -r -d '' -t 2 "$some" 2000 start
  case $start in
    *'"prompt":'*/review-loop* | *'"prompt":'*/cancel-review*) ;;
    *) printf '{}\n' && exit 0 ;;
  esac
fi

# A push, and the commands that only the person may give, are guarded between loops too. A release
# of Claude Code that knows no `if` sends every command here.
if [[ $1 == tool ]] && ! loop_is_near; then
  start=$(cat)
  [[ ${start#*'"tool_input"'} =~ push|gh\ |review-loop ]] || start=
fi

answer='{}'
if [[ -n $REVIEW_LOOP_CHILD_OF ]]; then
  :
elif [[ -n $start ]]; then
  ask_helper "$1" "$here" < <(printf '%s' "$start" && exec cat 2>/dev/null)
elif [[ $1 == command || $1 == late || $1 == prompt ]] || loop_is_near; then
  ask_helper "$1" "$here"
fi

if [[ $answer != '{'*'}' ]]; then
  explain
  case $1 in
    command) answer="{\"decision\":\"block\",\"reason\":\"$cause\"}" ;;
    late | prompt | plan) answer="{\"systemMessage\":\"$cause\"}" ;;
    *) answer='{}' ;;
  esac
fi
printf '%s\n' "$answer"
exit 0
