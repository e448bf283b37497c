#!/usr/bin/env bash
# Installs the makers' own CLIs at the versions that the tests run, and prints the folder of their executables.
# With --latest it installs each one's newest release instead. The file "versions" beside that folder lists them.
# A CLI that is already there at its version is left alone.
set -euo pipefail

case ${1:-} in
  '') latest=false ;;
  --latest) latest=true ;;
  *)
    echo "usage: tests/agents/install.sh [--latest]" >&2
    exit 2
    ;;
esac

root=${MAM_TEST_AGENTS_DIR:-$(cd "$(dirname "$0")/../.." && pwd)/.cache/agents}
mkdir -p "$root/bin"
root=$(cd "$root" && pwd)
versions=

if ! command -v npm >/dev/null; then
  echo "npm is needed to install the agent CLIs; install Node.js 20 or newer" >&2
  exit 1
fi

# npm_package NAME PACKAGE VERSION EXECUTABLE installs exactly that version, and links its executable as NAME.
npm_package() {
  local dir="$root/$1-$3"
  if [ ! -e "$dir/installed" ]; then
    echo "Installing $2@$3 into $dir" >&2
    mkdir -p "$dir"
    npm install --prefix "$dir" --no-package-lock --no-audit --no-fund --loglevel=error "$2@$3" >&2
    touch "$dir/installed"
  fi
  link "$dir/node_modules/.bin/$4" "$1"
}

# npm_cli NAME PACKAGE VERSION [EXECUTABLE]
npm_cli() {
  local version=$3
  if $latest; then
    # Asked for a package with no version, npm would take the newest one that supports the machine's Node.js.
    version=$(npm view "$2@latest" version)
  fi
  npm_package "$1" "$2" "$version" "${4:-$1}"
  versions+="$1 $3 $version"$'\n'
}

# python_cli NAME PACKAGE VERSION
python_cli() {
  local version=$3
  if $latest; then
    version=$(python3 -m pip index versions "$2" | sed -n '1s/.*(\(.*\))$/\1/p')
  fi
  local dir="$root/$1-$version"
  if [ ! -e "$dir/installed" ]; then
    echo "Installing $2==$version into $dir" >&2
    if ! python3 -m venv "$dir" >&2; then
      echo "a virtual environment is needed to install $2; install Python 3.11 to 3.13 with its venv module" >&2
      exit 1
    fi
    "$dir/bin/pip" install --quiet --disable-pip-version-check "$2==$version" >&2
    touch "$dir/installed"
  fi
  link "$dir/bin/$1" "$1"
  versions+="$1 $3 $version"$'\n'
}

# link PATH NAME leaves a link that is already right in place, since a test may be running through it.
link() {
  [ "$root/bin/$2" -ef "$1" ] || ln -sf "$1" "$root/bin/$2"
}

npm_cli claude @anthropic-ai/claude-code 2.1.358
npm_cli codex @openai/codex 0.177.3
npm_cli opencode opencode-ai 1.19.5
npm_cli opencode2 @opencode/cli 2.2.5 opencode
# Its install script unpacks the program into grok's home, and writes settings there.
GROK_HOME="$root/grok-home" npm_cli grok @xai-official/grok 1.0.41
python_cli hermes hermes-agent 0.19.0
npm_cli gemini @google/gemini-cli 0.72.0
npm_cli qwen @qwen-code/qwen-code 0.24.4
npm_cli copilot @github/copilot 1.0.102
npm_cli kimi @moonshot-ai/kimi-code 2.1.0
# qwen and kimi need a newer Node.js than many machines have.
npm_package node22 node 22.22.0 node

printf %s "$versions" >"$root/versions"
echo "$root/bin"
