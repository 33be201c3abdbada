# What the scripts share: installing packages and keeping a build current. Standard input and output belong to
# the command that the user asked for, so nothing here reads the one or writes the other.
# shellcheck shell=bash

root=$(cd -P "$(dirname "${BASH_SOURCE[0]}")/.." >/dev/null && pwd)
readonly root
readonly host_failure=3

say() { printf '%s\n' "$*" >&2; }

# packages_for KIND...: the Debian packages of those kinds in packages.txt, one a line with its alternatives.
packages_for() {
  local kind names
  while read -r kind names; do
    if [[ -n $kind && " $* " == *" $kind "* ]]; then echo "$names"; fi
  done <"$root/scripts/packages.txt"
}

has_apt() { command -v dpkg-query >/dev/null && command -v apt-get >/dev/null; }

# first_available NAME...: the first of these packages that apt can install.
first_available() {
  local name
  for name in "$@"; do
    if [[ $(LC_ALL=C apt-cache policy "$name" 2>/dev/null) =~ ^"$name":.*Candidate:\ [0-9] ]]; then
      echo "$name"
      return
    fi
  done
}

# An installed alternative does not count while apt has one that comes before it. Debian 12's plain
# clang-tidy, for one, is too old.
missing_packages() {
  local installed names
  installed=$(dpkg-query --show --showformat='${Package}:${db:Status-Status}\n' 2>/dev/null || true)
  packages_for "$@" | while read -r names; do
    # shellcheck disable=SC2086  # the alternatives are separate words
    grep -qxF "${names%% *}:installed" <<<"$installed" ||
      grep -qxF "$(first_available $names):installed" <<<"$installed" || echo "$names"
  done
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# apt_install KIND...
apt_install() {
  local names name available=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  # One unreachable source fails the update, yet the others may have all that is needed.
  as_root "${apt[@]}" update || true
  # One unknown name would fail the whole installation.
  while read -r names; do
    # shellcheck disable=SC2086  # the alternatives are separate words
    name=$(first_available $names)
    if [[ -n $name ]]; then
      available+=("$name")
    else
      say "This distribution has no package ${names%% *}; going on without it."
    fi
  done < <(missing_packages "$@")
  as_root "${apt[@]}" install --yes --no-install-recommends "${available[@]}"
}

# install_packages KIND...: a failure is not final, since the user may have the libraries from elsewhere.
install_packages() {
  needed_kinds=("$@")
  has_apt || return 0
  local missing
  {
    flock 9
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]} > 0)) || return 0
    if ((EUID == 0)) || command -v sudo >/dev/null; then
      say "Installing with apt-get: ${missing[*]%% *}"
      apt_install "$@" 9<&- && return 0
    fi
    say "Going on without some packages. To install them, run as root:"
    say "  apt-get install ${missing[*]%% *}"
  } 9<"$root" </dev/null >&2
}

# Ends the script, saying what to install where that may be the cause.
give_up() {
  say "$1"
  if ! has_apt; then
    say "This host has no apt-get. Install its equivalents of these Debian packages, then run this again:"
    packages_for "${needed_kinds[@]}" | cut -d ' ' -f 1 | tr '\n' ' ' | fold -s -w 100 | sed 's/^/  /' >&2
    say
  fi
  exit "$host_failure"
}

# One compiler for each core, as far as the memory of the host, or of its container, gives each 1.5 GB.
build_jobs() {
  local memory_kb limit jobs cores
  memory_kb=$(sed -n 's/^MemAvailable: *\([0-9]*\).*/\1/p' /proc/meminfo)
  for limit in /sys/fs/cgroup/memory.{max,high} /sys/fs/cgroup/memory/memory.limit_in_bytes; do
    limit=$(cat "$limit" 2>/dev/null || true)
    if [[ $limit =~ ^[0-9]+$ ]] && ((limit / 1024 < memory_kb)); then memory_kb=$((limit / 1024)); fi
  done
  cores=$(nproc)
  jobs=$((memory_kb / 1500000))
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((jobs < 1 ? 1 : jobs < cores ? jobs : cores))}"
}

# The folder that CMakePresets.json gives a preset.
build_dir() {
  if [[ $1 == release ]]; then echo "$root/build"; else echo "$root/build-$1"; fi
}

# configure PRESET TESTING: does nothing where the folder is ready. Only TESTING=ON needs the test libraries.
configure() {
  local dir
  dir=$(build_dir "$1")
  if [[ -f $dir/build.ninja || -f $dir/Makefile ]] &&
    grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$dir/CMakeCache.txt"; then
    [[ $2 == OFF ]] || grep -qx 'BUILD_TESTING:BOOL=ON' "$dir/CMakeCache.txt" ||
      cmake -S "$root" -B "$dir" -DBUILD_TESTING=ON --log-level=WARNING
    return
  fi
  # A cache from a failed attempt, or from before the checkout was moved, would only mislead.
  rm -rf "$dir/CMakeCache.txt" "$dir/CMakeFiles"
  say "Building in $dir; the first build takes a few minutes."
  cmake -S "$root" --preset "$1" -DBUILD_TESTING="$2" --log-level=WARNING
}

without_idle_chatter() {
  grep --line-buffered -vE 'Re-checking globbed directories|^ninja: no work to do|\] Built target ' || true
}

# build PRESET TESTING TARGET...: silent when nothing is stale. Calls on one folder take turns.
build() {
  local preset=$1 testing=$2 dir
  shift 2
  dir=$(build_dir "$preset")
  mkdir -p "$dir" || give_up "Cannot create $dir; work in a checkout that you may write to."
  {
    flock 9
    configure "$preset" "$testing" 9<&- || give_up "Could not configure the build; the cause is above."
    cmake --build "$dir" --parallel "$(build_jobs)" --target "$@" 2>&1 9<&- | without_idle_chatter ||
      give_up "The build failed; the cause is above."
  } 9<"$dir/." </dev/null >&2
}

# python_with MODULE...: the first python3 on the path is often a private one, without Debian's packages.
python_with() {
  local python
  for python in /usr/bin/python3 $(type -ap python3); do
    if "$python" -c "import $(IFS=,; echo "$*")" 2>/dev/null; then
      echo "$python"
      return
    fi
  done
  give_up "No python3 has these modules: $*"
}

# read_quick_flag MEANING ARGS...: sets `quick` to 1 or 0 for a script whose only option is --quick.
# shellcheck disable=SC2034  # the caller reads it
read_quick_flag() {
  local usage="usage: $0 [--quick]"$'\n'"  --quick  $1"
  case "${*:2}" in
    "") quick=0 ;;
    --quick) quick=1 ;;
    -h | --help) echo "$usage" && exit 0 ;;
    *) say "$usage" && exit 2 ;;
  esac
}

failed_stages=()

# stage NAME COMMAND...: a failure does not stop the later stages, so that one run shows every fault.
stage() {
  local start=$SECONDS
  say "== $1"
  "${@:2}" || failed_stages+=("$1")
  say "== $1: $((SECONDS - start)) s"
}

finish_stages() {
  if ((${#failed_stages[@]} > 0)); then
    printf 'Failed: %s\n' "${failed_stages[@]}" >&2
    exit 1
  fi
  say "All passed."
}
