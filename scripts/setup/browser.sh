#!/usr/bin/env bash
# Installs what the tests on web projects need into .tools/browser/. Usage: browser.sh [next]
#   next  also the Next.js app's packages, for the tests marked `heavy`
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/.tools/browser

has() { command -v "$1" >/dev/null; }

# Installs what a package.json lists into a folder of .tools/browser/.
packages() {
  local manifest=$1 folder=$tools/$2
  cmp -s "$manifest" "$folder/installed.json" && return
  mkdir -p "$folder"
  cp "$manifest" "$folder/package.json"
  (cd "$folder" && npm install --no-audit --no-fund --no-package-lock --loglevel=error)
  cp "$manifest" "$folder/installed.json"
}

if ! has chromium && ! has google-chrome; then
  if ! has apt-get; then
    echo "setup: install Chromium or Chrome, then run this again" >&2
    exit 1
  fi
  sudo=
  [[ $(id -u) -eq 0 ]] || sudo=sudo
  $sudo apt-get update -qq
  $sudo apt-get install -y -qq --no-install-recommends chromium fonts-liberation
fi

packages plugins/review-loop/review_loop/data/browser/package.json drivers
packages tests/support/apps/vite/package.json vite
packages tests/support/apps/biome/package.json biome
[[ ${1:-} != next ]] || packages tests/support/apps/next/package.json next
