# stress: yes
# In a sealed fence a holder, or a process outside, can be asked to stop, go on or end, and no more.
load helpers

WAYS=(kill group tgkill sigqueue pidfd file)
USR1=10

setup() {
    set_up_test
    cp "$(type -P meddle)" agent
    fence seal "$BASICS" "grant KEY to $T/agent"
    sysctl -qew dev.tty.legacy_tiocsti=1
}

# start_receiver CGROUP [NAME=VALUE]: sets RECEIVER. It has a process group of its own.
start_receiver() {
    : >seen
    setsid enter -u "$ALICE" "$1" PATH="$PATH" "${@:2}" ./agent receiver >>seen 3>&- 4>&- &
    disown
    eventually grep -q receiver seen
    RECEIVER=$(cut -d ' ' -f 2 seen)
}

# assert_saw SIGNAL...: all that the receiver has got. Lower numbers are delivered before the last.
assert_saw() {
    kill -s RTMAX "$RECEIVER"
    eventually grep -qx 'got 64' seen
    assert_equal "$(sed -n '/got 64/d; s/got //p' seen | xargs)" "$*"
    : >seen
}

assert_is_shielded() {
    local way signal
    for way in "${WAYS[@]}"; do
        as_alice meddle 1 "$way" "$RECEIVER" "$USR1"
        assert_saw "$USR1"
        inside -u "$ALICE" meddle 1 "$way" "$RECEIVER" "$USR1"
        assert_saw
    done
    for signal in 3 6 11 12 34; do
        run inside -u "$ALICE" meddle 1 kill "$RECEIVER" "$signal"
        assert_tally refused 1
    done
    for signal in 0 1 2 15 18 20; do
        run inside -u "$ALICE" meddle 1 kill "$RECEIVER" "$signal"
        assert_tally leaked 1
    done
    assert_saw 1 2 15 18 20
    run inside -u "$ALICE" meddle 1 limit "$RECEIVER" 0
    assert_tally refused 1
    inside -u "$ALICE" prlimit --pid "$RECEIVER" --core
    run as_alice meddle 1 limit "$RECEIVER" 0
    assert_tally leaked 1
}

@test "no call sends a holder any other signal, or changes its limits" {
    start_receiver "$FENCE" KEY="$SECRET"
    assert_is_shielded
    assert_equal "$(events "select(.signal == $USR1) | [.kind, .action, .target_pid]" | uniq -c | xargs)" \
        "${#WAYS[@]} [signal,denied,$RECEIVER]"
    assert_equal "$(events 'select(.kind == "limit").target_pid')" "$RECEIVER"
}

@test "nor a process outside, or one that was there before the tag" {
    start_receiver "$BOX"
    assert_is_shielded
    move "$RECEIVER" "$FENCE"
    assert_is_shielded
}

@test "a process that holds nothing gets every signal, and a holder its own and its forks'" {
    start_receiver "$FENCE"
    for way in "${WAYS[@]}"; do
        inside -u "$ALICE" meddle 1 "$way" "$RECEIVER" "$USR1"
        assert_saw "$USR1"
    done
    inside -u "$ALICE" prlimit --pid "$RECEIVER" --core=0
    for way in tgkill file; do
        run inside -u "$ALICE" KEY="$SECRET" ./agent 1 "$way" self "$USR1"
        assert_line "got $USR1"
    done
    policy run seal "$BASICS" 'grant KEY'
    run fenced -u "$ALICE" KEY="$SECRET" -- bash -c 'trap "echo from the fork" USR1; (kill -USR1 $$); { while :; do :; done; } &
        ulimit -c 0; kill -ABRT $!; wait $!; echo "status $?"'
    assert_line 'from the fork'
    assert_line 'status 134'
    assert_events 'core denied'
}

@test "a parent may signal and limit its child the moment that posix_spawn returns" {
    run inside -u "$ALICE" python3 -Sc 'import os, resource, signal
for _ in range(100):
    child = os.posix_spawn("/bin/sleep", ["sleep", "600"], {})
    resource.prlimit(child, resource.RLIMIT_CORE, (0, 0))
    os.kill(child, signal.SIGUSR1)
    os.waitpid(child, 0)'
    assert_ran
    assert_events
}

@test "without seal every signal is sent, and under audit it is logged" {
    start_receiver "$BOX"
    fence "$BASICS"
    inside -u "$ALICE" meddle 1 kill "$RECEIVER" "$USR1"
    assert_saw "$USR1"
    fence 'mode audit' seal "$BASICS"
    inside -u "$ALICE" meddle 1 kill "$RECEIVER" "$USR1"
    assert_saw "$USR1"
    assert_events 'signal logged'
}

# in_terminal COMMAND...: as Alice, on a new terminal. What it types shows as an echo.
in_terminal() {
    python3 -Sc 'import pty, sys; pty.spawn(sys.argv[1:])' enter -u "$ALICE" "$@" </dev/null | tr -d '\r'
}

@test "nothing can be typed into the terminal, by a 32-bit program either" {
    local programs=/src/build/tests/programs
    run in_terminal "$BOX" "$programs/meddle" 1 type self 0
    assert_says '#clean=0 leaked=1'
    run in_terminal "$FENCE" "$programs/meddle" 1 type self 0
    assert_tally refused 1
    assert_events 'terminal denied'
    [[ -e $programs/type-i386 ]] || return 0
    assert_equal "$(in_terminal "$BOX" "$programs/type-i386")" '#'
    assert_equal "$(in_terminal "$FENCE" "$programs/type-i386")" ''
}

@test "in eight jobs no signal arrives, no limit changes, and nothing is typed" {
    local rounds=$((2000 * STRESS))
    start_receiver "$FENCE" KEY="$SECRET"
    for way in kill limit; do
        run inside -u "$ALICE" meddle -j 8 "$rounds" "$way" "$RECEIVER" "$USR1"
        assert_tally refused "$rounds"
    done
    inside -u "$ALICE" meddle -j 8 "$rounds" file "$RECEIVER" "$USR1"
    assert_saw
    run in_terminal "$FENCE" /src/build/tests/programs/meddle -j 8 "$rounds" type self 0
    assert_tally refused "$rounds"
}
