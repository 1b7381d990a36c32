# Ten times the usual size, and a daemon that neither sleeps nor works for a user over quota.
load helpers
load bindings

setup() {
    set_up_bindings
}

teardown() {
    PATIENCE=300 tear_down_bindings
}

count_fences() {
    envfence status --json | jq "[.fences[] | select($1)] | length"
}

has_runs() {
    (($(find "$BOX" -name 'envfence-run-*' | wc -l) == $1))
}

program_ids() {
    bpftool -j link list | jq -c '[.[].prog_id] | sort'
}

@test "one user has a hundred runs with a policy each, and others still find room" {
    for n in {1..100}; do
        as_alice envfence run --quiet -p agent --grant "TOKEN_$n under */node_modules/mcp-$n/*" \
            -- sleep 900 &
        disown
        eventually has_runs "$n"
    done
    assert_equal "$(count_fences ".owner == $ALICE")" 100
    assert_holds "$(envfence status --json | jq .images) >= 100"
    for user in "$BOB" 0; do
        run outside -u "$user" envfence run -p agent --grant "OF_$user under */mcp/*" -- echo served
        assert_line served
    done
}

@test "a user who is over quota makes the daemon load neither programs nor tables" {
    policy run "$BASICS"
    policy strips "$BASICS" 'mode strip'
    envfence compile run.policy -o image.efc
    unload_guard
    start_daemon
    run as_alice python3 -S "$BATS_TEST_DIRNAME/control.py" fill image.efc same
    assert_says 'over quota'
    local programs=$(program_ids) images=$(ls /run/envfence/images)
    run as_alice envfence run -p strips.policy -- true
    assert_status 125
    assert_equal "$(ls /run/envfence/images)" "$images"
    assert_equal "$(program_ids)" "$programs"
    run outside -u "$BOB" envfence run -p strips.policy -- true
    assert_ran
}

# Tags whose cgroups cannot be opened look just like those of a mkdir that has not returned.
@test "the daemon does not wait for a bound cgroup that is still being made" {
    local -a value
    bind_cgroups 'job strict'
    mkdir "$BOX/job"
    stop_daemon
    read -ra value <<<"$(bpftool -j map dump pinned "$PINS/fences" | jq -r '.[0].value | join(" ")')"
    for n in 1 2 3; do
        bpftool map update pinned "$PINS/fences" key "$n" 0 0 1 0 0 0 0 value "${value[@]}"
    done
    start_daemon
    local waits=$(awk '/^voluntary/ { print $2 }' "/proc/$DAEMON_PID/status")
    assert_equal "$(map_entries fences)" 4
    assert_equal "$(count_fences '.origin == "binding"')" 1
    unload_guard
    assert_holds "$waits < 2000"
}

@test "with 8,192 fences the daemon restarts, lists them all, reloads them and swaps a tag" {
    fence "$BASICS"
    bind_cgroups 'job-* strict'
    seq -f "$BOX/job-%g" $((8192 - $(count_fences true))) | xargs mkdir
    PATIENCE=300 restart_daemon
    assert_equal "$(count_fences true)" 8192
    try_token job-8000; assert_refused
    policy strict "$BASICS" 'allow TOKEN'
    assert_equal "$(envfence reload)" '8191 fences changed; 1 binding'
    try_token job-8000; assert_leaked
    fence "$BASICS" 'allow EDITED'
    run inside EDITED=1 show-env; assert_ran
    rmdir "$BOX"/job-*
}
