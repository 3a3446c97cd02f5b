# try_as_root PROGRAM...: apt's own user could not reach the home's folder for temporary files.
try_as_root() {
    local words=(env -u TMPDIR -u TEMP -u TMP -u XDG_CACHE_HOME DEBIAN_FRONTEND=noninteractive "$@")
    [ "$(id -u)" = 0 ] || words=(sudo "${words[@]}")
    say "# $*"
    (umask 022 && "${words[@]}" 9>&-)
}

as_root() { try_as_root "$@" || stop "$1 failed."; }
as_root_may_fail() { try_as_root "$@" || true; }
edit_as_root() { as_root "$python" -I -S -B "$work/edits/edits.py" "$@"; }
