# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with Bats and the tests
# What the tests of stripping by the daemon share. Each finds a daemon that strips, and $FENCE in
# strip mode.

SHOW=/src/build/tests/programs/show-env

# A locked-down host needs no option, and is given none.
start_stripping_daemon() {
    stop_daemon
    if is_locked_down; then start_daemon; else start_daemon --strip-in-daemon; fi
}

daemon_strips() {
    daemon_is_running && { is_locked_down || grep -qaFe --strip-in-daemon "/proc/$DAEMON_PID/cmdline"; }
}

set_up_paused() {
    daemon_strips || start_stripping_daemon
    set_up_test
    fence 'mode strip' "$BASICS" 'allow FILL'
}

tear_down_paused() {
    [[ ! -d $CGROUPS/frozen ]] || thaw_daemon
    tear_down_test
}

# The next file is to find an ordinary daemon.
teardown_file() {
    is_locked_down || stop_daemon
}

# freeze CGROUP
freeze() {
    echo 1 >"$1/cgroup.freeze"
    eventually grep -qx 'frozen 1' "$1/cgroup.events"
}

# To the kernel's programs a frozen daemon is merely slow, so execs wait for it.
freeze_daemon() {
    mkdir "$CGROUPS/frozen"
    move "$DAEMON_PID" "$CGROUPS/frozen"
    freeze "$CGROUPS/frozen"
}

thaw_daemon() {
    ! daemon_is_running || move "$DAEMON_PID" "$CGROUPS"
    eventually rmdir "$CGROUPS/frozen"
}

# trace_daemon STRACE-OPTION...: returns once strace is attached, with its process id in TRACER.
trace_daemon() {
    : >attached
    start_in "$BOX" strace -f -o calls -p "$DAEMON_PID" "$@" 2>attached
    TRACER=$PID
    eventually grep -q attached attached
}

# start_exec [-u UID]: starts show-env in $FENCE with a token, and sets PID. Its output goes to
# ./shown, and when it has ended its status to ./ended.
start_exec() {
    rm -f pid ended
    start_in "$BOX" sh -c 'enter "$@" >shown 2>&1 & echo $! >pid; wait $!; echo $? >ended' - \
        "$@" "$FENCE" PATH="$PATH" TOKEN="$SECRET" "$SHOW" 2>/dev/null
    eventually test -s pid
    PID=$(<pid)
}

# Each start of an exec reads the program's file, which the kernel counts. So an exec that waits
# for the daemon by starting over shows in this number, with no clock.
MANY_READS=40

# is_waiting PID
is_waiting() {
    (($(awk '$1 == "syscr:" { print $2 }' "/proc/$1/io") > MANY_READS))
}

# Waits for that exec's end, and sets output and status as `run` does.
finish_exec() {
    eventually test -s ended
    status=$(<ended) output=$(<shown)
}

assert_was_stripped() {
    assert_ran
    assert_line "PATH=$PATH"
    refute_leaked
}
