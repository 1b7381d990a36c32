# Root's daemon rereads only what root alone can have changed, and a failed tag changes nothing.
load helpers
load bindings

setup() {
    set_up_bindings
}

teardown() {
    ! mountpoint -q /run/envfence/tags || umount /run/envfence/tags
    tear_down_bindings
}

# assert_kept CAUSE: reload succeeds and names the cause, and $FENCE still has its strict policy.
assert_kept() {
    run timeout 60 envfence reload
    assert_ran
    assert_says "$HERE/fence keeps its policy"
    assert_says "$1"
    try_token fence
    assert_refused
    run inside show-env
    assert_ran
}

@test "a tag on a user's file works from the image that root gave, and the user cannot loosen it" {
    tag "$BOX/other" "$BASICS"
    as_alice cp strict.policy w/hers.policy
    envfence tag "$FENCE" -p w/hers.policy
    as_alice cp lax.policy w/hers.policy
    cp lax.policy other.policy
    assert_kept "$T/w"
    try_token other; assert_leaked
    as_alice rm w/hers.policy
    as_alice mkfifo w/hers.policy
    assert_kept "$T/w"
}

@test "nor is a file reread that others reach through an include or a link, or that is no file" {
    policy part "$BASICS"
    fence 'include part.policy'
    policy part 'allow *'
    chown "$ALICE" part.policy
    assert_kept "part.policy belongs to uid $ALICE"

    chmod 1777 w
    as_alice ln -s ../lax.policy w/link.policy
    ln -sf w/link.policy part.policy
    assert_kept "link.policy belongs to uid $ALICE"
    ln -f lax.policy w/link.policy
    assert_kept 'hard link'
    rm w/link.policy
    mkfifo w/link.policy
    assert_kept 'not a regular file'
    ln -sf /dev/null w/link.policy
    assert_kept /dev/null

    # Root's own link in the sticky folder is as safe as root's file.
    ln -sf ../lax.policy w/link.policy
    envfence reload
    try_token fence; assert_leaked
}

@test "a binding's policy is not read if others can write it, even under /etc" {
    local file=/etc/envfence/policies/open-to-all.policy
    mkdir -p "${file%/*}"
    cp strict.policy "$file"
    echo "$HERE/job $file" >"$BINDINGS"
    envfence reload
    cp lax.policy "$file"
    chmod 666 "$file"
    run envfence reload
    assert_status 2
    assert_says "others than root can write $file"
    restart_daemon
    try_token job; assert_refused
    chmod 644 "$file"
    envfence reload
    try_token job; assert_leaked
    rm "$file"
}

@test "a retag that fails on a full /run changes nothing, and reload goes on working" {
    mkdir -p /run/envfence/tags
    mount -t tmpfs -o size=16k tmpfs /run/envfence/tags
    fence "$BASICS"
    run dd if=/dev/zero of=/run/envfence/tags/filler
    run envfence tag "$FENCE" -p lax.policy
    assert_status 1
    assert_says 'No space left'
    try_token fence; assert_refused
    rm /run/envfence/tags/filler
    policy fence "$BASICS" 'allow EDITED'
    assert_equal "$(envfence reload 2>&1)" '1 fence changed; 0 bindings'
    run inside EDITED=1 show-env; assert_ran
}

@test "a tag whose record has gone keeps its policy, and holds up no reload" {
    fence "$BASICS"
    rm "/run/envfence/tags/$(stat -c %i "$FENCE")"
    assert_kept 'no record'
}
