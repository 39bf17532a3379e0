#!/usr/bin/env bash
# Installs what is missing for `make demo` (the default) or `make test` (with the argument "test").
set -euo pipefail
cd "$(dirname "$0")/.."

has() { command -v "$1" >/dev/null; }
fail() { printf '%s\n' "$@" >&2; exit 1; }
missing=()
# need COMMAND DEBIAN_PACKAGE...
need() { has "$1" || missing+=("${@:2}"); }

has cargo || fail "Rust is missing. Install it from https://rustup.rs and run this again."
need cc build-essential

if has apt-get && apt-cache show chromium-headless-shell >/dev/null 2>&1 || grep -qsx 'ID=debian' /etc/os-release; then
  [ -n "${REENACT_BROWSER:-}" ] || { need chromium chromium; need chromium-headless-shell chromium-headless-shell; }
elif ! { [ -n "${REENACT_BROWSER:-}" ] || has google-chrome || has chromium || has chromium-browser || has microsoft-edge ||
  [ -d "/Applications/Google Chrome.app" ] || [ -d "/Applications/Chromium.app" ] || [ -d "/Applications/Microsoft Edge.app" ]; }; then
  fail "No browser was found. Install Google Chrome, Chromium or Microsoft Edge, or set REENACT_BROWSER to its path."
fi

if [ "${1:-}" = test ]; then
  need ffmpeg ffmpeg
  need node nodejs
  need npm npm
  need openssl openssl
  need pdftotext poppler-utils
  need ps procps
  need sha256sum coreutils
  need ssh-keygen openssh-client
  need unzip unzip
  need zip zip
  [ "$(uname)" != Linux ] || { need Xvfb xvfb; need xdotool xdotool; }
  python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3 python3-venv)
fi

if [ ${#missing[@]} -gt 0 ]; then
  has apt-get || fail "These are missing (by their Debian names): ${missing[*]}" "Install them and run this again."
  as_root=()
  if [ "$(id -u)" != 0 ]; then
    has sudo || fail "As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"
fi

[ "${1:-}" = test ] || exit 0

# once STAMP LIST COMMAND...: runs the command unless it has already run for this content of LIST.
once() { cmp -s "$2" "$1" || { "${@:3}" && cp "$2" "$1"; }; }
[ -x .venv/bin/pip ] || python3 -m venv .venv
once .venv/installed tests/requirements.txt .venv/bin/pip install -q -r tests/requirements.txt
for version in 3.2 5.2; do
  [ -d ".tools/django-$version/django" ] || .venv/bin/pip install -q --target ".tools/django-$version" "django~=$version.0"
done
once node_modules/.installed package-lock.json npm ci --no-audit --no-fund
