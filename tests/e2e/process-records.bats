# local names pass only from an insider. Who is one is kept for each process and each fence.
load helpers

SHOW=/src/build/tests/programs/show-env

setup() {
    set_up_test
    RULES=("$BASICS" 'local STEP')
}

# The shell from start_shell, and a fork of it, may pass STEP on.
assert_insider() {
    ask 'STEP=1 show-env && (STEP=2 show-env; :)'
    assert_line STEP=1
    assert_line STEP=2
}

assert_outsider() {
    ask "(STEP=$SECRET show-env; :); STEP=$SECRET show-env"
    assert_refused
}

@test "a local name never comes in from outside, and an insider may pass it on" {
    fence "${RULES[@]}"
    run inside STEP="$SECRET" show-env
    assert_refused
    run inside env STEP=1 env show-env
    assert_line STEP=1
    assert_events 'exec denied outsider STEP:not-allowed'
}

@test "run withholds a local name from the caller's environment" {
    policy run "$BASICS" 'local *'
    run fenced -u "$ALICE" STEP="$SECRET" -- env OWN=1 show-env
    assert_line OWN=1
    refute_leaked
}

@test "a process record follows fork, posix_spawn and threads" {
    fence "${RULES[@]}"
    for way in fork posix_spawn thread thread-fork; do
        run inside exec-via "$way" "$SHOW" STEP=1
        assert_line STEP=1
    done
    # A thread that execs takes over its leader's process id, and goes on as an insider.
    script next 'STEP=2 show-env'
    run inside exec-via thread "$T/next" PATH="$PATH"
    assert_line STEP=2
}

@test "a process that was there before the tag is an outsider, until an exec of its own passes" {
    start_shell "$FENCE" sh
    fence "${RULES[@]}"
    assert_outsider
    assert_equal "$(fence_status .outsiders)" "[$PID]"
    ask 'sh -c "STEP=1 show-env"'
    assert_line STEP=1
    assert_outsider
}

@test "a process that is moved in is an outsider, even one from a fence with the same policy" {
    fence "${RULES[@]}"
    tag "$BOX/other" "${RULES[@]}"
    start_shell "$BOX/other" sh
    assert_insider
    move "$PID" "$FENCE"
    assert_outsider
}

@test "an insider that is moved out and back is an outsider" {
    fence "${RULES[@]}"
    start_shell "$FENCE" sh
    assert_insider
    move "$PID" "$BOX"
    move "$PID" "$FENCE"
    assert_outsider
}

@test "a process's state is kept per fence: an insider of the outer one is an outsider of the inner one" {
    fence "${RULES[@]}" 'local OUTER'
    tag "$FENCE/inner" "${RULES[@]}" 'allow OUTER'
    start_shell "$FENCE" sh
    move "$PID" "$FENCE/inner"
    assert_outsider
    assert_equal "$(events .policy | sort -u)" inner
    ask 'OUTER=1 show-env'
    assert_line OUTER=1
}

@test "insiders stay insiders, and outsiders outsiders, when the daemon dies and restarts" {
    start_in "$FENCE" sleep 600
    local outsider=$PID
    fence "${RULES[@]}"
    start_shell "$FENCE" sh
    stop_daemon KILL
    assert_insider
    start_daemon
    assert_insider
    assert_equal "$(fence_status .outsiders)" "[$outsider]"
}

@test "swapping the policy keeps each process's record" {
    start_in "$FENCE" sleep 600
    local outsider=$PID
    fence "$BASICS"
    start_shell "$FENCE" sh
    fence 'mode strip' "$BASICS"
    fence "${RULES[@]}"
    assert_insider
    assert_equal "$(fence_status .outsiders)" "[$outsider]"
}

@test "leaving audit makes every process an outsider" {
    fence 'mode audit' "${RULES[@]}"
    start_shell "$FENCE" STEP="$SECRET" sh
    fence "${RULES[@]}"
    assert_outsider
    run inside peek vm_readv "$PID"
    assert_refused

    start_shell "$FENCE" sh
    assert_insider
    fence 'mode audit' "${RULES[@]}"
    fence "${RULES[@]}"
    assert_outsider
}

@test "untagging and tagging again makes every process an outsider" {
    fence "${RULES[@]}"
    start_shell "$FENCE" sh
    assert_insider
    envfence untag "$FENCE"
    fence "${RULES[@]}"
    assert_outsider
}

@test "a process that reuses an insider's process id is an outsider" {
    fence "${RULES[@]}"
    # In one go, so that the kernel has had no time to free the first process.
    run outside sh -c "for round in 1 2 3 4 5; do
        clone-with pid 30000 enter $FENCE PATH=\$PATH env STEP=1 true && echo insider
        clone-with pid 30000 enter $FENCE STEP=$SECRET show-env; done"
    assert_refused
    assert_equal "$(grep -cx insider <<<"$output")" 5
    assert_equal "$(events '[.pid, .caller]' | uniq -c | xargs)" '5 [30000,outsider]'
}
