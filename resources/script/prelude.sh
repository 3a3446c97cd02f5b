# ---- Functions. The plan follows them. ----

step() { printf '\n==> %s\n' "$1"; }
say() { printf '%s\n' "$1"; }
stop() { printf 'Stopped: ' >&2; printf '%s\n' "$@" >&2; exit 1; }
run() { "$@" || stop "$1 failed."; }
has() { command -v "$1" >/dev/null; }
may_fail() { "$@" || true; }
mark() { : >"$1"; }
contains() { grep -Eqs -e "$2" "$1"; }
set_variables() { local pair; for pair; do export "${pair?}"; done; }

# first FOLDER PATTERN: prints the first path that matches, or else the pattern.
first() {
    # shellcheck disable=SC2206
    local found=("$1"/$2)
    say "${found[0]}"
}

# exists PATH [PATTERN]...: with patterns, something in that folder must match one.
exists() {
    local pattern
    [ $# -gt 1 ] || { [ -e "$1" ] || [ -L "$1" ]; return; }
    for pattern in "${@:2}"; do [ ! -e "$(first "$1" "$pattern")" ] || return 0; done
    return 1
}

# prints PATTERN PROGRAM...: whether the program succeeds, and a line of its output matches.
prints() {
    local output
    output=$("${@:2}" 2>/dev/null) && grep -Eq -e "$1" <<<"$output"
}

# run_in FOLDER [NAME=VALUE]... PROGRAM...
run_in() {
    # shellcheck disable=SC2163
    (cd "$1" && shift && while [[ $1 =~ ^[A-Z_0-9]+= ]]; do export "$1" && shift; done && run "$@") || exit 1
}

# save FILE: writes standard input to it.
save() {
    mkdir -p "${1%/*}"
    cat >"$1.draft"
    mv -f "$1.draft" "$1"
}

# begin PLATFORM: checks the computer, and makes the home.
begin() {
    local here name made=false
    case "$(uname -s) $(uname -m)" in
        'Linux x86_64') here=linux-64 ;;
        'Linux aarch64') here=linux-aarch64 ;;
        'Darwin x86_64') here=osx-64 ;;
        'Darwin arm64') here=osx-arm64 ;;
        *) here=$(uname -sm) ;;
    esac
    [ "$here" = "$1" ] || stop "this script is for $1, but this computer is $here."
    has curl || has wget || stop 'install curl or wget first.'
    has sha256sum || has shasum || stop 'install sha256sum first.'
    has tar || stop 'install tar first.'
    has bzip2 || has python3 || stop 'install bzip2 first.'

    case $home in /*) ;; *) home=$PWD/$home ;; esac
    if [ ! -e "$home/gpu-wizard.json" ]; then
        for name in envs cache state; do
            [ ! -e "$home/$name" ] || stop "$home/$name already exists and was not created by GPU Wizard."
        done
        [ -e "$home" ] || made=true
        (umask 077 && mkdir -p "$home")
        say "{\"format\": 1, \"made_root\": $made}" >"$home/gpu-wizard.json"
    fi
    cd "$home"
    home=$PWD files=$PWD/cache/files work=$PWD/cache/tmp
    (umask 077 && mkdir -p state)
    exec 9>>state/lock
    ! has flock || flock -n 9 || stop "another copy of GPU Wizard is using $home."
    rm -rf "$work"
    mkdir -p "$files" "$work"
    unset PYTHONHOME PYTHONPATH
    cd "$files"
}

# claim PREFIX ID: goes on only in a new folder, or in one that a script with the same files made.
claim() {
    [ ! -e "$1/.gpu-wizard.json.$2" ] || return 0
    [ ! -e "$1" ] || [ -z "$(ls -A "$1")" ] || stop "$1 already exists and was not created by this script. Move it, or choose another install folder."
    mkdir -p "$1"
    : >"$1/.gpu-wizard.json.$2"
}

# matches FILE SHA256
matches() {
    local sum
    [ -f "$1" ] || return 1
    if has sha256sum; then sum=$(sha256sum <"$1"); else sum=$(shasum -a 256 <"$1"); fi
    [ "${sum%% *}" = "$2" ]
}

# download URL FILE: continues where the file ends. A mirror's password comes from ~/.netrc.
# A trickle and a file without end are given up.
download() (
    ulimit -S -f 7812500 2>/dev/null || true # 8 GB
    if has curl; then
        exec curl --fail --location --globoff --silent --show-error --netrc-optional --retry 2 \
            --connect-timeout 20 --speed-limit 500 --speed-time 60 --continue-at - --output "$2" --url "$1"
    fi
    set -- wget --no-verbose --tries 3 --timeout 60 --continue --output-document "$2" -- "$1"
    if timeout --foreground 9 true 2>/dev/null; then set -- timeout --foreground 21600 "$@"; fi
    exec "$@"
)

# fetch LIST NAME SHA256 URL...: gets a file into the cache, and adds it to a list.
fetch() {
    local file=./${3:0:32}/$2 partial=./${3:0:32}/partial name=$2 sum=$3 url status why='could not be downloaded'
    say "$file" >>"$work/$1"
    shift 3
    if matches "$file" "$sum"; then return; fi
    say "$name"
    mkdir -p "${file%/*}"
    for url in "$@" "$@" "$@"; do
        status=0
        matches "$partial" "$sum" || download "$url" "$partial" || status=$?
        if matches "$partial" "$sum"; then
            mv -f "$partial" "$file"
            return
        fi
        case $status in
            0) rm -f "$partial"; why="does not have the SHA-256 $sum" ;;
            33 | 36 | 153) rm -f "$partial" ;; # the server cannot resume, or sent too much
        esac
    done
    stop "$name $why."
}

# supply FOLDER INSTRUCTIONS...: goes on once the user has put one file into the folder.
supply() {
    mkdir -p "$1"
    local found=("$1"/*)
    if [ "${#found[@]}" != 1 ] || [ ! -f "${found[0]}" ]; then stop "${@:2}" "$1"; fi
}

unpack_micromamba() {
    if has bzip2; then
        run tar -xjf "$(cat "$work/micromamba")" -C "$work" bin/micromamba
    else
        run python3 -I -m tarfile -e "$(cat "$work/micromamba")" "$work"
    fi
}

# edit MODULE FUNCTION ARGUMENT...: one of the wizard's own edits, in the Python last created.
edit() { run "$python" -I -S -B "$work/edits/edits.py" "$@"; }

# create PREFIX LIST: links the conda packages, offline and apart from the user's own conda.
create() {
    python=$1/bin/python
    if [ -e "$1/.gpu-wizard.json.conda" ] && [ -x "$python" ]; then return; fi
    rm -f "$1"/conda-meta/*.json # without their records, the packages are linked afresh
    mkdir -p "$1/conda-meta"
    : >>"$1/conda-meta/history"
    { say @EXPLICIT; cat "$work/$2"; } >"$work/$2.txt"
    env -i PATH="$PATH" HOME="$work" TMPDIR="$TMPDIR" "$work/bin/micromamba" install --yes --quiet --offline --no-rc --no-pyc --always-copy \
        --root-prefix "$home/cache/micromamba" --prefix "$1" --file "$work/$2.txt" || stop 'micromamba failed.'
    : >"$1/.gpu-wizard.json.conda"
}

# install_wheels PREFIX LIST NAME=VALUE...: source packages go last, to be built with the wheels' setuptools.
install_wheels() {
    local list
    [ ! -e "$1/.gpu-wizard.json.wheel" ] || return 0
    sed -n '/\.whl$/p' "$work/$2" >"$work/$2.built"
    sed '/\.whl$/d' "$work/$2" >"$work/$2.source"
    for list in "$work/$2.built" "$work/$2.source"; do
        [ -s "$list" ] || continue
        run_in . "HOME=$work" PIP_CONFIG_FILE=/dev/null "${@:3}" "$1/bin/python" -I -m pip --isolated --disable-pip-version-check install --quiet \
            --no-index --no-deps --no-cache-dir --no-compile --no-build-isolation --no-warn-script-location --ignore-installed --requirement "$list"
    done
    : >"$1/.gpu-wizard.json.wheel"
}

# unpack PREFIX LIST FOLDER: merges the archives' top folders.
unpack() {
    local archive
    if [ -e "$1/.gpu-wizard.json.archive" ] && [ -d "$3" ]; then return; fi
    rm -rf "$3"
    mkdir -p "$3"
    while read -r archive; do
        run tar -xf "$archive" -C "$3" --strip-components 1 --no-same-owner
    done <"$work/$2"
    : >"$1/.gpu-wizard.json.archive"
}

# has_driver LOWEST HIGHEST: the limits are branches, and 0 is none.
has_driver() {
    local found
    found=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null) || return 1
    found=${found%%.*}
    case $found in '' | *[!0-9]*) return 1 ;; esac
    [ "$found" -ge "$1" ] && { [ "$2" = 0 ] || [ "$found" -le "$2" ]; }
}
