# Whatever is wrong with the bindings or their policies, the daemon starts, and nothing is loosened.
load helpers
load bindings

setup() {
    set_up_bindings
}

teardown() {
    tear_down_bindings
}

# states: each binding's pattern below $BOX, its state, and how many cgroups it matches.
states() {
    envfence status --json | jq -r '.bindings[] | "\(.pattern) \(.state) \(.cgroups)"' |
        sed "s|^$HERE/||" | paste -sd ,
}

assert_refuses_every_exec() {
    try_token "$1"
    assert_refused
    run enter "$BOX/$1" /bin/true
    assert_refused
}

assert_is_strict() {
    try_token "$1"
    assert_refused
    run within "$BOX/$1" show-env
    assert_ran
}

@test "a binding with a bad policy refuses every exec and says why, while the others and run work" {
    policy typo 'alow PATH'
    policy run "$BASICS"
    try_token job-old; assert_leaked
    run enter "$BOX/job-old" /bin/true; assert_ran
    write_bindings 'job-* typo' 'service strict' '*-new lax'
    restart_daemon
    assert_refuses_every_exec job-old
    assert_refuses_every_exec job-new
    assert_is_strict service
    try_token other-new; assert_leaked
    run fenced -u "$ALICE" -- true; assert_ran

    assert_equal "$(events '"\(.policy) \(.names[-1].name)"' | head -n 4 | uniq)" \
        '(broken binding, line 1) ENVFENCE_BINDING_IS_BROKEN'
    assert_equal "$(states)" 'job-* refusing 2,service ok 1,*-new ok 1'
    for output in "$(<"$DAEMON_LOG")" "$(envfence status)" "$(envfence doctor)"; do
        assert_says 'refuses every exec'
        assert_says typo.policy:1
    done
    run envfence doctor; assert_status 1
    run as_alice envfence status --json; assert_says refusing; refute_says alow
    run envfence status --prometheus; assert_line 'envfence_bindings_broken 1'

    policy typo "$BASICS"
    envfence reload
    assert_is_strict job-old
    assert_equal "$(states)" 'job-* ok 2,service ok 1,*-new ok 1'
}

@test "a binding keeps its last good image through restarts, for cgroups that are made later too" {
    policy job "$BASICS" 'allow COLOUR'
    bind_cgroups 'job-* job' 'idle-* strict'
    mkdir "$BOX/job-old"
    policy job 'alow *'
    rm strict.policy
    restart_daemon KILL
    restart_daemon
    # An image that nothing holds would have gone by now.
    sleep 4
    assert_is_strict job-old
    assert_is_strict idle-new
    run within "$BOX/job-old" COLOUR=red show-env; assert_ran
    assert_equal "$(states)" 'job-* last-good 1,idle-* last-good 1'
}

@test "with no record of the bindings, as after an upgrade, a fence's image is the last good one" {
    bind_cgroups 'job-* strict'
    mkdir "$BOX/job-old"
    policy strict 'alow *'
    rm /run/envfence/bindings
    restart_daemon
    assert_is_strict job-old
    assert_is_strict job-new
}

@test "the cgroups of a bad line do not fall to a wider one, and the other lines apply" {
    cat >"$BINDINGS" <<EOT
$HERE/job-words $T/strict.policy please
$CGROUPS$HERE/job-mount/ $T/strict.policy
job-bare $T/strict.policy
/* $T/strict.policy
$HERE/job-* $T/lax.policy
$HERE/job-covered $T/strict.policy
$HERE/service $T/strict.policy
EOT
    mkdir "$CGROUPS/daemon-$$"
    move 1 "$CGROUPS/daemon-$$"
    restart_daemon
    move 1 "$CGROUPS"
    rmdir "$CGROUPS/daemon-$$"
    for name in words mount bare covered; do
        assert_refuses_every_exec "job-$name"
    done
    try_token job-other; assert_leaked
    assert_is_strict service
    run cat "$DAEMON_LOG"
    for line in 1 2 3 4 6; do
        assert_says "$BINDINGS:$line: "
    done
    run envfence reload; assert_status 2
}

@test "a pattern that an edit has spoilt, or a file that cannot be trusted, leaves what was in force" {
    bind_cgroups 'job-* strict'
    mkdir "$BOX/job-old"
    echo "wrong/place $T/strict.policy" >"$BINDINGS"
    restart_daemon
    assert_is_strict job-old
    assert_is_strict job-new
    rmdir "$BOX"/job-*

    write_bindings 'job-* lax'
    chmod 666 "$BINDINGS"
    restart_daemon
    sleep 4
    assert_is_strict job-newer
    run envfence status; assert_says "others than root can write $BINDINGS"
    rm "$BINDINGS"
    mkfifo "$BINDINGS"
    restart_daemon
    assert_is_strict job-newest
}

@test "a full /run keeps no binding from applying" {
    write_bindings 'job-* strict'
    stop_daemon
    mount -t tmpfs -o size=4k tmpfs /run/envfence/images
    start_daemon
    umount -l /run/envfence/images
    assert_is_strict job-new
    assert_equal "$(events .policy)" strict
}

@test "status and doctor list the bindings, so that a mistyped unit shows, and reload names a bad line" {
    mkdir "$BOX"/job-{1,2}
    bind_cgroups 'job-* strict' 'jbo lax'
    assert_equal "$(states)" 'job-* ok 2,jbo ok 0'
    run as_alice envfence status
    assert_says "line 1: $HERE/job-* $T/strict.policy, 2 cgroups"
    run envfence doctor
    assert_line "warn  binding  line 2: $HERE/jbo $T/lax.policy, 0 cgroups"
    echo "$HERE/other agnet" >>"$BINDINGS"
    run envfence reload
    assert_status 2
    assert_says "$BINDINGS:3: "
    assert_says "no policy is named 'agnet'"
}
