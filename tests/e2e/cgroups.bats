# No process in an enforcing fence can move itself or another out of it, even where it owns the
# cgroup files.
load helpers

setup() {
    set_up_test
    mkdir "$BOX/elsewhere" "$FENCE/sub"
    chown -R "$ALICE" "$BOX"
}

assert_in_cgroup() {
    assert_equal "$(<"/proc/$1/cgroup")" "0::${2#"$CGROUPS"}"
}

@test "a process cannot move itself out, as an ordinary user or as root" {
    local leave="echo 0 >$BOX/elsewhere/cgroup.procs && TOKEN=$SECRET exec show-env"
    run inside -u "$ALICE" sh -c "$leave"
    assert_leaked
    fence "$BASICS"
    for user in "$ALICE" 0; do
        run inside -u "$user" sh -c "$leave"
        assert_refused
    done
    assert_events 'cgroup denied' 'cgroup denied'
}

@test "a process cannot move another out, to a sibling, the parent or the root" {
    fence "$BASICS"
    start_in "$FENCE" sleep 600
    for destination in "$BOX/elsewhere" "$BOX" "$CGROUPS"; do
        run inside sh -c "echo $PID >$destination/cgroup.procs"
        assert_refused
    done
    assert_in_cgroup "$PID" "$FENCE"
    run outside sh -c "echo $PID >$BOX/elsewhere/cgroup.procs"
    assert_in_cgroup "$PID" "$BOX/elsewhere"
}

@test "a thread cannot leave through cgroup.threads" {
    mkdir -p "$BOX/elsewhere/"{fence,sibling}
    local FENCE=$BOX/elsewhere/fence leave="echo 0 >$BOX/elsewhere/sibling/cgroup.threads"
    echo threaded | tee "$FENCE/cgroup.type" >"$BOX/elsewhere/sibling/cgroup.type"
    run inside sh -c "$leave && cat /proc/self/cgroup"
    assert_says /sibling
    fence "$BASICS"
    run inside sh -c "$leave"
    assert_refused
}

@test "a second cgroup mount and a bind mount are no way out" {
    mkdir second
    touch innocent
    fence "$BASICS"
    run inside unshare -m sh -c 'mount -t cgroup2 none second && echo 0 >second/cgroup.procs'
    assert_refused
    run inside unshare -m sh -c "mount --bind $BOX/cgroup.procs innocent && echo 0 >innocent"
    assert_refused
    assert_events 'cgroup denied' 'cgroup denied'
}

@test "clone3 cannot start a child in a cgroup outside" {
    local escape=(clone-with cgroup "$BOX/elsewhere" env TOKEN="$SECRET" show-env)
    run inside -u "$ALICE" "${escape[@]}"
    assert_leaked
    fence "$BASICS"
    run inside -u "$ALICE" "${escape[@]}"
    assert_status 126
    assert_says 'Function not implemented'
    assert_events 'cgroup denied'
}

@test "moves between the sub-cgroups of one fence work, and keep a process an insider" {
    fence "$BASICS" 'local STEP'
    run inside -u "$ALICE" sh -ec "mkdir $FENCE/new
        for to in $FENCE/sub $FENCE/new $FENCE; do echo 0 >\$to/cgroup.procs; STEP=1 cat /proc/self/cgroup; done"
    assert_ran
    assert_says /fence/new
    assert_events
}

@test "a process in an inner fence cannot move to the outer one" {
    fence "$BASICS"
    tag "$FENCE/sub" "$BASICS"
    run within "$FENCE/sub" sh -c "echo 0 >$FENCE/cgroup.procs"
    assert_refused
    assert_equal "$(events .policy)" sub
}

@test "other cgroup files outside the fence can still be read and written" {
    fence "$BASICS"
    run inside sh -ec "cat $BOX/cgroup.procs; echo 5 >$BOX/elsewhere/cgroup.max.depth"
    assert_line "$$"
    assert_equal "$(<"$BOX/elsewhere/cgroup.max.depth")" 5
    assert_events
}

@test "a process that an insider pulls in is an outsider, and keeps its secrets" {
    fence "$BASICS"
    start_in "$BOX/elsewhere" -u "$ALICE" TOKEN="$SECRET" sleep 600
    run inside -u "$ALICE" sh -c "echo $PID >$FENCE/cgroup.procs && exec peek vm_readv $PID"
    assert_refused
    assert_in_cgroup "$PID" "$FENCE"
    assert_equal "$(fence_status .outsiders)" "[$PID]"
}

@test "audit lets a process leave, and logs it" {
    fence 'mode audit' "$BASICS"
    run inside sh -c "echo 0 >$BOX/elsewhere/cgroup.procs && cat /proc/self/cgroup"
    assert_says /elsewhere
    assert_events 'cgroup logged'
}

@test "the command of run cannot go back to the caller's cgroup, which the user owns" {
    policy run "$BASICS"
    run fenced -u "$ALICE" -- sh -c "echo 0 >$BOX/cgroup.procs"
    assert_refused
    assert_events 'cgroup denied'
}
