#!/usr/bin/env bash
# Installs the makers' own CLIs at the versions that the tests run, and prints the folder of their executables.
# A CLI that is already there at its version is left alone.
set -euo pipefail

root=${MAM_TEST_AGENTS_DIR:-$(cd "$(dirname "$0")/../.." && pwd)/.cache/agents}
mkdir -p "$root/bin"
root=$(cd "$root" && pwd)

# npm_cli EXECUTABLE PACKAGE VERSION
npm_cli() {
  local dir="$root/$1-$3"
  if [ ! -e "$dir/installed" ]; then
    if ! command -v npm >/dev/null; then
      echo "npm is needed to install $2; install Node.js 20 or newer" >&2
      exit 1
    fi
    echo "Installing $2@$3 into $dir" >&2
    mkdir -p "$dir"
    npm install --prefix "$dir" --no-package-lock --no-audit --no-fund --loglevel=error "$2@$3" >&2
    touch "$dir/installed"
  fi
  link "$dir/node_modules/.bin/$1"
}

# python_cli EXECUTABLE PACKAGE VERSION
python_cli() {
  local dir="$root/$1-$3"
  if [ ! -e "$dir/installed" ]; then
    echo "Installing $2==$3 into $dir" >&2
    if ! python3 -m venv "$dir" >&2; then
      echo "a virtual environment is needed to install $2; install Python 3.11 to 3.13 with its venv module" >&2
      exit 1
    fi
    "$dir/bin/pip" install --quiet --disable-pip-version-check "$2==$3" >&2
    touch "$dir/installed"
  fi
  link "$dir/bin/$1"
}

# link PATH leaves a link that is already right in place, since a test may be running through it.
link() {
  local name="$root/bin/${1##*/}"
  [ "$name" -ef "$1" ] || ln -sf "$1" "$name"
}

npm_cli claude @anthropic-ai/claude-code 2.1.358
npm_cli codex @openai/codex 0.177.3
npm_cli opencode opencode-ai 1.19.5
# Its install script unpacks the program into grok's home, and writes settings there.
GROK_HOME="$root/grok-home" npm_cli grok @xai-official/grok 1.0.41
python_cli hermes hermes-agent 0.19.0

echo "$root/bin"
