# An events file or a metrics file that fails is a warning, is tried again, and unfences nothing.
load helpers
load bindings

setup() {
    set_up_bindings
    stop_daemon
    mkdir disk
    mount -t tmpfs -o size=64k tmpfs disk
}

teardown() {
    stop_daemon
    umount "$T/disk"
    rm -f /run/envfence/unwritten
    start_daemon
    tear_down_bindings
}

fill_disk() {
    run dd if=/dev/zero of=disk/filler bs=4k
    assert_says 'No space left'
}

# accounts_for FILE 'EVENTS LOST'
accounts_for() {
    [[ -e $1 && $(jq -rs '"\(map(select(.kind != "lost")) | length) \(map(.count // 0) | add)"' "$1") == "$2" ]]
}

@test "with no folder for the events and no room for the metrics, bindings apply and both recover" {
    write_bindings 'job strict'
    policy run "$BASICS"
    fill_disk
    EVENTS_FILE=$T/missing/events.jsonl start_daemon --metrics-file "$T/disk/envfence.prom"
    try_token job; assert_refused
    run fenced -u "$ALICE" -- true; assert_ran
    for output in "$(<"$DAEMON_LOG")" "$(envfence status)" "$(envfence doctor)"; do
        assert_says "cannot open the events file $T/missing/events.jsonl"
        assert_says "cannot write the metrics file $T/disk/envfence.prom: No space left"
    done

    mkdir missing
    rm disk/filler
    eventually accounts_for missing/events.jsonl '0 1'
    try_token job; assert_refused
    eventually accounts_for missing/events.jsonl '1 1'
    eventually grep -qsx 'envfence_up 1' disk/envfence.prom
    assert_equal "$(envfence status --json | jq -c '[.warnings, .unwritten]')" '[[],0]'
}

@test "events that the file could not take are counted there, however the daemon stops" {
    local EVENTS_FILE=$T/disk/events.jsonl
    fill_disk
    start_daemon
    fence "$BASICS"
    for signal in TERM KILL; do
        try_token fence; assert_refused
        try_token fence; assert_refused
        envfence status >/dev/null
        restart_daemon "$signal"
    done
    assert_equal "$(envfence status --json | jq .unwritten)" 4
    stop_daemon
    rm disk/filler
    start_daemon
    try_token fence; assert_refused
    eventually accounts_for "$EVENTS_FILE" '1 4'
}
