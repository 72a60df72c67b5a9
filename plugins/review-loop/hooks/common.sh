# shellcheck shell=bash
# What the hook scripts need. Bash 3.2, and no process is started unless there is work.

states=${XDG_STATE_HOME:-$HOME/.local/state}/review-loop

# Whether there is a state file in this folder, or above it within its worktree.
state_at_or_above() {
  local folder=$1
  while [[ $folder == /* ]]; do
    [[ -e $folder/.claude/review-loop.local.md || -L $folder/.claude/review-loop.local.md ]] && return
    [[ -e $folder/.git ]] && return 1
    folder=${folder%/*}
  done
  [[ -n $1 && -e /.claude/review-loop.local.md ]]
}

loop_is_near() {
  state_at_or_above "$PWD" || state_at_or_above "$CLAUDE_PROJECT_DIR" ||
    [[ -f $states/sessions/$CLAUDE_CODE_SESSION_ID ]]
}

# Whether `review-loop on` holds for this folder. See review_loop/settings/switch.py.
is_on() {
  local folder=$1 git_dir
  while [[ $folder == /* ]]; do
    if [[ -f $folder/.git ]]; then # A linked worktree, or a submodule.
      read -r _ git_dir <"$folder/.git"
      [[ $git_dir == /* ]] || git_dir=$folder/$git_dir
      [[ -e $git_dir/review-loop/on || -e $git_dir/../../review-loop/on ]] && return
    fi
    [[ -e $folder/.git/review-loop/on ]] && return
    [[ -e $states/on$folder/.on ]] && return
    [[ -d $folder/.git ]] && return 1
    folder=${folder%/*}
  done
  return 1
}

# Sets $answer to the helper's last line, since a wrapper around Python may print too.
# Takes the hook, the folder of the scripts, and the host unless that is the default one.
ask_helper() {
  answer=$("${REVIEW_LOOP_PYTHON:-python3}" -I -S -X utf8 "$2/../review_loop/__main__.py" hook "$1" ${3:+"$3"})
  case $? in
    0) answer=${answer##*$'\n'} ;;
    64 | 126 | 127) answer=no-python ;;
    65) answer=windows ;;
    *) answer= ;;
  esac
} 2>/dev/null

# Sets $cause, for an answer that is not the helper's JSON.
explain() {
  if [[ $answer == no-python ]]; then
    cause='Python 3.9 or newer is needed. Install it, or name one in REVIEW_LOOP_PYTHON.'
  elif [[ $answer == windows ]]; then
    cause='it does not run on Windows itself. Use it inside WSL 2.'
  else
    cause='its Python helper failed. Check that python3 runs, then reinstall the plugin.'
  fi
  cause="review-loop: no review happened: $cause"
}
