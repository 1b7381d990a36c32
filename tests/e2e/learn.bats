# `learn` on a running command. tests/cli/learn.bats has the proposal's text.
load helpers
load ../learn/learn

@test "the policy learned from a shell session runs it under enforce, and keeps secrets out" {
    assert_learns bash_adhoc.sh
}

@test "learn warns, protects nothing, returns the status, and tells inherited names from local ones" {
    run as_alice NPM_TOKEN="$SECRET" FLAVOUR=x envfence learn -o w/a.policy -- \
        sh -c 'env MINE=1 FLAVOUR=y show-env; cat /proc/$$/environ >/dev/null; exit 3'
    assert_status 3
    assert_says 'nothing is protected'
    assert_leaked
    run cat w/a.policy
    assert_says $'# Set by env\nlocal MINE\n'
    assert_line '# allow FLAVOUR'
    assert_says '# grant NPM_TOKEN  # WARNING'
    assert_says 'ended with status 3'
    assert_says "INCOMPLETE: cat opened a process's environment"
    refute_says 'local FLAVOUR'
    refute_leaked

    run as_alice NPM_TOKEN="$SECRET" FLAVOUR=x envfence learn --withhold -p w/a.policy -o w/b.policy \
        -- sh -c 'env MINE=1 FLAVOUR=y show-env'
    assert_ran
    refute_leaked
    assert_equal "$(grep '^[a-z]' w/b.policy)" $'include a.policy\nlocal FLAVOUR'
}

@test "a file that appears meanwhile is kept, and a command that is not found leaves none" {
    run as_alice envfence learn -o w/a.policy -- env MINE=1 sh -c 'echo precious >w/a.policy'
    assert_status 125
    assert_line 'local MINE'
    assert_equal "$(<w/a.policy)" precious
    run -127 as_alice envfence learn -o w/b.policy -- no-such-command
    [[ ! -e w/b.policy ]]
}

@test "a signal ends the command, and what was learned until then is written" {
    start_in "$BOX" envfence learn -o a.policy -- env MINE=1 sh -c ': >started; exec sleep 600'
    eventually test -e started
    kill "$PID"
    eventually has_ended "$PID"
    grep -qx 'local MINE' a.policy
}

# bats test_tags=slow
@test "a run with more events than the daemon keeps is learned whole" {
    local stem=$(printf 'N%.0s' {1..240})
    run outside envfence learn -o a.policy -- sh -c "FIRST=1 /bin/true
        export $(echo "$stem"{a..z}=1 "$stem"{A..T}=1)
        for round in $(echo {1..110}); do show-env >/dev/null; done"
    assert_ran
    refute_says incomplete
    grep -qw FIRST a.policy
    assert_equal "$(grep -o "$stem" a.policy | wc -l)" 46
    run events '.names[]?.name | select(. == "FIRST")'
    assert_equal "$output" ''
}

@test "inherited names crowd nothing out, and too many new ones are admitted and learned in turns" {
    local stem=$(printf 'N%.0s' {1..240}) old new
    old=("OLD$stem"{a..z}{a..d}=1)
    new=("NEW$stem"{a..z}{a..c}=1)
    run outside "${old[@]}" envfence learn -o a.policy -- env "${new[@]}" true
    assert_says 'incomplete: an exec had more names than an event holds'
    assert_equal "$(grep -c '^# allow OLD' a.policy)" 104
    run outside envfence learn -p a.policy -o b.policy -- env "${new[@]}" true
    refute_says incomplete
    run outside envfence run --fail-on-violation -p b.policy -- env "${new[@]}" true
    assert_ran
}

@test "a daemon that restarts meanwhile makes the proposal incomplete, and without one nothing runs" {
    start_shell "$BOX" envfence learn -o a.policy -- sh
    stop_daemon
    run outside envfence learn -o b.policy -- touch started
    assert_status 125
    [[ ! -e started && ! -e b.policy ]]
    start_daemon
    ask 'LATER=1 show-env'
    echo exit >&"$QUESTIONS"
    eventually has_ended "$PID"
    grep -q '^# INCOMPLETE: events were lost (1)' a.policy
}
