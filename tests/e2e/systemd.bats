# needs: systemd
# With systemd as PID 1 and an ordinary user's own service manager, which owns its cgroup files.
load helpers

USER_CGROUP=$CGROUPS/user.slice/user-$ALICE.slice/user@$ALICE.service

setup_file() {
    systemctl start "user@$ALICE.service"
}

setup() {
    set_up_test
    policy run "$BASICS"
}

# as_user_service [OPTION...] COMMAND...
as_user_service() {
    as_alice XDG_RUNTIME_DIR="/run/user/$ALICE" systemd-run --user --quiet --same-dir -E PATH "$@"
}

has_no_run_cgroup() {
    [[ ! $(find "$USER_CGROUP" -name 'envfence-*') ]]
}

@test "under user@.service a command of run cannot leave, though the user owns the cgroups" {
    script escape "mkdir -p $USER_CGROUP/free && echo 0 >$USER_CGROUP/free/cgroup.procs &&" \
        "TOKEN=$SECRET show-env"
    run as_user_service --pipe ./escape
    assert_leaked
    run as_user_service --pipe /src/build/envfence run --quiet -p run.policy -- sh -c 'cat /proc/self/cgroup; ./escape'
    assert_refused
    [[ ${lines[0]} == "0::${USER_CGROUP#"$CGROUPS"}/"*.service/envfence-* ]]
    run as_user_service --pipe /src/build/envfence run --quiet -p run.policy -- \
        clone-with cgroup "$USER_CGROUP/free" true
    assert_status 126
}

@test "stopping the caller's unit ends the whole run, and its cgroup goes" {
    as_user_service --unit=agent /src/build/envfence run --quiet -p run.policy -- \
        sh -c 'setsid sleep 600 & echo $! >w/child; wait'
    eventually test -s w/child
    as_alice XDG_RUNTIME_DIR="/run/user/$ALICE" systemctl --user stop agent
    eventually has_ended "$(<w/child)"
    eventually has_no_run_cgroup
}

@test "a running service can be tagged, and the tag goes when the service stops" {
    local FENCE=$CGROUPS/system.slice/tagged.service
    mkfifo go
    systemd-run --quiet --unit=tagged --same-dir -E TOKEN="$SECRET" \
        sh -c 'env >before; read -r _ <go; env >after 2>&1; echo >done; read -r _ <go'
    eventually test -s before
    envfence tag "$FENCE" -p run.policy
    echo >go
    eventually test -s 'done'
    grep -q "$SECRET" before
    run cat after
    assert_says 'Operation not permitted'
    refute_leaked
    systemctl stop tagged
    assert_equal "$(fence_status .policy)" ''
}

@test "as a Type=notify service the daemon reports ready, and its events are journal fields" {
    stop_daemon
    systemd-run --quiet --unit=guard -p Type=notify /src/build/envfence daemon
    fence "$BASICS"
    run inside FOR_THE_JOURNAL="$SECRET" $'HOSTILE\n\e[31m=1' show-env
    assert_refused
    eventually journal_has_event
    run journalctl -u guard -o export
    systemctl stop guard
    refute_leaked
    refute_says $'\e'
    assert_line ENVFENCE_KIND=exec
    assert_line ENVFENCE_ACTION=denied
    assert_line ENVFENCE_POLICY=fence
    [[ $output =~ ENVFENCE_NAMES?=FOR_THE_JOURNAL ]]
}

journal_has_event() {
    journalctl -u guard -o cat | grep -q FOR_THE_JOURNAL
}

@test "doctor names the user's service manager as a way around a fence" {
    run as_alice XDG_RUNTIME_DIR="/run/user/$ALICE" envfence doctor
    assert_says "/run/user/$ALICE/"
}
