# Bindings, and the launchers that execute themselves in a new cgroup.
load helpers
load bindings

setup() {
    set_up_bindings
}

teardown() {
    tear_down_bindings
}

@test "reload binds old cgroups, new ones are bound as they are made, and removing the line frees them" {
    try_token job-old; assert_leaked
    bind_cgroups 'job-free lax' 'job-* strict'
    try_token job-old; assert_refused
    try_token job-new/below; assert_refused
    try_token job-free; assert_leaked
    try_token other/job-new; assert_leaked
    run within "$BOX/job-new/below" show-env; assert_ran
    assert_equal "$(FENCE=$BOX/job-new fence_status '[.policy, .origin]')" '["strict","binding"]'
    assert_equal "$(envfence reload)" '0 fences changed; 2 bindings'
    bind_cgroups 'job-old strict'
    try_token job-new/below; assert_leaked
    try_token job-newer; assert_leaked
    try_token job-old; assert_refused
}

@test "bindings apply at the daemon's start, with the daemon dead, and after a start with a bad line" {
    stop_daemon
    try_token job-old; assert_leaked
    write_bindings 'job-* strict'
    start_daemon
    try_token job-old; assert_refused
    stop_daemon KILL
    try_token job-new; assert_refused
    rmdir "$BOX/job-new"
    echo 'job-* lax' >"$BINDINGS"
    start_daemon
    run cat "$DAEMON_LOG"
    assert_says "$BINDINGS:1: "
    try_token job-new; assert_refused
    assert_equal "$(events '"\(.policy) \(.fence)"' | tail -n 2 | uniq)" "strict $HERE/job-new"
}

@test "a reload that is refused leaves old and new cgroups with the bindings that they had" {
    bind_cgroups 'fence strict' 'job strict'
    write_bindings 'fence lax' 'job missing'
    run envfence reload; assert_status 2; assert_says missing.policy
    write_bindings '* lax'
    chmod 666 "$BINDINGS"
    run envfence reload; assert_status 2; assert_says "$BINDINGS"
    chmod 644 "$BINDINGS"
    mkdir "$BOX/init"
    for pid in 1 "$DAEMON_PID"; do
        move "$pid" "$BOX/init"
        run envfence reload
        move "$pid" "$CGROUPS"
        assert_status 2; assert_says "$HERE/init holds"
    done
    try_token fence; assert_refused
    try_token job; assert_refused
}

@test "a tag outranks a binding, and run keeps its own policy where a binding would match" {
    bind_cgroups '* strict'
    envfence tag "$FENCE" -p lax.policy
    envfence reload
    try_token fence; assert_leaked
    envfence untag "$FENCE"
    envfence reload
    try_token fence; assert_refused
    policy run "$BASICS" 'allow TOKEN'
    run fenced TOKEN="$SECRET" -- show-env
    assert_leaked
}

@test "an edited policy reaches old and new cgroups, and a holder keeps its grant" {
    policy job "$BASICS" 'grant TOKEN under /usr/bin/dash'
    bind_cgroups 'job-* job'
    mkdir "$BOX/job-1"
    start_shell "$BOX/job-1" TOKEN="$SECRET" sh
    policy job "$BASICS" 'allow COLOUR' 'grant ANOTHER TOKEN under /usr/bin/dash'
    envfence reload
    ask 'COLOUR=red show-env'; assert_leaked
    ask 'ANOTHER=1 show-env'; assert_refused
    mkdir "$BOX/job-2"
    run within "$BOX/job-2" COLOUR=red TOKEN="$SECRET" sh -c show-env; assert_leaked
    try_token job-2; assert_refused
}

