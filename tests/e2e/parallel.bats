# stress: yes
# Without the bpf LSM the kernel skips a program while another task is preempted inside it. Under
# parallel load that happens all the time, and must never let anything through.
load helpers

CALLS=$((2000 * STRESS))
READS=20000

setup() {
    set_up_test
    policy run 'mode strip' "$BASICS" 'grant TOKEN'
}

assert_tools_run_without_key() {
    run as_alice exec-loop -j 8 16 TOKEN="$SECRET"
    assert_tally leaked 16
    run fenced -u "$ALICE" TOKEN="$SECRET" -- exec-loop -j 8 "$CALLS" TOKEN="$SECRET"
    assert_tally clean "$CALLS"
}

# assert_never_reached ROUNDS WAY...: see tests/programs/reach-loop.c. Where the kernel skipped the
# program that returns the error, the attempt is killed instead.
assert_never_reached() {
    run as_alice reach-loop -j 8 16 "${@:2}"
    assert_tally leaked 16
    read_tally "$(fenced -u "$ALICE" -- reach-loop -j 8 "$@")"
    assert_holds "$leaked + $other == 0 && $refused + $killed == $1 && $refused > $killed"
}

assert_environ_is_never_read() {
    start_in "$BOX" -u "$ALICE" TOKEN="$SECRET" sleep 9000
    assert_never_reached "$READS" read "/proc/$PID/environ"
    run fenced -u "$ALICE" -- reach-loop -j 8 1000 read /proc/self/environ
    assert_tally leaked 1000
}

# That event means that something may have got through.
refute_skipped_event() {
    envfence status >/dev/null
    run -1 grep '"kind":"skipped"' "$EVENTS_FILE"
}

# while_serving COMMAND...: the daemon serves Bob's runs and root's status calls meanwhile.
while_serving() {
    script ask-often 'until [ -e stop ]; do "$@" >/dev/null; echo $?; done'
    start_in "$BOX" -u "$BOB" ./ask-often envfence run --quiet -p base -- true >runs
    local runner=$PID
    start_in "$BOX" ./ask-often envfence status >statuses
    local asker=$PID
    "$@"
    touch stop
    eventually has_ended "$runner"
    eventually has_ended "$asker"
    assert_equal "$(sort -u runs statuses)" 0
    assert_holds "$(wc -l <runs) > 2 && $(wc -l <statuses) > 2"
}

@test "of 2,000 tool calls in eight jobs all run, and none has the key" {
    assert_tools_run_without_key
    refute_skipped_event
}

@test "of 20,000 environ reads in eight jobs none succeeds" {
    assert_environ_is_never_read
    refute_skipped_event
}

# bats test_tags=slow
@test "no tool call has the key while the daemon serves a stream of run and status" {
    while_serving assert_tools_run_without_key
    refute_skipped_event
}

@test "no environ read succeeds while the daemon serves a stream of run and status" {
    while_serving assert_environ_is_never_read
    refute_skipped_event
}

@test "in eight jobs no forbidden exec runs, no memory is read, and nobody leaves the cgroup" {
    local rounds=$((2000 * STRESS)) stat
    policy run "$BASICS"
    read_tally "$(fenced -u "$ALICE" -- exec-loop -j 8 $((rounds / 5)) TOKEN="$SECRET")"
    assert_holds "$leaked + $clean + $other == 0 && $refused > $killed"

    start_in "$BOX" -u "$ALICE" TOKEN="$SECRET" sleep 9000
    read -ra stat <"/proc/$PID/stat"
    assert_never_reached "$rounds" read "/proc/$PID/mem" "${stat[49]}"
    assert_never_reached "$rounds" vm_readv "$PID" "${stat[49]}"
    chown "$ALICE" "$BOX/cgroup.procs"
    assert_never_reached "$rounds" join "$BOX/cgroup.procs"
}

@test "of 20,000 opens of a hidden file in eight jobs none succeeds, and its neighbour always opens" {
    echo "$SECRET" | tee w/key >w/other
    policy run "$BASICS" "hide $T/w/key"
    assert_never_reached "$READS" read w/key
    run fenced -u "$ALICE" -- reach-loop -j 8 "$READS" read w/other
    assert_tally leaked "$READS"
    refute_skipped_event
}
