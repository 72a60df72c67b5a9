#!/usr/bin/env bash
# Installs what development needs into .tools/. Usage: setup.sh hosts|dev
#   hosts  the pinned claude and codex, which are enough for the demo and the benchmark
#   dev    also the linters, the test tools and a real Python 3.9
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/.tools
mkdir -p "$tools/bin"

has() { command -v "$1" >/dev/null; }
fail() { echo "setup: $*" >&2; exit 1; }

# Each argument is PROGRAM or PROGRAM:PACKAGE.
system_packages() {
  local wanted missing=() sudo=
  for wanted in "$@"; do has "${wanted%%:*}" || missing+=("${wanted##*:}"); done
  [[ ${#missing[@]} -eq 0 ]] && return
  [[ $(id -u) -eq 0 ]] || sudo=sudo
  if has apt-get; then
    $sudo apt-get update -qq && $sudo apt-get install -y -qq "${missing[@]}"
  elif has brew; then
    brew install "${missing[@]}"
  elif has dnf; then
    $sudo dnf install -y "${missing[@]}"
  else
    fail "install these, then run this again: ${missing[*]}"
  fi
}

# Links a program into .tools/bin: the first candidate that runs, or else conda-forge's build.
provide() {
  local name=$1 package=$2 candidate
  shift 2
  for candidate in "$tools/bin/$name" "$@"; do
    if "$candidate" --version >/dev/null 2>&1; then
      [[ $candidate == "$tools/bin/$name" ]] || ln -sf "$candidate" "$tools/bin/$name"
      return
    fi
  done
  if has micromamba; then
    micromamba create -q -y -p "$tools/conda-$name" -c conda-forge "$package"
    ln -sf "$tools/conda-$name/bin/$name" "$tools/bin/$name"
  elif [[ $name == python3.9 ]]; then
    UV_PYTHON_INSTALL_DIR=$tools/python UV_PYTHON_BIN_DIR=$tools/bin "$tools/venv/bin/uv" python install 3.9
  elif has brew; then
    brew install "$name" && ln -sf "$(command -v "$name")" "$tools/bin/$name"
  elif has go; then
    GOBIN=$tools/bin go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
  else
    fail "install $name (or micromamba, brew or go, which can fetch it), then run this again"
  fi
}

system_packages git jq python3 node:nodejs npm
if ! cmp -s scripts/package.json "$tools/npm/installed.json"; then
  mkdir -p "$tools/npm"
  cp scripts/package.json "$tools/npm/"
  (cd "$tools/npm" && npm install --no-audit --no-fund --no-package-lock --loglevel=error)
  # Some releases of npm skip install scripts. This one only links the program into place.
  for package in @anthropic-ai/claude-code claude-code-old; do
    (cd "$tools/npm/node_modules/$package" && node install.cjs)
  done
  cp scripts/package.json "$tools/npm/installed.json"
fi
[[ ${1:-dev} == hosts ]] && exit 0

system_packages shellcheck tmux gh curl make
# Claude Code's Bash sandbox needs these on Linux.
[[ $(uname) != Linux ]] || system_packages bwrap:bubblewrap socat
if ! cmp -s scripts/requirements.txt "$tools/venv/installed.txt"; then
  # A distribution's Python is optimised, and runs the tests a third faster than a local build.
  python=/usr/bin/python3
  $python -c 'import ensurepip, tomllib' 2>/dev/null || python=python3
  $python -c 'import ensurepip' 2>/dev/null || system_packages python3-venv
  $python -m venv "$tools/venv"
  "$tools/venv/bin/pip" install -qq -r scripts/requirements.txt
  cp scripts/requirements.txt "$tools/venv/installed.txt"
fi
provide python3.9 python=3.9 "$(python3.9 -c 'import sys; print(sys.executable)' 2>/dev/null || true)" \
  "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.9*/bin/python3.9
provide actionlint actionlint=1.7.12 "$(command -v actionlint || true)"
