# stress: yes
# Stripping by the daemon, which holds each such exec until it has overwritten the entries.
# strip.bats has what is stripped, and runs under lockdown too.
load helpers
load paused

setup() {
    set_up_paused
}

teardown() {
    tear_down_paused
}

assert_refused_at_once() {
    run outside sh -c 'enter "$@"; ended=$?; grep syscr /proc/$$/io >reads; exit $ended' - \
        "$FENCE" TOKEN="$SECRET" "$SHOW"
    assert_refused
    assert_holds "$(cut -d ' ' -f 2 reads) <= $MANY_READS"
}

@test "however the child is started, its parent sees no stop and no signal but that of its end" {
    local rounds=$((15 * STRESS))
    for way in fork vfork posix_spawn thread blocked handled; do
        echo "by $way"
        run as_alice exec-watched "$way" 1 TOKEN="$SECRET"
        assert_tally leaked 1
        run inside -u "$ALICE" exec-watched "$way" "$rounds" TOKEN="$SECRET"
        assert_tally clean "$rounds"
    done
}

@test "an exec that fails after all leaves its caller untraced, and with its own environment" {
    install /dev/null no-program
    run inside python3 -Sc "
import os
os.environ['TOKEN'] = '$SECRET'
try: os.execv('no-program', ['no-program'])
except OSError as error: print(error.strerror, os.environ['TOKEN'], open('/proc/self/status').read(), flush=True)
os.execv('$SHOW', ['show-env'])"
    assert_says "Exec format error $SECRET"
    assert_line $'TracerPid:\t0'
    assert_line "PATH=$PATH"
    refute_says TOKEN=
}

@test "a traced caller is refused at once, and its other execs and envfence exec work" {
    local traced=(strace -f -qq -e trace=execve -o calls env)
    run outside "${traced[@]}" TOKEN="$SECRET" "$SHOW"
    assert_leaked
    run inside "${traced[@]}" TOKEN="$SECRET" "$SHOW"
    assert_refused
    assert_equal "$(grep -c "execve(\"$SHOW\"" calls)" 1
    run inside "${traced[@]}" "$SHOW"
    assert_ran
    run inside "${traced[@]}" TOKEN="$SECRET" envfence exec -- "$SHOW"
    assert_was_stripped
    assert_events 'exec denied insider TOKEN:not-allowed'
}

@test "with no daemon the first exec waits in vain, later ones are refused at once, and envfence exec works" {
    stop_daemon KILL
    start_exec
    eventually is_waiting "$PID"
    finish_exec
    assert_refused
    assert_refused_at_once
    run inside show-env
    assert_ran
    run inside TOKEN="$SECRET" envfence exec -- show-env
    assert_was_stripped
    start_stripping_daemon
    run inside TOKEN="$SECRET" show-env
    assert_was_stripped
}

@test "nobody in the fence can read a process that is paused, wake it, or have it dump the value" {
    local writes=process_vm_writev,pwrite64
    ulimit -c unlimited
    trace_daemon -e trace="$writes" -e inject="$writes:delay_enter=600s"
    cd w
    start_exec -u "$ALICE"
    eventually test "/proc/$PID/exe" -ef "$SHOW"
    eventually is_in_state "$PID" t
    run as_alice peek vm_readv "$PID"
    assert_leaked

    for user in "$ALICE" 0; do
        for way in reopen mem vm_readv ptrace getfd; do
            run inside -u "$user" peek "$way" "$PID"
            assert_status 126
            refute_leaked
        done
    done
    run inside -u "$ALICE" sh -c "kill -CONT $PID; cat /proc/$PID/cmdline; kill -ABRT $PID"
    refute_leaked
    is_in_state "$PID" t

    kill -KILL "$TRACER"
    finish_exec
    assert_holds "$status == 134 || $status == 137"
    run -1 grep -rla "$MARK" .
}

stop_exec() {
    kill -STOP "$PID"
    PATIENCE=4 eventually is_in_state "$PID" T
}

