# Who may ask the daemon for what, and what a user's own fence may never do to a privileged program.
load helpers

# assert_cannot_loosen CGROUP [-u UID]: none of the four commands works from there.
assert_cannot_loosen() {
    local words
    policy open 'allow *'
    policy fence 'allow *'
    for call in "tag $FENCE -p open.policy" "untag $FENCE" reload unload; do
        read -ra words <<<"$call"
        run within "$@" envfence "${words[@]}"
        assert_status 1
        [[ $output =~ root|fence ]]
    done
    run inside TOKEN="$SECRET" show-env
    assert_refused
}

# A setuid-root program that prints its effective uid.
make_setuid_id() {
    install -m 4755 /usr/bin/id "$T/id"
    run as_alice "$T/id" -u
    assert_line 0
}

@test "an ordinary user cannot tag, untag, reload or unload" {
    fence "$BASICS"
    chown -R "$ALICE" "$BOX"
    assert_cannot_loosen "$BOX" -u "$ALICE"
}

@test "root inside the fence cannot tag, untag, reload or unload" {
    fence "$BASICS"
    assert_cannot_loosen "$FENCE"
}

@test "root inside another fence, even an auditing one, cannot either" {
    fence "$BASICS"
    tag "$BOX/other" 'mode audit' 'allow *'
    assert_cannot_loosen "$BOX/other"
}

@test "run sets no_new_privs, so a setuid program gains nothing in a user's fence" {
    make_setuid_id
    policy run "$BASICS"
    run fenced -u "$ALICE" -- "$T/id" -u
    assert_equal "$output" "$ALICE"
}

@test "only root may do without no_new_privs" {
    local show=(grep NoNewPrivs /proc/self/status)
    policy run "$BASICS"
    run fenced -- "${show[@]}"
    assert_line $'NoNewPrivs:\t1'
    run outside envfence run -p run.policy --allow-new-privs -- "${show[@]}"
    assert_line $'NoNewPrivs:\t0'
    run as_alice envfence run -p run.policy --allow-new-privs -- "${show[@]}"
    assert_status 125
    refute_says NoNewPrivs:
}

@test "in a user's fence, an exec by another uid or without no_new_privs is refused with no names" {
    make_setuid_id
    for mode in enforce audit strip; do
        policy run "mode $mode" "$BASICS"
        start_shell "$BOX" -u "$ALICE" envfence run --quiet -p run.policy -- sh
        ask 'cut -d : -f 3 /proc/self/cgroup'
        local cgroup=$CGROUPS$output
        for user in 0 "$BOB" "$ALICE"; do
            run within "$cgroup" -u "$user" PRIVATE_NAME="$SECRET" "$T/id" -u
            assert_refused
        done
    done
    run as_alice envfence events --json
    refute_says PRIVATE_NAME
    refute_says "$T/id"
    assert_equal "$(events '[.kind, .action, .names[]?.name // empty]' | uniq -c | xargs)" '9 [exec,denied]'
}

@test "a user sees the events and the fences of their own runs only, and root sees all" {
    policy run "$BASICS"
    fence "$BASICS"
    run inside OF_ROOT=1 show-env
    run fenced -u "$ALICE" -- env OF_ALICE=1 show-env
    run fenced -u "$BOB" -- env OF_BOB=1 show-env
    assert_equal "$(events '"\(.owner) \(.names[].name)"' | paste -sd ,)" \
        "0 OF_ROOT,$ALICE OF_ALICE,$BOB OF_BOB"
    run as_alice envfence events
    assert_says OF_ALICE
    refute_says OF_BOB
    refute_says OF_ROOT

    start_shell "$BOX" -u "$BOB" envfence run --quiet -p run.policy -- sh
    run as_alice envfence status --json
    assert_equal "$(jq "[.fences[] | select(.owner == $BOB)]" <<<"$output")" '[]'
}

@test "a user cannot reach the pins, the events file or another user's private folder" {
    policy run "$BASICS" 'private TMPDIR'
    start_shell "$BOX" -u "$BOB" envfence run --quiet -p run.policy -- sh
    ask 'echo "$TMPDIR"'
    for path in "$output/" "$PINS/" "$EVENTS_FILE"; do
        [[ -e $path ]]
        run as_alice test -r "$path"
        assert_status 1
    done
}

@test "run reads the policy with the user's rights, never the daemon's" {
    policy hidden "$BASICS"
    chmod 600 hidden.policy
    policy run 'include hidden.policy'
    run fenced -u "$ALICE" -- echo started
    assert_status 125
    assert_says 'Permission denied'
    run fenced -- echo started
    assert_line started
}
