# A sealed fence reaches only the sockets that were made inside it, shown or granted.
load helpers

setup() {
    set_up_test
    policy run seal "$BASICS"
}

# serve CGROUP [-u UID] stream|datagram ADDRESS: what the server prints goes to ./served.
serve() {
    : >served
    start_in "${@:1:$#-2}" TOKEN="$SECRET" dial serve "${@: -2}" >>served
    eventually grep -qx serving served
}

assert_closed() {
    assert_status 126
    assert_says 'Permission denied'
    refute_leaked
}

@test "a stream made outside is closed, by its path or an abstract name, and through io_uring" {
    for address in "$T/w/door" "@$T"; do
        serve "$BOX" -u "$ALICE" stream "$address"
        for way in stream io_uring; do
            run as_alice dial "$way" "$address"
            assert_leaked
            run fenced -u "$ALICE" -- dial "$way" "$address"
            assert_closed
        done
    done
    assert_equal "$(events '"\(.kind) \(.action) \(.path) \(.rule)"' | uniq -c | xargs)" \
        "2 socket denied $T/w/door run.policy:1 2 socket denied @$T run.policy:1"
    policy run "$BASICS"
    run fenced -u "$ALICE" -- dial stream w/door
    assert_leaked
}

@test "no datagram gets out, connected or not, but on a connection that run inherited" {
    serve "$BOX" datagram "$T/w/door"
    for way in datagram sendto; do
        as_alice dial "$way" w/door
        run fenced -u "$ALICE" -- dial "$way" w/door
        assert_closed
    done
    as_alice python3 -Sc 'import os, socket, sys
door = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
door.connect("w/door")
os.dup2(door.fileno(), 1)
os.execvp("envfence", "envfence run --quiet -p run.policy -- echo handed".split())'
    eventually grep -qx handed served
    assert_equal "$(xargs <served)" 'serving datagram datagram handed'
}

@test "sockets made inside work, also from a cgroup below, but not for a fence further in" {
    fence seal "$BASICS" 'allow TOKEN'
    mkdir "$FENCE/below"
    serve "$FENCE/below" stream "$T/w/door"
    run inside dial stream w/door
    assert_leaked
    serve "$FENCE" datagram "@$T"
    inside dial sendto "@$T"
    assert_events
    tag "$FENCE/inner" seal "$BASICS"
    run within "$FENCE/inner" dial stream w/door
    assert_closed
}

@test "show opens a socket, a folder or a pattern, and no neighbour" {
    mkdir -m 777 w/open w/open/deep w/opened
    ln -s "$T/w/open" link
    for address in w/open/deep/a w/opened/a w/b.sock; do
        serve "$BOX" stream "$T/$address"
    done
    serve "$BOX" stream "@$T"
    policy run seal "$BASICS" 'show ./link $THERE/*.sock' "show @$T"
    for address in w/open/deep/a w/b.sock "@$T"; do
        run fenced -u "$ALICE" THERE="$T/w" -- dial stream "$address"
        assert_leaked
    done
    run fenced -u "$ALICE" -- dial stream w/b.sock
    assert_closed
    run fenced -u "$ALICE" -- dial stream w/opened/a
    assert_closed
    run as_alice envfence run -p run.policy --show "$T/w/opened/a" -- dial stream w/opened/a
    assert_leaked
}

@test "a socket that is linked, mounted or moved into a shown folder stays closed" {
    install -d -o "$ALICE" w/open w/private
    serve "$BOX" -u "$ALICE" stream "$T/w/private/door"
    policy run seal "$BASICS" "show $T/w/open"
    for trick in 'ln -s ../private/door w/open/a && dial stream w/open/a' 'ln w/private/door w/open/b && dial stream w/open/b' \
        'unshare -Urm sh -c "mount --bind w/private w/open && dial stream w/open/door"' \
        'mv w/private w/open/c && dial stream w/open/c/door'; do
        run fenced -u "$ALICE" -- sh -c "$trick"
        assert_closed
    done
    run as_alice dial stream w/open/c/door
    assert_leaked
}

