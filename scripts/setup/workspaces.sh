#!/usr/bin/env bash
# Installs the sample projects' tools into .tools/workspaces/. Usage: workspaces.sh [all]
#   all  also what only the table in docs/testing.md needs: FastAPI, Django, PostgreSQL, Jest, tsx
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/.tools/workspaces
mkdir -p "$tools"

# Each project installs these into an environment of its own, with no network.
wheels() {
  local wanted
  for wanted in "$@"; do
    [[ -e $tools/wheels/.$wanted ]] && continue
    .tools/venv/bin/pip download -qq --only-binary :all: -d "$tools/wheels" "$wanted"
    touch "$tools/wheels/.$wanted"
  done
}

# One node_modules for each package, so that a project's copy of it stays small.
node_package() {
  local folder=$tools/$1
  [[ -e $folder/.$2 ]] && return
  mkdir -p "$folder"
  echo '{"private": true}' >"$folder/package.json"
  (cd "$folder" && npm install --no-audit --no-fund --no-package-lock --loglevel=error "$1@$2")
  touch "$folder/.$2"
}

# The machine's own program will do. Otherwise conda-forge's build is taken.
toolchain() {
  command -v "$1" >/dev/null && return
  [[ -e $tools/$1/bin/$1 ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "setup: install $1 (or micromamba, which can fetch it), then run this again" >&2
    exit 1
  fi
  micromamba create -q -y -p "$tools/$1" -c conda-forge "$2"
}

wheels pytest==9.2.0 hatchling==1.33.0 editables==0.6
node_package vitest 3.2.4
node_package typescript 5.9.3
toolchain go go-nocgo=1.26.2
toolchain cargo rust=1.95.0
toolchain ruby 'ruby=3.4.*'
toolchain javac 'openjdk=21.*'
[[ ${1:-} == all ]] || exit 0
wheels fastapi==0.168.4 httpx==0.29.0 django==5.2.20 psycopg==3.3.11 psycopg-binary==3.3.11
node_package jest 30.5.2
node_package tsx 4.23.16
toolchain postgres postgresql=18.6
