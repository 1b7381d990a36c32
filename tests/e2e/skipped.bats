# Without the bpf LSM, every guard holds when the kernel skips one sort of program. To make that
# certain and not a matter of luck, these tests detach all programs of that sort.
load helpers
load paused

KPROBES='.type == "perf_event" or .type == "kprobe_multi"'

setup() {
    set_up_test
    start_in "$BOX" TOKEN="$SECRET" sleep 600
    echo "$SECRET" >key
    fence "$BASICS" "hide $T/key"
}

teardown() {
    unload_guard
    tear_down_test
}

# detach JQ-CONDITION: of the guard's links. A link lasts while it is pinned or the daemon has it.
# The kernel stops listing a link before it detaches it, and frees its program only afterwards.
detach() {
    stop_daemon
    bpftool -j -f link list | jq "map(select($1))" >links
    jq -r '.[].pinned[]' links | xargs rm
    eventually are_freed "$(jq -c 'map(.prog_id)' links)"
}

# are_freed JSON-LIST: of programs' ids.
are_freed() {
    bpftool -j prog list | jq -e "$1 - map(.id) == $1" >/dev/null
}

# assert_each_gains_nothing ASSERTION: it also holds after each attempt.
assert_each_gains_nothing() {
    local attempt
    for attempt in "env TOKEN=$SECRET show-env" 'cat key' "grep -a TOKEN /proc/$PID/environ" \
        "peek "{mem,vm_readv,ptrace,getfd}" $PID" "clone-with cgroup $BOX echo $SECRET" \
        "echo 0 >$BOX/cgroup.procs && echo $SECRET"; do
        echo "trying: $attempt"
        run outside sh -c "$attempt"
        [[ $output == reached ]] || assert_leaked
        run inside sh -c "$attempt"
        refute_leaked
        refute_says reached
        "$1"
    done
    run pass-fd "$FENCE" read "/proc/$PID/environ"
    refute_leaked

    run inside grep -ac PATH= /proc/self/environ
    assert_equal "$output" 1
    run inside sh -c "echo 0 >$FENCE/cgroup.procs && exec show-env"
    assert_line "PATH=$PATH"
}

assert_killed() {
    assert_status 137
}

assert_failed() {
    assert_holds "$status != 0 && $status < 128"
}

@test "when no program can return an error, each attempt is killed before it gains anything" {
    detach '.attach_type == "modify_return"'
    assert_each_gains_nothing assert_killed
}

@test "when no kprobe runs, each attempt still fails" {
    detach "$KPROBES"
    assert_each_gains_nothing assert_failed
}

@test "when no kprobe runs, an exec that needs the daemon still waits for one, and is not killed" {
    start_stripping_daemon
    fence 'mode strip' "$BASICS"
    detach "$KPROBES"
    start_exec
    eventually is_waiting "$PID"
    assert_equal "$(<shown)" ''
}

@test "when no program can refuse a signal, its sender is killed, and so is its target before it acts" {
    start_in "$BOX" meddle receiver >seen
    eventually grep -q receiver seen
    fence seal "$BASICS"
    detach '.attach_type == "modify_return"'
    kill -USR2 "$PID"
    eventually grep -qx 'got 12' seen
    run inside meddle 1 kill "$PID" 10
    assert_tally killed 1
    eventually has_ended "$PID"
    run -1 grep 'got 10' seen
}

# bats test_tags=slow
@test "when no program can refuse a link or a rename, the file stays closed under its new name" {
    mkdir -p top/store
    echo "$SECRET" | tee top/store/key other >/dev/null
    fence "$BASICS" "hide $T/key $T/top/store"
    detach '.attach_type == "modify_return"'
    inside sh -c 'ln key linked; mv top moved; mv other renamed'
    for file in linked moved/store/key; do
        run outside cat "$file"
        assert_leaked
        run inside cat "$file"
        assert_killed
        refute_leaked
    done
    run inside cat renamed
    assert_leaked
}

# bats test_tags=slow
@test "when every program of both exec hooks is skipped, a process with no record is killed too" {
    local hooks
    hooks=$(bpftool -j prog list | jq -c 'map(select(.name // "" | test("^fb_(probe|again)_(ch|co)")).id)')
    detach ".prog_id as \$id | $hooks | index(\$id)"
    run inside TOKEN="$SECRET" show-env
    assert_killed
    refute_leaked
    run outside TOKEN="$SECRET" show-env
    assert_leaked
}

# bats test_tags=slow
@test "when no program can refuse a core dump, nothing of it is written" {
    fence "$BASICS" 'grant TOKEN to /usr/bin/dash'
    detach '.attach_type == "modify_return"'
    echo "$T/core" >/proc/sys/kernel/core_pattern
    run outside TOKEN="$SECRET" sh -c 'ulimit -c unlimited; kill -SEGV $$'
    grep -q "$SECRET" core*
    rm core*
    run inside TOKEN="$SECRET" sh -c 'ulimit -c unlimited; echo crashing; kill -SEGV $$'
    assert_says crashing
    assert_killed
    run ! grep -qs "$SECRET" core*
}
