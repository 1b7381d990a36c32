# Under lockdown the kernel cannot strip, so the daemon does, and nobody has to set anything.
load helpers
load bindings

setup() {
    set_up_bindings
}

teardown() {
    tear_down_bindings
}

# The last command did not call stripping a refusal, or send its user to a way around it.
refute_apology() {
    refute_says 'acts as'
    refute_says 'envfence exec'
}

@test "every guard works under lockdown" {
    grep -qF '[integrity]' /sys/kernel/security/lockdown
    fence "$BASICS"
    run inside TOKEN="$SECRET" show-env
    assert_refused
    run inside cat /proc/1/environ
    run inside peek ptrace 1
    run inside sh -c "echo 0 >$BOX/cgroup.procs"
    assert_events 'exec denied outsider TOKEN:not-allowed' 'environ denied' 'memory denied' 'cgroup denied'
    run inside show-env
    assert_ran
}

@test "tags and bindings strip, and status says that the daemon does it" {
    run outside TOKEN="$SECRET" show-env
    assert_leaked
    run fence 'mode strip' "$BASICS"
    assert_ran
    refute_apology
    policy job 'mode strip' "$BASICS"
    bind_cgroups 'job-* job'
    for cgroup in fence job-new; do
        try_token "$cgroup"
        assert_ran
        assert_line "PATH=$PATH"
        refute_leaked
    done
    assert_events 'exec stripped outsider TOKEN:not-allowed' 'exec stripped outsider TOKEN:not-allowed'
    assert_equal "$(host_status '"\(.can_strip) \(.strip_by)"')" 'true daemon'
    for output in "$(envfence status)" "$(envfence doctor)" "$(<"$DAEMON_LOG")"; do
        refute_says 'acts as'
    done
}

@test "under run a holder's tools work without its key, by themselves and through envfence exec" {
    policy run 'mode strip' "$BASICS" 'grant KEY'
    run as_alice KEY="$SECRET" sh -c 'show-env; exit $?'
    assert_leaked
    for tool in show-env 'envfence exec -- show-env'; do
        run as_alice KEY="$SECRET" envfence run -p run.policy -- sh -c "echo \${KEY:+held}; $tool; exit \$?"
        assert_ran
        assert_line held
        assert_line "PATH=$PATH"
        refute_leaked
        refute_apology
    done
    assert_events 'exec stripped holder KEY:not-granted'
}

@test "a shell that sources a .env goes on working, and its tools do not get the token" {
    printf '%s\n' "export API_TOKEN=$SECRET" 'export COLOUR=red' >.env
    script work '. ./.env' 'echo "shell ${API_TOKEN:+has it}"' 'env | sort | uniq' \
        'echo "$(printenv COLOUR) again"' 'sleep 0 & wait $!'
    run as_alice bash -e work
    assert_leaked
    for shell in bash dash; do
        run as_alice envfence run --quiet -p agent -- "$shell" -e work
        assert_ran
        assert_line 'shell has it'
        assert_line COLOUR=red
        assert_line 'red again'
        refute_leaked
    done
    assert_equal "$(events '"\(.action) \(.names[].name)"' | sort -u)" 'stripped API_TOKEN'
}