@test "cgroups that are made during reloads or after them are all bound, and no reload fails" {
    bind_cgroups 'job-* strict'
    python3 -c 'import os, sys, time
for n in range(400):
    if os.path.exists("stop"): break
    os.mkdir(f"{sys.argv[1]}/job-{n}"); time.sleep(0.02)' "$BOX" 3>&- &
    eventually test -d "$BOX/job-0"
    for round in 1 2 3 4 5 6; do
        policy strict "$BASICS" "allow ROUND_$round"
        envfence reload
    done
    touch stop
    wait $!
    # The daemon hears of each while its mkdir is still under way.
    mkdir "$BOX"/job-late-{1..100}
    assert_equal "$(envfence status --json | jq -r '.fences[] | select(.origin == "binding").cgroup' | sort)" \
        "$(find "$BOX" -name 'job-*' -printf "$HERE/%P\n" | sort)"
    assert_equal "$(envfence reload)" '0 fences changed; 1 binding'
}

# A copy of env(1) stands in for systemd 255's executor, which Debian 12 does not have.
@test "a launcher's own exec is not judged, and what it starts comes from outside" {
    local granted=/src/build/tests/programs/show-env
    fence 'allow PATH' 'local *' "grant TOKEN to $granted"
    for name in systemd-executor runc other; do
        cp /usr/bin/env "$name"
    done
    for name in systemd-executor runc; do
        run inside INTERNAL=1 "./$name" -u INTERNAL TOKEN="$SECRET" "$granted"; assert_leaked
        run inside INTERNAL=1 "./$name" "$granted"; assert_refused
        run inside sh -c "TOKEN=$SECRET ./$name true"; assert_refused
    done
    run inside INTERNAL=1 ./other -u INTERNAL true; assert_refused
    chown "$ALICE" runc
    run inside INTERNAL=1 ./runc -u INTERNAL true; assert_refused
}

@test "past a user's quota a bound cgroup cannot be made, and none is ever left unbound" {
    mkdir "$BOX/hers"
    chown "$ALICE" "$BOX/hers"
    bind_cgroups 'hers/job-* strict' 'service strict'
    local before=$(host_status .unbound)
    run as_alice mkdir "$BOX/hers/job-"{1..260}
    assert_equal "$(grep -c 'Disk quota exceeded' <<<"$output")" 4
    try_token hers/job-256; assert_refused
    [[ ! -e $BOX/hers/job-257 ]]
    try_token service; assert_refused

    # Her other cgroups can still be made. When a new binding matches them, they are bound too.
    as_alice mkdir "$BOX/hers/other-"{1..3}
    bind_cgroups 'hers/* strict'
    try_token hers/other-3; assert_refused
    as_alice rmdir "$BOX/hers/job-"{1..4}
    as_alice mkdir "$BOX/hers/job-257"
    try_token hers/job-257; assert_refused
    assert_equal "$(host_status .unbound)" "$before"
}

@test "a user whose uid differs by 256 does not use up another's bound cgroups" {
    local twin=$((ALICE + 256))
    mkdir "$BOX"/{hers,twins}
    chown "$ALICE" "$BOX/hers"
    chown "$twin" "$BOX/twins"
    bind_cgroups 'hers/* strict' 'twins/* strict'
    run outside -u "$twin" mkdir "$BOX/twins/"{1..257}
    assert_says "twins/257': Disk quota exceeded"
    try_token twins/256; assert_refused
    as_alice mkdir "$BOX/hers/job"
    try_token hers/job; assert_refused
    run within "$BOX/hers/job" show-env; assert_ran
}

@test "a cgroup whose path is longer than 1,023 bytes is bound by its whole path" {
    local name=$(printf 'n%.0s' {1..250}) before=$(host_status .unbound)
    local deep=$name/$name/$name/$name/$name
    try_token "$deep/job-old"; assert_leaked
    bind_cgroups '*/*/*/*/*/job-* strict'
    try_token "$deep/job-old"; assert_refused
    stop_daemon
    try_token "$deep/job-new"; assert_refused
    try_token "$deep/other"; assert_leaked
    run within "$BOX/$deep/job-new" show-env; assert_ran
    start_daemon
    assert_equal "$(FENCE=$BOX/$deep/job-new fence_status .origin) $(host_status .unbound)" "binding $before"
}
