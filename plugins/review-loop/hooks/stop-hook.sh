#!/bin/bash -p
# The Stop hook. Prints exactly one JSON object and exits 0, whatever happens.
# -p keeps Bash from reading BASH_ENV, which could print.

case $0 in */*) here=${0%/*} ;; *) here=. ;; esac
# shellcheck source=plugins/review-loop/hooks/common.sh
. "$here/common.sh" 2>/dev/null || {
  printf '{"decision":"approve","systemMessage":"review-loop: no review happened: a file is missing. Reinstall the plugin."}\n'
  exit 0
}
if [[ -n $REVIEW_LOOP_CHILD_OF ]] || ! { loop_is_near || is_on "$PWD"; }; then
  printf '{"decision":"approve"}\n'
  exit 0
fi

# The exact shapes that the helper prints.
has_known_shape() {
  local LC_ALL=C text='"([] !#-[^-~]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"'
  local shape="^[{]\"decision\":(\"approve\"|\"block\",\"reason\":$text)(,\"systemMessage\":$text)?[}]\$"
  [[ $answer =~ $shape ]]
}

# jq takes longer to start than Python, so it is asked only about any other shape. It may hang.
jq_accepts() {
  local said
  read -r -t 2 said < <(
    exec 2>/dev/null
    printf '%s' "$answer" | jq -r -s 'select(length == 1) | .[0]
      | select(.decision == "approve" or (.decision == "block" and (.reason | length > 0)))
      | "accepted"'
  )
  [[ $said == accepted ]]
}

ask_helper stop "$here"
if has_known_shape || jq_accepts; then
  printf '%s\n' "$answer"
else
  explain
  printf '{"decision":"approve","systemMessage":"%s"}\n' "$cause"
fi
exit 0
