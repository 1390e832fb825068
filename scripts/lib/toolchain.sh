# shellcheck shell=bash
# Set-up shared by the scripts. Each `need_*` uses what is on PATH, else installs it under $CACHE, else says what to get.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
CACHE=${REBOUND_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rebound}
mkdir -p "$CACHE"
# Trunk reads this variable as a flag, and refuses the usual value 1.
if [[ -n ${NO_COLOR:-} ]]; then export NO_COLOR=true; fi

say() { printf '\n==> %s\n' "$*" >&2; }
fail() { printf 'error: %s\n' "$*" >&2; exit "${FAIL_STATUS:-1}"; }
have() { command -v "$1" >/dev/null; }

# Prints the comment at the top of the calling script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "scripts/$(basename "$0")"; }

# from_conda NAME ARGUMENT...: puts a conda-forge environment on PATH, creating it first if need be.
from_conda() {
  local prefix=$CACHE/$1 installer
  shift
  if [[ ! -e $prefix/.complete ]]; then
    installer=$(type -P micromamba mamba | head -n 1) || true
    [[ -n $installer ]] || return 1
    say "Installing $(basename "$prefix") from conda-forge into $prefix"
    rm -rf "$prefix"
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || return 1
    touch "$prefix/.complete"
  fi
  export PATH=$prefix/bin:$PATH
}

# from_cargo CRATE VERSION PROGRAM [FLAG...]. Unoptimised, as that installs several times faster.
from_cargo() {
  local prefix=$CACHE/$3-$2
  if [[ ! -x $prefix/bin/$3 ]]; then
    say "Compiling $3 $2 into $prefix (a few minutes, once)"
    cargo install --quiet --debug --root "$prefix" "$1" --version "$2" --bin "$3" "${@:4}" >&2 || return 1
  fi
  export PATH=$prefix/bin:$PATH
}

rust_is_recent() {
  local wanted found
  wanted=$(sed -n 's/^rust-version = "1\.\([0-9]*\)"/\1/p' Cargo.toml)
  found=$(rustc --version 2>/dev/null | cut -d. -f2)
  [[ ${found:-0} -ge $wanted ]]
}

has_wasm_target() { [[ -d $(rustc --print target-libdir --target wasm32-unknown-unknown 2>/dev/null) ]]; }

rust_from_conda() {
  from_conda toolchain --file environment.yml || return 1
  # Activation names the linker that this build of Rust expects.
  export CONDA_PREFIX=$CACHE/toolchain
  local hook
  set +u
  for hook in "$CONDA_PREFIX"/etc/conda/activate.d/rust*.sh; do
    # shellcheck source=/dev/null
    if [[ -e $hook ]]; then source "$hook"; fi
  done
  set -u
}

need_rust() {
  if rust_is_recent && has_wasm_target; then
    :
  elif [[ ! -e $CACHE/toolchain/.complete ]] && rust_is_recent && have rustup &&
    RUSTUP_MAX_RETRIES=0 rustup target add wasm32-unknown-unknown 2>/dev/null; then
    :
  else
    rust_from_conda || fail "Rebound needs Rust 1.95 or later with the wasm32-unknown-unknown target.
Install rustup (or run 'rustup update') or micromamba, then run this again."
  fi
  have trunk || from_conda trunk trunk=0.21.14 binaryen=121 || from_cargo trunk 0.21.14 trunk --locked ||
    fail "Rebound needs Trunk 0.21. Install it, then run this again."

  # Trunk would download this itself, but only where it can reach GitHub.
  local bindgen
  bindgen=$(tr -d '\r' <Cargo.lock | sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}')
  [[ $(wasm-bindgen --version 2>/dev/null) == "wasm-bindgen $bindgen" ]] ||
    from_cargo wasm-bindgen-cli "$bindgen" wasm-bindgen || fail "Could not install wasm-bindgen-cli $bindgen."
}

# The program needs no wasm target. The toolchain is the page's if that is there, so that the two share a build folder.
need_native_rust() {
  if ! rust_is_recent || { [[ -e $CACHE/toolchain/.complete ]] && ! has_wasm_target; }; then
    rust_from_conda || fail "Rebound needs Rust 1.95 or later. Install rustup (or run 'rustup update') or micromamba, then run this again."
  fi
  have cc || from_debian build-essential || fail "This needs a C compiler. Install your system's, then run this again."
}

