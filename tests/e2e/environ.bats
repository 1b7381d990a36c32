# A process in a fence cannot open another process's environ, by any path.
load helpers

setup() {
    set_up_test
    fence "$BASICS" 'allow COLOUR'
    start_in "$BOX" TOKEN="$SECRET" sleep 600
}

# assert_closed COMMAND...: it reads the secret of $PID from outside the fence, and not from inside.
assert_closed() {
    run outside "$@"
    assert_leaked
    run inside "$@"
    assert_refused
    assert_equal "$(events '[.kind, .action, .target_pid]')" "[\"environ\",\"denied\",$PID]"
}

@test "the environ of a process outside the fence is refused" {
    assert_closed grep -a TOKEN "/proc/$PID/environ"
}

@test "environ is refused through task/TID" {
    assert_closed grep -a TOKEN "/proc/$PID/task/$PID/environ"
}

@test "environ is refused through a second procfs mount" {
    mkdir second
    assert_closed unshare --mount-proc=second grep -a TOKEN "second/$PID/environ"
}

@test "environ is refused through a bind mount with another name" {
    touch innocent
    assert_closed unshare -m sh -c "mount --bind /proc/$PID/environ innocent && grep -a TOKEN innocent"
}

@test "environ is refused through a symbolic link" {
    ln -s "/proc/$PID/environ" innocent
    assert_closed grep -a TOKEN innocent
}

@test "environ is refused when an O_PATH descriptor is reopened" {
    assert_closed peek reopen "$PID"
}

@test "environ is refused from a PID namespace, and the event has the host's process id" {
    start_in "$BOX" TOKEN="$SECRET" unshare --pid --fork --mount-proc sleep 600
    eventually pgrep -P "$PID" -x sleep
    PID=$(pgrep -P "$PID")
    assert_closed nsenter --target "$PID" --pid --mount grep -a TOKEN /proc/1/environ
    run inside COLOUR=red unshare --pid --fork --mount-proc grep -a COLOUR /proc/1/environ
    assert_says COLOUR=red
}

@test "the environ of another process in the same fence is refused" {
    start_in "$FENCE" COLOUR="$SECRET" sleep 600
    assert_closed grep -a COLOUR "/proc/$PID/environ"
}

@test "a process started inside reads its own environ, by each of its names" {
    run inside COLOUR=red sh -c 'exec grep -ac COLOUR=red /proc/self/environ /proc/thread-self/environ /proc/$$/environ'
    assert_ran
    assert_equal "$(grep -c ':1$' <<<"$output")" 3
    assert_events
}

@test "files named environ and mem on another file system open" {
    mkdir -p "proc/$PID"
    echo ordinary | tee "proc/$PID/environ" >"proc/$PID/mem"
    run inside cat "proc/$PID/environ" "proc/$PID/mem"
    assert_equal "$output" $'ordinary\nordinary'
    assert_events
}

@test "audit lets the read through and logs it" {
    fence 'mode audit' "$BASICS"
    run inside grep -a TOKEN "/proc/$PID/environ"
    assert_leaked
    assert_events 'environ logged'
}

@test "strip mode refuses the read as enforce does" {
    fence 'mode strip' "$BASICS"
    assert_closed grep -a TOKEN "/proc/$PID/environ"
}

@test "ps, top, pgrep and lsof still show a process outside the fence" {
    run inside top -b -n 1 -p "$PID"
    assert_says sleep
    run inside pgrep -fx 'sleep 600'
    assert_line "$PID"
    run inside lsof -p "$PID"
    assert_says /usr/bin/sleep
    assert_says "$T"
    assert_events
    # This ps opens each process's environ whatever it was asked, and goes on when it is refused.
    run inside ps -o args= -p "$PID"
    assert_equal "$output" 'sleep 600'
    assert_equal "$(events 'select(.kind != "environ")')" ''
}

@test "ps e still lists a process, without its environment" {
    run outside ps eww -p "$PID"
    assert_leaked
    run inside ps eww -p "$PID"
    assert_says 'sleep 600'
    refute_leaked
}
