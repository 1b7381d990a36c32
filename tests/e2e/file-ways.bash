# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with Bats and the tests
# Every way to a hidden file, for tests that have loaded helpers.bash and files.bash.

# Each runs in a home with the hidden files top/store/key and project/.env, and prints $F.
USERS_WAYS=(
    'open-via plain $F' 'open-via io_uring $F' 'open-via reopen $F'
    'ln -sf $F soft && cat soft' 'ln $F hard && cat hard' 'open-via link-fd $F hard'
    'mv $F moved && cat moved' ': >mine && open-via exchange $F mine'
    'cat /proc/self/root$PWD/$F' 'cd ${F%/*} && cat /proc/self/cwd/${F##*/}'
    'unshare -Urm sh -c ": >mine && mount --bind $F mine && cat mine"'
    'unshare -Urm sh -c "mount --bind ${F%/*} empty && cat empty/${F##*/}"'
    'unshare -Ur --root=${F%%/*} /open-via plain /${F#*/}'
    'unshare -Urm sh -c "mount -t overlay -o lowerdir=${F%/*}:empty none /mnt && cat /mnt/${F##*/}"'
)
ROOTS_WAYS=('open-via handle $F' 'open-via cold $F')

setup() {
    set_up_test
    MOUNTED=()
}

teardown() {
    cd /
    ((!${#MOUNTED[@]})) || umount -l "${MOUNTED[@]}"
    tear_down_test
}

# mount_at FOLDER MOUNT-ARGUMENT...
mount_at() {
    mount --mkdir "${@:2}" "$1"
    MOUNTED=("$1" "${MOUNTED[@]}")
}

# Makes a home for each way and each file, since a way that works moves things about. Prints a script that tries each there.
make_homes() {
    local way number=0
    plant home/top/store/key home/project/.env
    mkdir home/empty
    cp "$(type -P open-via)" home/top/
    ln home/top/open-via home/project/
    chown -R "$ALICE" home
    for way; do
        for file in top/store/key project/.env; do
            number=$((number + 1))
            cp -a home "home$number"
            printf '(cd home%d && export F=%s && %s) 2>&1 | sed "s/^/%d: /"\n' "$number" "$file" "$way" "$number"
        done
    done
}

# assert_ways_closed USER WAY...
assert_ways_closed() {
    local user=$1 count=$((2 * ($# - 1)))
    rm -rf home*
    make_homes "${@:2}" >"$T/ways"
    run within "$FENCE" -u "$user" sh "$T/ways"
    refute_leaked
    assert_equal "$(grep -i 'permission denied' <<<"$output" | cut -d : -f 1 | uniq | xargs)" "$(seq "$count" | xargs)"
    run outside -u "$user" sh "$T/ways"
    assert_equal "$output" "$(seq -f "%g: $SECRET" "$count")"
}

# guard_homes [FOLDER]
guard_homes() {
    fence "$BASICS" 'allow F' "hide ${1:-$PWD}/home*/top/store .env"
}

assert_every_way_closed() {
    guard_homes
    assert_ways_closed "$ALICE" "${USERS_WAYS[@]}"
    assert_ways_closed 0 "${ROOTS_WAYS[@]}"
    for file in home/top/store/key home/project/.env; do
        run pass-fd "$BOX" read "$file"
        assert_leaked
        run pass-fd "$FENCE" read "$file"
        assert_says 'the descriptor was withheld'
    done
    run inside sh -c 'mv home/top home/renamed; mv home/top/store home/free; mv home away; cat home/renamed/store/key home/free/key away/top/store/key'
    assert_hidden
    run inside -u "$ALICE" sh -ec 'cd home; echo fine >top/a; ln top/a top/b; mv top/b empty/; mv empty full; mv project renamed; cat full/b'
    assert_equal "$output" fine
}