# Sets PROGRAM to the release build of `rebound`. It carries the page that scripts/build last wrote, if there is one.
build_program() {
  need_native_rust
  export REBOUND_PAGE=
  if [[ -e dist/rebound.html ]]; then REBOUND_PAGE=$PWD/dist/rebound.html; fi
  PROGRAM=$PWD/target/release/rebound
  if [[ ! -x $PROGRAM ]]; then say "Building the program. The first time takes a few minutes."; fi
  cargo build --quiet --release --locked --package rebound-cli --target-dir target >&2 || fail "The program could not be built."
}

need_wasm_opt() { have wasm-opt || from_conda binaryen binaryen=121 || true; }

# Its version goes with that of wasm_split_helpers in Cargo.toml.
need_wasm_split() {
  from_cargo wasm_split_cli_support 0.2.4 wasm-split-cli --locked --features build-binary || fail "Could not install wasm-split-cli."
}

need_node() {
  local found
  found=$(node --version 2>/dev/null | tr -d v | cut -d. -f1) || true
  [[ ${found:-0} -ge 20 ]] || from_conda node 'nodejs>=20' ||
    fail "This needs Node.js 20 or later. Install it or micromamba, then run this again."
}

# The packages live in the cache, one folder per lock file, and the checkout only links to them.
need_packages() {
  need_node
  local prefix
  prefix=$CACHE/packages-$(cksum <package-lock.json | cut -d' ' -f1)
  if [[ ! -e $prefix/.complete ]]; then
    say "Installing the test packages into $prefix"
    mkdir -p "$prefix"
    cp package.json package-lock.json "$prefix"
    (cd "$prefix" && npm ci --silent --no-audit --no-fund --ignore-scripts >&2) || fail "npm could not install them."
    touch "$prefix/.complete"
  fi
  if [[ -L node_modules || ! -e node_modules ]]; then ln -sfn "$prefix/node_modules" node_modules; fi
}

# from_debian PACKAGE: only as root, as in a container. Nobody is asked for a password.
from_debian() {
  [[ $EUID -eq 0 ]] && have apt-get || return 1
  say "Installing $1 with apt-get"
  { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$1"; } >/dev/null
}

# Sets CHROMIUM, unless the user has.
need_chromium() {
  need_packages
  local mac="/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
  CHROMIUM=${CHROMIUM:-$(type -P chromium chromium-browser google-chrome "$mac" | head -n 1)} || true
  if [[ -z $CHROMIUM ]] && from_debian chromium; then CHROMIUM=$(type -P chromium) || true; fi
  if [[ -z $CHROMIUM ]]; then
    node_modules/.bin/playwright install chromium >&2 ||
      fail "This needs Chromium or Chrome. Install one, or set CHROMIUM to its path."
  fi
  export CHROMIUM
}

need_shellcheck() {
  have shellcheck || from_conda shellcheck shellcheck || from_debian shellcheck ||
    fail "This needs ShellCheck. Install it or micromamba, then run this again."
}

# The contract tests pin what one version does, so that one is preferred to whatever is installed.
need_ollama() {
  local build='ollama=0.24.0'
  if [[ $(uname) == Linux ]]; then build+='=cpu*'; fi
  from_conda ollama "$build" || have ollama || fail "This needs Ollama. Install it or micromamba, then run this again."
}

need_llama_cpp() {
  local build='llama.cpp'
  if [[ $(uname) == Linux ]]; then build+='=*=cpu*'; fi
  have llama-quantize || from_conda llama-cpp "$build" || fail "This needs llama.cpp. Install it or micromamba, then run this again."
}

# Puts a Python with the packages of requirements.txt on PATH. There is one environment for each version of that file.
need_python() {
  local prefix
  prefix=$CACHE/python-$(cksum <requirements.txt | cut -d' ' -f1)
  if [[ ! -e $prefix/.complete ]]; then
    python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || from_conda python 'python>=3.11' ||
      fail "This needs Python 3.11 or later. Install it or micromamba, then run this again."
    say "Installing the Python packages into $prefix"
    python3 -m venv --clear "$prefix" >&2
    "$prefix/bin/pip" install --quiet --disable-pip-version-check --requirement requirements.txt >&2 ||
      fail "pip could not install them."
    touch "$prefix/.complete"
  fi
  export PATH=$prefix/bin:$PATH
}
