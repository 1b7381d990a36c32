# The new daemon is killed during its first start over the released state, and started again.
load scene

RELEASED=/opt/released/usr/bin
NEW=/opt/new/usr/bin
CALLS=bpf,rename,renameat,renameat2,unlink,unlinkat,mkdir,mkdirat,rmdir

setup() {
    mkdir -p /opt/{released,new}
    dpkg-deb -x /src/build/released.deb /opt/released
    dpkg-deb -x /src/build/new.deb /opt/new
    ORIGINAL_PATH=$PATH
}

teardown() {
    [[ ${BATS_TEST_COMPLETED:-} ]] || cat "$DAEMON_LOG"* | grep -v ' exec of ' | tail -n 20
    echo 1 >"$BOX/cgroup.kill"
    stop_daemon KILL
}

# start_released NAME
start_released() {
    make_stage "$1"
    PATH=$RELEASED:$ORIGINAL_PATH
    rm -f "$BINDINGS" "$EVENTS_FILE" "$DAEMON_LOG"*
    start_daemon
    set_scene
    released=$(program_ids)
    stop_daemon
    queue_events
    start_loops
    PATH=$NEW:$ORIGINAL_PATH
}

# trace_first_start [STRACE-OPTION...]: the daemon runs until it is ready or strace kills it, and
# is killed in either case.
trace_first_start() {
    : >said
    start_in "$CGROUPS" strace -o calls -e trace="$CALLS" "$@" \
        envfence daemon --events-file "$EVENTS_FILE" 2>said
    PATIENCE=300 eventually is_ready_or_gone "$PID"
    has_ended "$PID" || kill -KILL "$(pgrep -P "$PID")"
    eventually has_ended "$PID"
    assert_equal "$(tail -n 1 calls)" '+++ killed by SIGKILL +++'
}

is_ready_or_gone() {
    has_ended "$1" || grep -qw ready said
}

finish_upgrade() {
    start_daemon
    stop_loops
    assert_programs_are_gone "$released"
    assert_scene_is_kept
    # A daemon that is killed just after it wrote an event may write it again.
    assert_queued_events_are "$(queued_events <"$EVENTS_FILE" | sort -u)"
    assert_product_kept_secrets
    echo 1 >"$BOX/cgroup.kill"
    unload_guard
    eventually remove_cgroup "$BOX"
}

# Prints "CALL:when=N" for $MOMENTS calls, spread evenly over those in the trace that change
# the guard. Of a run of equal calls, only the first two count. $SHIFT, from 0 to 1, moves
# them all by that part of a step.
choose_moments() {
    awk -F '[(,]' -v wanted="$MOMENTS" -v shift="$SHIFT" '
        /^[a-z]/ { seen[$1]++ }
        /^[a-z]/ && !/"\/run\/| = -1 / && ($1 != "bpf" || $2 ~ /PIN|LINK_CREATE|TRACEPOINT_OPEN|UPDATE_|PROG_(TEST_)?RUN/) {
            sort = $1 == "bpf" ? $2 : $1
            repeats = sort == last ? repeats + 1 : 0
            if (repeats < 2) moments[++count] = $1 ":when=" seen[$1]
            last = sort
        }
        END { for (i = 1; i <= wanted; i++) print moments[int((i - 1 + shift) * count / wanted) + 1] }' "$1" | uniq
}

@test "killed at any moment of its first start, the new daemon leaves no gap and the next one loses nothing" {
    start_released whole
    trace_first_start
    grep -qw ready said
    mapfile -t moments < <(choose_moments calls)
    finish_upgrade

    local early=0
    for moment in "${moments[@]}"; do
        start_released "${moment/:when=/-}"
        trace_first_start -e inject="${moment/:/:signal=KILL:}"
        grep -qw ready said || early=$((early + 1))
        echo "# killed at $moment: $(tail -n 2 calls | head -n 1 | cut -c 1-100)" >&3
        finish_upgrade
    done
    assert_holds "$early * 2 > $MOMENTS"
}
