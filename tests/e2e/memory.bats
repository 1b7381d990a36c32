# From inside a fence, only the memory of its insiders can be reached.
load helpers

WAYS=(mem vm_readv ptrace getfd perf)

setup() {
    set_up_test
    # Debian forbids perf to ordinary users, and lets root use it without asking the hook.
    echo 1 >/proc/sys/kernel/perf_event_paranoid
}

# assert_reached CGROUP: from there, every way reaches $PID.
assert_reached() {
    for way in "${WAYS[@]}"; do
        run within "$1" -u "$ALICE" peek "$way" "$PID"
        assert_ran
        [[ $output == reached ]] || assert_leaked
    done
}

# assert_out_of_reach CGROUP
assert_out_of_reach() {
    for way in "${WAYS[@]}"; do
        run within "$1" -u "$ALICE" peek "$way" "$PID"
        assert_status 126
        [[ $output =~ 'Operation not permitted'|'Permission denied' ]]
        refute_leaked
    done
    assert_equal "$(events '[.kind, .action, .target_pid]' | uniq -c | xargs)" \
        "${#WAYS[@]} [memory,denied,$PID]"
}

@test "mem, process_vm_readv, ptrace, pidfd_getfd and perf are refused against a process outside" {
    fence "$BASICS"
    start_in "$BOX" -u "$ALICE" TOKEN="$SECRET" sleep 600
    assert_reached "$BOX"
    assert_out_of_reach "$FENCE"
}

@test "they are refused against a process that was in the cgroup before the tag" {
    start_in "$FENCE" -u "$ALICE" TOKEN="$SECRET" sleep 600
    assert_reached "$FENCE"
    fence "$BASICS"
    assert_out_of_reach "$FENCE"
}

@test "they are refused against an insider of another fence" {
    fence "$BASICS"
    tag "$BOX/other" "$BASICS" 'allow TOKEN'
    start_in "$BOX/other" -u "$ALICE" TOKEN="$SECRET" sleep 600
    assert_reached "$BOX/other"
    assert_out_of_reach "$FENCE"
}

@test "they are refused from an inner fence against an insider of the outer one" {
    fence "$BASICS" 'allow TOKEN'
    tag "$FENCE/inner" "$BASICS"
    start_in "$FENCE" -u "$ALICE" TOKEN="$SECRET" sleep 600
    assert_reached "$FENCE"
    assert_out_of_reach "$FENCE/inner"
}

@test "they are refused against a holder of a grant in the same fence" {
    fence "$BASICS" 'grant TOKEN to /usr/bin/sleep'
    start_in "$FENCE" -u "$ALICE" TOKEN="$SECRET" sleep 600
    assert_reached "$BOX"
    assert_out_of_reach "$FENCE"
}

@test "audit lets them through and logs each" {
    fence 'mode audit' "$BASICS"
    start_in "$BOX" -u "$ALICE" TOKEN="$SECRET" sleep 600
    assert_reached "$FENCE"
    assert_equal "$(events '[.kind, .action]' | uniq -c | xargs)" "${#WAYS[@]} [memory,logged]"
}

@test "holders and outsiders cannot open their own environ or mem; other insiders can" {
    local try='true </proc/$$/environ; echo environ $?; true </proc/$$/mem; echo mem $?'
    cp /usr/bin/dash agent
    start_shell "$FENCE" TOKEN="$SECRET" sh
    fence "$BASICS" "grant TOKEN to $T/agent"
    ask "$try"
    assert_line 'environ 2'
    assert_line 'mem 2'
    run inside TOKEN="$SECRET" ./agent -c "$try"
    assert_line 'environ 2'
    assert_line 'mem 2'
    run inside ./agent -c "$try"
    assert_equal "$output" $'environ 0\nmem 0'
    assert_equal "$(events '"\(.kind) \(.caller)"' | paste -sd ,)" \
        'environ outsider,memory outsider,environ holder,memory holder'
}

@test "strace follows the caller's own children" {
    policy run "$BASICS"
    run fenced -u "$ALICE" -- strace -f -e trace=execve,write sh -c '/bin/echo traced; :'
    assert_ran
    assert_says 'execve("/bin/echo"'
    assert_says 'write(1, "traced\n"'
    assert_events
}

@test "gdb runs, stops and reads the caller's own child" {
    policy run "$BASICS" 'local *'
    run fenced -u "$ALICE" -- gdb -nx -q -batch -ex starti -ex 'x/s *(char **)($sp + 8)' -ex continue \
        /src/build/tests/programs/show-env
    assert_says '"/src/build/tests/programs/show-env"'
    assert_says 'exited normally'
    assert_events
}
