# The guard outlives the daemon, and no command pretends that there is a guard when there is none.
load helpers

program_ids() {
    bpftool -j link list | jq -c '[.[].prog_id] | sort'
}

# set_state_version BYTE: changes the low byte of the pinned state's version.
set_state_version() {
    local -a value
    read -ra value <<<"$(bpftool -j map lookup pinned "$PINS/state" key 0 0 0 0 | jq -r '.value | join(" ")')"
    bpftool map update pinned "$PINS/state" key 0 0 0 0 value "$1" "${value[@]:1}"
}

@test "status and the log name the back end" {
    local backend=$(has_bpf_lsm && echo lsm || echo fmod_ret)
    assert_equal "$(envfence status --json | jq -c '[.live, .backend, .daemon_pid, (.skipped | type)]')" \
        "[true,\"$backend\",$DAEMON_PID,\"number\"]"
    for output in "$(as_alice envfence status)" "$(<"$DAEMON_LOG")" "$(envfence doctor)"; do
        output=${output,,}
        assert_says "$backend"
    done
}

@test "only a kernel that can preempt and lacks the bpf LSM has a weakness, and run -v and status say it" {
    local weakness=$(host_status .weakness)
    policy run "$BASICS"
    run as_alice envfence run --quiet -p run.policy -- true
    assert_equal "$status $output" '0 '
    run as_alice envfence run -p run.policy -- true
    refute_says warning
    run as_alice envfence run -v -p run.policy -- true
    assert_ran
    if has_bpf_lsm || [[ $(uname -v) != *PREEMPT* ]]; then
        assert_equal "$weakness" null
        refute_says warning
        return
    fi
    output=$(grep '^envfence: warning: ' <<<"$output")
    assert_equal "$(wc -l <<<"$output")" 1
    for output in "$output" "$(as_alice envfence status)" "$(<"$DAEMON_LOG")" "$(envfence doctor)"; do
        assert_says "$weakness"
        assert_says skip
    done
}

@test "--require-lsm starts only where the bpf LSM is active" {
    stop_daemon
    if has_bpf_lsm; then
        start_daemon --require-lsm
        envfence status
    else
        run timeout 100 envfence daemon --require-lsm
        assert_status 1
        assert_says lsm=
        refute_says ready
    fi
}

@test "a second daemon, or an ordinary user's, does not start and harms nothing" {
    fence "$BASICS"
    run timeout 100 envfence daemon
    assert_status 1
    run as_alice timeout 100 envfence daemon
    assert_status 1
    assert_says root
    assert_equal "$(fence_status .policy)" fence
}

@test "after kill -9 every guard holds, and the next daemon adopts programs, fences and events" {
    fence "$BASICS" 'deny TOKEN'
    policy run "$BASICS"
    start_shell "$BOX" -u "$ALICE" envfence run --quiet -p run.policy -- sh
    local programs=$(program_ids)
    stop_daemon KILL

    run inside TOKEN="$SECRET" show-env
    assert_refused
    run inside cat "/proc/$$/environ"
    assert_refused
    run inside peek ptrace $$
    assert_refused
    run inside sh -c "echo 0 >$BOX/cgroup.procs"
    assert_refused
    ask "TOKEN=$SECRET show-env"
    assert_refused
    run inside show-env
    assert_ran

    start_daemon
    assert_equal "$(program_ids)" "$programs"
    assert_equal "$(events '"\(.kind) \(.policy) \(.owner)"' | paste -sd ,)" \
        "exec fence 0,environ fence 0,memory fence 0,cgroup fence 0,exec run $ALICE"
    assert_equal "$(events '.names[]?.rule // empty')" fence.policy:2
    assert_equal "$(envfence status --json | jq -c "[.fences[] | select(.cgroup | contains(\"${BOX##*/}\"))
        | [.policy, .owner, .origin]] | sort")" "[[\"fence\",0,\"tag\"],[\"run\",$ALICE,\"run\"]]"

    policy fence "$BASICS" 'allow EDITED'
    envfence reload
    run inside EDITED=1 show-env
    assert_ran
}

@test "with the daemon stopped the fence holds, status fails, and run starts nothing" {
    fence "$BASICS"
    policy run "$BASICS"
    stop_daemon
    run inside TOKEN="$SECRET" show-env
    assert_refused
    run envfence status
    assert_status 1
    run fenced -u "$ALICE" -- touch w/started
    assert_status 125
    assert_says 'envfence daemon'
    [[ ! -e w/started ]]
}

@test "pinned state of an unknown version is left enforcing, with a message" {
    fence "$BASICS"
    stop_daemon
    set_state_version 99
    run timeout 100 envfence daemon
    set_state_version 3
    assert_status 1
    assert_says 'version 99'
    assert_says unload
    run inside TOKEN="$SECRET" show-env
    assert_refused
}

@test "unload removes the guard and every tag, and after it no command reports a fence" {
    fence "$BASICS"
    policy run "$BASICS"
    unload_guard
    run inside TOKEN="$SECRET" show-env
    assert_leaked
    [[ ! -e $PINS ]]
    eventually has_no_programs
    run envfence status
    assert_status 1
    run fence "$BASICS"
    assert_status 1
    run fenced -- touch started
    assert_status 125
    [[ ! -e started ]]
    stop_daemon
}

has_no_programs() {
    [[ $(program_ids) == '[]' ]]
}