@test "a real stop or an interrupt that comes while the exec waits takes effect" {
    freeze_daemon
    start_exec -u "$ALICE"
    eventually is_waiting "$PID"
    kill -TERM "$PID"
    finish_exec
    assert_status 143

    start_exec -u "$ALICE"
    eventually is_waiting "$PID"
    # A request can fall into the instant in which it is lost: see ef_interrupt_self.
    stop_exec || stop_exec || stop_exec
    thaw_daemon
    run inside -u "$ALICE" TOKEN="$SECRET" show-env
    assert_was_stripped
    is_in_state "$PID" '[Tt]'
    kill -CONT "$PID"
    finish_exec
    assert_was_stripped
}

# memory_of PID: every byte that the process can write.
memory_of() {
    python3 -S - "$1" <<'END'
import sys
with open(f"/proc/{sys.argv[1]}/mem", "rb", 0) as memory:
    for line in open(f"/proc/{sys.argv[1]}/maps"):
        start, end = (int(address, 16) for address in line.split()[0].split("-"))
        if line.split()[1] == "rw-p":
            memory.seek(start)
            sys.stdout.buffer.write(memory.read(end - start))
END
}

@test "the daemon keeps no value, whether it was removed, allowed, or in an exec that was killed" {
    local long=$(printf "$MARK%.0s" {1..15000})
    start_stripping_daemon
    start_in "$BOX" TOKEN="$SECRET" sleep 600
    memory_of "$PID" >memory
    grep -qa "$SECRET" memory

    inside TOKEN="$long" FILL="$long" true
    inside exec-loop -j 8 32 TOKEN="$SECRET" FILL="$OTHER_SECRET"
    tag "$BOX/requiring" "$BASICS" 'require TENANT'
    tag "$BOX/requiring/inner" 'mode strip' "$BASICS"
    run -137 within "$BOX/requiring/inner" TENANT="$SECRET" true
    inside TOKEN="$SECRET" FILL="$OTHER_SECRET" true
    envfence status >/dev/null
    for pid in "$DAEMON_PID" $(pgrep -P "$DAEMON_PID"); do
        memory_of "$pid" >memory
        grep -qa envfence memory
        run -1 grep -ca -e "$MARK" -e "${SECRET: -8}" -e "${OTHER_SECRET: -8}" memory
    done
}

has_processes() {
    (($(wc -l <"$1/cgroup.procs") > $2))
}

# bats test_tags=slow
@test "one user's flood of execs does not stall another's, even if they all hang halfway" {
    local fill=FILL=$(printf '%0100000d' 0)
    tag "$BOX/flood" 'mode strip' "$BASICS" 'allow FILL'
    start_in "$BOX/flood" -u "$ALICE" nice -n 19 exec-loop -j 64 "$T/stop" "$fill" TOKEN="$SECRET" >flooded
    eventually has_processes "$BOX/flood" 100
    run inside -u "$BOB" exec-loop 10 TOKEN="$SECRET"
    assert_tally clean 10

    # Frozen, they never reach the point for which the daemon is waiting.
    freeze "$BOX/flood"
    run inside -u "$BOB" exec-loop 10 TOKEN="$SECRET"
    assert_tally clean 10
    touch stop
    echo 0 >"$BOX/flood/cgroup.freeze"
    eventually test -s flooded
    read_tally "$(<flooded)"
    assert_holds "$clean > 0 && $leaked + $killed + $other == 0"
}

@test "upgrade: an exec waits while the daemon is stopped, dies or restarts, and then runs stripped" {
    kill -STOP "$DAEMON_PID"
    eventually is_in_state "$DAEMON_PID" T
    start_exec
    eventually is_waiting "$PID" || { kill -CONT "$DAEMON_PID" && false; }
    kill -CONT "$DAEMON_PID"
    finish_exec
    assert_was_stripped

    # Now and then the kernel skips a kprobe while the daemon starts, hence the rounds.
    for signal in $(printf 'KILL TERM %.0s' $(seq $((3 * STRESS)))); do
        stop_daemon "$signal"
        start_exec
        eventually is_waiting "$PID"
        start_stripping_daemon
        finish_exec
        assert_was_stripped
    done
}
