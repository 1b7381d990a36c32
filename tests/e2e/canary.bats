# At a cold start the canary gets three tries.
load helpers
load bindings

setup() {
    set_up_bindings
    unload_guard
}

teardown() {
    stop_daemon
    tear_down_bindings
}

# break_shell TIMES: writes ./envfence, for which /bin/sh, the canary's program, fails so often.
# Each try adds a line to ./tries.
break_shell() {
    cp /usr/bin/dash working-shell
    cat >flaky-shell <<END
#!/bin/bash
echo >>$T/tries
mapfile tries <$T/tries
((\${#tries[@]} > $1)) && exec -c $T/working-shell "\$@"
END
    chmod +x flaky-shell
    script envfence "exec unshare -m bash -c 'mount --bind $T/flaky-shell /bin/sh && exec envfence \"\$@\"' - \"\$@\""
}

# are_unloaded IDS: whether no program in that JSON array is still in the kernel.
are_unloaded() {
    bpftool -j prog list | jq -e --argjson ids "$1" 'map(.id) | . == . - $ids' >/dev/null
}

@test "a canary that fails twice is tried again, and the bindings then apply" {
    write_bindings 'job strict'
    try_token job; assert_leaked
    break_shell 2
    ENVFENCE=$T/envfence start_daemon
    assert_equal "$(wc -l <tries)" 3
    try_token job; assert_refused
    run within "$BOX/job" show-env; assert_ran
}

@test "after the third failure the daemon gives up, says why, and reports no guard" {
    break_shell 3
    run timeout 600 ./envfence daemon
    assert_status 1
    assert_says canary
    refute_says ready
    assert_equal "$(wc -l <tries)" 3
    run envfence status
    assert_status 1
}

@test "a canary that gets through is not tried again" {
    # It answers as the canary's shell does when the exec that should be refused has run.
    break_shell 0
    printf '#!/bin/bash\necho >>%s/tries\nexit 41\n' "$T" >flaky-shell
    run timeout 600 ./envfence daemon
    assert_status 1
    assert_says 'did not refuse the canary'
    assert_equal "$(wc -l <tries)" 1
}

@test "programs for files that are pinned but do not run are found out, and no fence relies on them" {
    start_daemon
    echo "$SECRET" >key
    fence "$BASICS" "hide $T/key"
    stop_daemon
    bpftool -j prog list | jq 'map(select(.name // "" | test("files_unl|^fb_.*_files_")).id)' >ids
    bpftool -j -f link list | jq -r --argjson ids "$(<ids)" \
        '.[] | select(.prog_id as $id | $ids | index($id)).pinned[]' | xargs rm
    # The kernel detaches an unpinned link some seconds later. Until then it refuses the canary.
    eventually are_unloaded "$(<ids)"
    run timeout 600 envfence daemon
    assert_status 1
    assert_says 'did not refuse the canary its file'
    refute_says ready
    unload_guard
}
