# A holder that crashes leaves no core, wherever the host puts cores.
load helpers

setup() {
    set_up_test
    policy run "$BASICS" 'mode strip' 'grant KEY'
}

teardown() {
    echo core >/proc/sys/kernel/core_pattern
    tear_down_test
}

# crash SIGNAL [WORD...]: a shell that has the key, and has lifted its limit, is ended by the signal.
crash() {
    run outside -u "$ALICE" KEY="$SECRET" env --default-signal "${@:2}" sh -c "ulimit -c unlimited; kill -$1 \$\$"
    assert_status $((128 + $(kill -l "$1")))
}

@test "a holder's crash or SIGQUIT writes no core and keeps its status, and a tool's crash writes one" {
    echo "$T/w/core.%p" >/proc/sys/kernel/core_pattern
    crash QUIT
    grep -q "$SECRET" w/core.*
    rm w/core.*
    for signal in QUIT SEGV ABRT; do
        crash "$signal" envfence run -q -p run.policy
    done
    assert_equal "$(ls w)" ''
    assert_events 'core denied' 'core denied' 'core denied'
    run as_alice envfence why
    assert_says 'would have held secrets'

    run fenced -u "$ALICE" KEY="$SECRET" -- sh -c 'sh -c "ulimit -c unlimited; kill -SEGV \$\$"; true'
    run -1 grep -q "$SECRET" w/core.*
}

@test "a collector such as systemd-coredump is not started for a holder" {
    script collector "exec >$T/w/part; cat /proc/\$1/environ -; mv $T/w/part $T/w/collected"
    echo "|$T/collector %P" >/proc/sys/kernel/core_pattern
    crash SEGV envfence run -q -p run.policy
    assert_events 'core denied'
    assert_equal "$(ls w)" ''
    crash SEGV
    eventually test -e w/collected
    grep -q "$SECRET" w/collected
}