@test "another user's socket goes by its real path, though it was bound through a link" {
    mkdir w/real
    ln -s w/real link
    serve "$BOX" stream "$T/link/door"
    policy run seal "$BASICS" "show $T/w/real"
    run fenced -u "$ALICE" -- dial stream link/door
    assert_leaked
}

@test "a rule holds for the user's own socket though it was bound untidily, and a grant through a link too" {
    install -d -o "$ALICE" w/real w/open
    ln -s "$T/w/real" link
    for address in w//real/a w/open/../real/b link/c; do
        serve "$BOX" -u "$ALICE" stream "$T/$address"
    done
    policy run "$BASICS" "grant $T/w/real"
    for name in a b c; do
        run fenced -u "$ALICE" -- dial stream "w/real/$name"
        assert_leaked
        run fenced -u "$ALICE" -- sh -c "dial stream w/real/$name; exit \$?"
        assert_closed
    done
    policy run seal "$BASICS" "show $T/w/open $T/w/real/a"
    run fenced -u "$ALICE" -- dial stream w/real/a
    assert_leaked
    run fenced -u "$ALICE" -- dial stream w/real/b
    assert_closed
}

@test "a granted socket is the holder's and its listed programs', with or without seal" {
    serve "$BOX" stream "$T/w/door"
    cp "$(type -P dial)" client
    for first in seal 'mode enforce'; do
        policy run "$first" "$BASICS" "grant $T/w/door to $T/client"
        run fenced -u "$ALICE" -- dial stream w/door
        assert_leaked
        run fenced -u "$ALICE" -- sh -c './client stream w/door; exit $?'
        assert_leaked
        run fenced -u "$ALICE" -- sh -c 'dial stream w/door; exit $?'
        assert_closed
        run fenced -u "$ALICE" -- sh -c 'sh -c "./client stream w/door"; exit $?'
        assert_closed
    done
    assert_equal "$(events '"\(.caller) \(.rule)"' | uniq)" 'insider run.policy:3'
}

@test "a fence around it still counts, audit only logs, and status says what is sealed" {
    serve "$BOX" stream "$T/w/door"
    fence seal "$BASICS"
    tag "$FENCE/inner" seal "$BASICS" "show $T/w"
    run within "$FENCE/inner" dial stream w/door
    assert_closed
    assert_equal "$(fence_status '[.sealed, .counters.socket.denied]')" '[true,1]'
    fence 'mode audit' seal "$BASICS"
    run inside dial stream w/door
    assert_leaked
    assert_events 'socket denied' 'socket logged'
    fence "$BASICS"
    assert_equal "$(fence_status .sealed)" false
}

@test "the lines that why and learn give open the socket" {
    serve "$BOX" stream "$T/w/a door"
    run fenced -u "$ALICE" -- dial stream 'w/a door'
    assert_closed
    as_alice envfence why | sed -n 's/^  add: *//p' >line
    policy mended 'include ./run.policy' "$(<line)"
    as_alice envfence learn -p ./run.policy -o w/learned.policy -- dial stream 'w/a door' >/dev/null
    for file in mended.policy w/learned.policy; do
        run as_alice envfence run -p "$file" -- dial stream 'w/a door'
        assert_leaked
    done
}

@test "boot-journal: a shown socket works though the mount that it was made on has been detached" {
    mkdir early w/run
    mount -t tmpfs none early
    mount --bind early w/run
    serve "$BOX" datagram "$T/w/run/dev-log"
    # As systemd leaves the initrd: the socket keeps its mount, and a new one takes that one's place.
    umount -l w/run
    mount --bind early w/run
    umount early
    run fenced -u "$ALICE" -- dial datagram w/run/dev-log
    assert_closed
    policy run seal "$BASICS" "show $T/w/run/dev-log"
    run fenced -u "$ALICE" -- dial datagram w/run/dev-log
    umount -l w/run
    assert_ran
    eventually grep -qx datagram served
}
