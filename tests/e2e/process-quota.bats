# guest: --memory 4096
# stress: yes
# The kernel tracks only so many processes. A user who has too many hurts nobody else, is told, and
# recovers.
load helpers

# Just over one user's quota, or under stress just over the room that all share.
ZOMBIES=$((STRESS > 1 ? 131200 : 16500))

setup() {
    set_up_test
    echo 1000000 >/proc/sys/kernel/pid_max
    echo 1000000 >/proc/sys/kernel/threads-max
    ulimit -u 1000000
    cp /usr/bin/dash service
    policy run "$BASICS" 'local STEP' "grant KEY under $T/service"
}

# assert_has_record COMMAND...: in the fence that it leads into, a grant and a local name work
# for the children of a child.
assert_has_record() {
    run "$@" ./service -c 'STEP=1 sh -c "show-env; :"; :'
    assert_line "KEY=$SECRET"
    assert_line STEP=1
}

# untracked: the owners of the fences that status marks so.
untracked() {
    host_status '[.fences[] | select(.untracked).owner]'
}

has_recovered() {
    [[ $(untracked) == '[]' ]]
}

@test "one user's zombies cost only that user's fence its process records, visibly, and until they are reaped" {
    envfence tag "$FENCE" -p run.policy
    start_shell "$BOX" -u "$ALICE" KEY="$SECRET" envfence run --quiet -p run.policy -- ./service
    assert_equal "$(untracked)" '[]'
    ask "zombies $ZOMBIES >w/made & parent=\$!"
    PATIENCE=$((200 * STRESS)) eventually test -s w/made

    assert_has_record inside KEY="$SECRET"
    assert_has_record fenced -u "$BOB" KEY="$SECRET" --
    ask "TOKEN=$SECRET show-env"
    assert_refused

    # It has no process record, so it starts only without the granted name.
    ask '(unset KEY; exec sleep 9000) & beyond=$!'
    eventually pgrep -u "$ALICE" -x sleep
    assert_equal "$(untracked)" "[$ALICE]"
    assert_holds "$(host_status .untracked) > 0"
    run as_alice envfence status
    assert_says untracked
    grep -q "warning: .*$ALICE" "$DAEMON_LOG"
    restart_daemon
    # The daemon looks once a second whether a fence can recover.
    sleep 3
    assert_equal "$(untracked)" "[$ALICE]"

    ask 'kill $parent $beyond'
    PATIENCE=$((120 * STRESS)) eventually has_recovered
    ask 'STEP=1 sh -c "show-env; :"'
    assert_line "KEY=$SECRET"
    assert_line STEP=1
    assert_has_record fenced -u "$ALICE" KEY="$SECRET" --
    assert_has_record inside KEY="$SECRET"
    unload_guard
}
