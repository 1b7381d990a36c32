# More violations than the kernel's queue or the daemon's history can hold.
load helpers

# flood CGROUP ROUNDS: each violation takes about 12 KiB of the kernel's 2 MiB. All must be refused.
flood() {
    local stem=$(printf 'N%.0s' {1..250})
    read_tally "$(within "$1" exec-loop "$2" "$stem"{1..48}=1 TOKEN="$SECRET")"
    assert_holds "$refused == $2"
}

@test "with the ring buffer full, verdicts stand, and delivered plus lost equals the violations" {
    fence "$BASICS"
    kill -STOP "$DAEMON_PID"
    run flood "$FENCE" 250
    local flooded=$status
    run inside show-env
    kill -CONT "$DAEMON_PID"
    assert_holds "$flooded == 0"
    assert_ran
    read -r delivered lost <<<"$(count_events)"
    assert_holds "$delivered > 0 && $lost > 0 && $delivered + $lost == 250"
    assert_equal "$(fence_status .counters.exec.denied)" 250
    assert_holds "$(envfence status --json | jq .lost) >= $lost"
}

@test "one fence's flood does not crowd another's events out of the kernel's queue" {
    fence "$BASICS"
    tag "$BOX/quiet" "$BASICS"
    stop_daemon
    flood "$FENCE" 250
    run within "$BOX/quiet" RARE=1 show-env
    start_daemon
    assert_equal "$(events 'select(.policy == "quiet") | .names[].name')" RARE
    read -r delivered lost <<<"$(count_events)"
    assert_holds "$lost > 0 && $delivered + $lost == 251"
}

@test "a flood evicts no other fence's history, and a reader that has stopped stalls nobody" {
    fence "$BASICS"
    tag "$BOX/quiet" "$BASICS"
    run within "$BOX/quiet" RARE=1 show-env
    start_in "$BOX" envfence events --json --follow >followed
    eventually grep -q "${BOX##*/}" followed
    kill -STOP "$PID"
    flood "$FENCE" 400
    run within "$BOX/quiet" LATE=1 show-env
    assert_equal "$(events 'select(.policy == "quiet") | .names[].name' | xargs)" 'RARE LATE'
    read -r delivered lost <<<"$(count_events)"
    assert_holds "$lost > 0 && $delivered + $lost == 402"
}

has_lost_events() {
    grep -q '"kind":"lost"' "$EVENTS_FILE"
}

# bats test_tags=slow
@test "the daemon answers while a flood outruns it" {
    fence "$BASICS"
    start_in "$FENCE" exec-loop "$T/stop" A{1..1800}= >/dev/null
    eventually has_lost_events
    run envfence status
    assert_status 0
    run ! has_ended "$PID"
    touch "$T/stop"
    stop_daemon KILL
    unload_guard
}
