# shellcheck shell=bash
# Shared by the guest scripts: where the checkout is, how to fail, and the cache.

checkout=$(realpath "${BASH_SOURCE[0]%/*}/../..")
cache=${ENVFENCE_CACHE:-${XDG_CACHE_HOME:-${HOME:-/var/tmp}/.cache}/envfence}
PATH=$PATH:/usr/sbin:/sbin
export checkout

die() {
    echo "${0##*/}: $*" >&2
    exit 125
}

# Prints the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# A short digest of standard input.
digest() {
    sha256sum | cut -c 1-12
}

# cached NAME COMMAND...: prints the path of the cache's folder NAME. If it is missing, COMMAND
# fills it first, as its working directory. The folder appears only when complete, and a second
# caller waits for the first.
cached() {
    local entry=$cache/$1
    shift
    mkdir -p "$cache"
    if [[ ! -d $entry ]]; then
        (
            set -e
            flock 9
            [[ ! -d $entry ]] || exit 0
            rm -rf "$entry.partial"
            mkdir "$entry.partial"
            cd "$entry.partial"
            "$@" >&2 9>&-
            mv "$entry.partial" "$entry"
        ) 9>"$entry.lock"
    fi
    echo "$entry"
}

# make_image FOLDER FILE: an ext4 image of FOLDER, with room for the guest to write. It is sparse.
make_image() {
    local megabytes
    megabytes=$(du -sm "$1" | cut -f 1)
    mke2fs -q -t ext4 -b 4096 -O ^has_journal,^metadata_csum -E root_owner=0:0 -d "$1" "$2" \
        "$((megabytes * 5 / 4 + 1024))M" >/dev/null
}

libraries_of() {
    ldd "$1" | grep -o '/[^ ]*'
}

# The daemon loads libsystemd by itself, so ldd does not list that. Each library is listed once,
# though it may be found both in /lib and in /usr/lib.
libraries_of_envfence() {
    local libsystemd
    libsystemd=$(pkg-config --variable=libdir libsystemd)/libsystemd.so.0
    { echo "$libsystemd"; libraries_of "$libsystemd"; libraries_of "$1"; } |
        awk -F / '!seen[$NF]++'
}

is_debian_12() {
    grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}
