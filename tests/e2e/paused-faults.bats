# The daemon dies, or a call fails it, at each step of stripping an exec.
load helpers
load paused

# All that the daemon does to the process, and all that it asks of the guard.
STEPS=(ptrace bpf process_vm_readv process_vm_writev wait4 waitid)

setup() {
    set_up_paused
}

teardown() {
    tear_down_paused
}

has_ended_or_lost_daemon() {
    grep -q 'killed by SIGKILL' calls || { [[ -s ended ]] && daemon_is_running; }
}

# exec_with_fault CALL NUMBER FAULT: strace injects the fault at that call, if it comes to it.
exec_with_fault() {
    trace_daemon -e trace="$1" -e inject="$1:$3:when=$2"
    start_exec -u "$ALICE"
    eventually has_ended_or_lost_daemon
    if grep -q 'killed by SIGKILL' calls; then
        await_daemon_end
        start_stripping_daemon
    fi
    finish_exec
    kill "$TRACER" 2>/dev/null || true
    eventually has_ended "$TRACER"
    daemon_is_running || { await_daemon_end && start_stripping_daemon; }
    echo "$3 at $1 $2: status $status"
    refute_leaked
    [[ $status == @(0|126|137) ]]
    ((status != 0)) || assert_was_stripped
    assert_equal "$(<"$FENCE/cgroup.procs")" ''
    ENDINGS+=" $status"
}

@test "wherever the daemon is killed, the exec ends stripped, refused or killed, and nothing is left behind" {
    local call number
    for call in "${STEPS[@]}"; do
        for ((number = 1; ; number++)); do
            exec_with_fault "$call" "$number" signal=KILL
            grep -q 'killed by SIGKILL' calls || break
        done
        assert_was_stripped
    done
    output=$ENDINGS
    assert_says 137
}

@test "if the daemon cannot attach, read or write, the exec does not run with the value, and the next works" {
    for call in ptrace process_vm_readv process_vm_writev; do
        exec_with_fault "$call" 1+ error=EPERM
        grep -q INJECTED calls
        run inside TOKEN="$SECRET" show-env
        assert_was_stripped
    done
}
