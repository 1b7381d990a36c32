# A descriptor that a fenced process could not have opened does not reach it ready-made.
load helpers

setup() {
    set_up_test
    start_in "$BOX" TOKEN="$SECRET" sleep 600
}

# assert_withheld KIND read|write FILE
assert_withheld() {
    run pass-fd "$FENCE" "${@:2}"
    assert_line 'the descriptor arrived'
    [[ $1 != environ ]] || assert_leaked
    fence "$BASICS"
    run pass-fd "$FENCE" "${@:2}"
    assert_says 'the descriptor was withheld'
    refute_leaked
    assert_events "$1 denied"
}

@test "a descriptor for an outside environ is not received over a socket" {
    assert_withheld environ read "/proc/$PID/environ"
}

@test "a descriptor for an outside mem is not received over a socket" {
    assert_withheld memory read "/proc/$PID/mem"
}

@test "a descriptor for an outside cgroup.procs is not received over a socket" {
    assert_withheld cgroup write "$BOX/cgroup.procs"
}

@test "descriptors for ordinary files, other /proc files and the fence's own cgroup are received" {
    fence "$BASICS"
    echo ordinary >environ
    run pass-fd "$FENCE" read environ
    assert_line ordinary
    run pass-fd "$FENCE" read "/proc/$PID/comm"
    assert_line sleep
    run pass-fd "$FENCE" write "$FENCE/cgroup.procs"
    assert_ran
    assert_events
}

@test "run does not pass on descriptors for an outside environ, mem or cgroup, but does others" {
    local list='for n in 5 6 7 8; do readlink /proc/$$/fd/$n; done; grep -a TOKEN <&5'
    policy run "$BASICS"
    echo ordinary >file
    exec 5<"/proc/$PID/environ" 6<"/proc/$PID/mem" 7>"$BOX/cgroup.procs" 8<file
    run fenced -- sh -c "$list"
    assert_line "$T/file"
    refute_leaked
    [[ $'\n'$output != *$'\n'/@(proc|sys)/* ]]
    run outside sh -c "$list"
    assert_leaked
}

@test "run does not pass on an outside environ as standard input either" {
    policy run "$BASICS"
    run outside grep -a TOKEN <"/proc/$PID/environ"
    assert_leaked
    run fenced -- grep -a TOKEN <"/proc/$PID/environ"
    refute_leaked
    run fenced -- cat <<<ordinary
    assert_line ordinary
}
