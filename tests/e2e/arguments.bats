# Under `seal`, the arguments of holders and of processes outside cannot be read.
load helpers

setup() {
    set_up_test
    script w/server 'sleep 600'
    start_in "$BOX" -u "$ALICE" w/server "--token=$SECRET"
}

@test "arguments: ps lists a process outside by its name alone, and one inside in full" {
    local tool='w/server --port=1 >/dev/null 2>&1 3>&- & sleep 1; ps axww -o args; pgrep -x server; kill $!'
    policy run "$BASICS"
    run fenced -u "$ALICE" -- sh -c "$tool"
    assert_leaked
    policy run "$BASICS" seal
    run outside -u "$ALICE" envfence run -p run.policy -- sh -c "exec >w/out 2>&1; $tool"
    refute_says violation
    run cat w/out
    refute_leaked
    assert_line '[server]'
    assert_line '/bin/sh w/server --port=1'
    assert_line "$PID"
    assert_equal "$(events 'select(.kind == "arguments")')" ''
}

@test "no other path or descriptor gives them, and why explains" {
    fence "$BASICS" seal
    run inside -u "$ALICE" cat /proc/cmdline /proc/self/cmdline /proc/2/cmdline
    assert_ran
    assert_events
    for way in "cat /proc/$PID/cmdline" "cat /proc/$PID/task/$PID/cmdline" "open-via reopen /proc/$PID/cmdline" \
        "unshare -Urm sh -c 'mount --bind /proc/$PID/cmdline w/server && cat w/server'"; do
        run outside -u "$ALICE" sh -c "{ $way; } | tr '\0' ' '"
        assert_says /bin/sh
        run inside -u "$ALICE" sh -c "$way"
        assert_says 'Permission denied'
        refute_says /bin/sh
    done
    run pass-fd "$FENCE" read "/proc/$PID/cmdline"
    assert_says 'the descriptor was withheld'
    run envfence why
    assert_says "access to the arguments of server, PID $PID"
}

@test "a holder reads its own arguments, and its tools do not" {
    local agent='read -r own </proc/$$/cmdline; echo "own: ${#own}"; tr "\0" " " </dev/null; sh -c "cat /proc/$$/cmdline | tr -d \\\\0"; true'
    policy run "$BASICS" seal 'mode strip'
    run fenced -u "$ALICE" -- sh -c "$agent" "$SECRET"
    assert_leaked
    policy run "$BASICS" seal 'mode strip' 'grant KEY'
    run fenced -u "$ALICE" KEY=1 -- sh -c "$agent" "$SECRET"
    refute_says 'own: 0'
    assert_says 'Permission denied'
    refute_leaked
}
