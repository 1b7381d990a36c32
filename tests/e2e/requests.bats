# An ordinary user cannot hurt the daemon, or other users through it.
load helpers

CONTROL=(python3 -S "$BATS_TEST_DIRNAME/control.py")

setup() {
    set_up_test
    policy run "$BASICS" 'allow APP_* MODE=fast'
    envfence compile run.policy -o image.efc
}

# Every request but the last got an error, and the same daemon served that one.
assert_only_sound_one_served() {
    assert_ran
    assert_equal "$(grep -v ' error$' <<<"$output")" 'sound served'
    assert_equal "$(envfence status --json | jq .daemon_pid)" "$DAEMON_PID"
}

assert_others_are_served() {
    for user in "$BOB" 0; do
        run fenced -u "$user" -- echo served
        assert_line served
    done
}

@test "truncated, oversized and malformed requests get an error, and the daemon goes on serving" {
    run as_alice "${CONTROL[@]}" bad-requests
    assert_only_sound_one_served
}

@test "truncated, corrupt and forged images get an error, and the daemon goes on serving" {
    run as_alice "${CONTROL[@]}" bad-images image.efc
    assert_only_sound_one_served
}

# bats test_tags=slow
@test "one user's idle connections are limited and time out, while others are served" {
    start_in "$BOX" -u "$ALICE" "${CONTROL[@]}" hog >said
    eventually grep -q holding said
    assert_others_are_served
    eventually grep -q outcomes said
    run cat said
    assert_line 'holding 64'
    run fenced -u "$ALICE" -- echo served
    assert_line served
}

@test "a request whose sender has gone does not move the process that has its id now" {
    mkfifo go
    exec 5<>go
    start_in "$BOX" -u "$ALICE" "${CONTROL[@]}" hand-over image.efc <&5 >said
    local asker=$PID
    eventually test -s said
    local reused=$(<said)
    start_in "$BOX" clone-with pid "$reused" enter -u "$ALICE" "$BOX" sleep 600
    eventually grep -qsx sleep "/proc/$reused/comm"
    echo >&5
    eventually has_ended "$asker"
    assert_equal "$(<"/proc/$reused/cgroup")" "0::${BOX#"$CGROUPS"}"
    assert_equal "$(tail -n 1 said)" error
}

@test "a user's fences are limited in number, while others are served" {
    run as_alice "${CONTROL[@]}" fill image.efc same
    [[ $output == '256 over quota: '*fences* ]]
    run fenced -u "$ALICE" -- echo served
    assert_status 125
    assert_says quota
    assert_others_are_served
}

@test "a user's images are limited in memory, while others are served" {
    run as_alice "${CONTROL[@]}" fill image.efc different
    [[ $output == *' over quota: '*images* ]]
    assert_holds "${output%% *} > 50"
    assert_others_are_served
}

@test "tables that another user or a fenced process planted are never taken for a policy's own" {
    policy run 'allow PATH HOME'
    policy open 'allow *'
    envfence compile ./run.policy -o rules.efc
    envfence compile ./open.policy -o tables.efc 2>/dev/null
    fence 'allow *' 2>/dev/null
    start_in "$BOX" -u "$BOB" "${CONTROL[@]}" plant rules.efc tables.efc >by-bob
    local planter=$PID
    start_in "$FENCE" -u "$ALICE" "${CONTROL[@]}" plant rules.efc tables.efc >from-inside
    eventually grep -qx served by-bob
    eventually grep -qx served from-inside

    run fenced -u "$ALICE" TOKEN="$SECRET" -- show-env
    assert_ran
    refute_says "$MARK"
    # The same exec in the fence that Bob made shows that the planted tables do leak.
    run setpriv --no-new-privs enter -u "$BOB" "$CGROUPS$(cut -d : -f 3 "/proc/$planter/cgroup")" \
        PATH="$PATH" TOKEN="$SECRET" show-env
    assert_leaked
}
