# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with Bats and the tests
# The helpers of the end-to-end tests, which run as root in a guest. A test file has a row in
# tests/plan.txt, and starts with
#
#   # needs: systemd                          (optional; docs/testing.md has these lines)
#   load helpers
#
# Each test then finds a live daemon, and runs in a folder ($T, with a subfolder w/ that anyone can
# write) and a cgroup ($BOX) of its own. Afterwards its processes are killed, its cgroups removed,
# and it fails if the daemon has died, or if a planted value is in the daemon's log, the events or
# the status. A file that needs its own setup or teardown calls set_up_test or tear_down_test from
# it. For example:
#
#   fence 'allow PATH'                        # tags the cgroup $FENCE with these lines
#   run outside TOKEN="$SECRET" env;          assert_leaked
#   run inside TOKEN="$SECRET" env;           assert_refused
#   run inside env;                           assert_ran
#   assert_events 'exec denied outsider TOKEN:not-allowed'

bats_require_minimum_version 1.5.0

if [[ ! -e /run/guest/job ]]; then
    echo "These tests load BPF programs, so they only run in a guest: use tools/run-tests" >&2
    exit 1
fi

CGROUPS=/sys/fs/cgroup
PINS=/sys/fs/bpf/envfence
DAEMON_LOG=/run/guest/daemon.log
DAEMON_PID_FILE=/run/guest/daemon.pid
EVENTS_FILE=/run/guest/events.jsonl
STRESS=${STRESS:-1}
ALICE=1000
BOB=1001

# Every planted value holds this mark, so that one search finds them all.
MARK=pl4nted
SECRET=$MARK-7f3a9c51e2
OTHER_SECRET=$MARK-b04d6e88a7

# What the helpers and the shells add to an environment by themselves.
BASICS='allow PATH HOME PWD OLDPWD SHLVL _'

# Debian 12's jq takes eight times as long to start, which was a third of the suite's time.
if command -v gojq >/dev/null; then
    jq() { gojq "$@"; }
fi

setup() {
    set_up_test
}

teardown() {
    tear_down_test
}

set_up_test() {
    # Bats records a stack trace at each command. Those of the helpers are slow and tell nothing.
    bats_add_debug_exclude_path "${BASH_SOURCE[0]%/*}"
    T=/tmp/test-$$-$BATS_SUITE_TEST_NUMBER
    BOX=$CGROUPS/${T##*/}
    FENCE=$BOX/fence
    mkdir -p "$T/w" "$FENCE"
    chmod 777 "$T/w"
    cd "$T" || return
    assert_daemon_survived
    daemon_is_running || start_daemon
    echo "$BASHPID" >"$BOX/cgroup.procs"
    start_watchdog
}

# Ends a test that hangs. Bats's own time limit costs a good part of a second a test in a guest.
start_watchdog() {
    sh -c "sleep $((${TIME_LIMIT:-900} * STRESS)) && echo 'the test timed out' && kill $BASHPID" 3>&- 4>&- &
    disown
}

tear_down_test() {
    local failed=0
    echo "$BASHPID" >"$CGROUPS/cgroup.procs"
    echo 1 >"$BOX/cgroup.kill"
    assert_daemon_survived || failed=1
    assert_product_kept_secrets || failed=1
    forget_events
    [[ ${BATS_TEST_COMPLETED:-} ]] || tail -n 15 "$DAEMON_LOG"
    eventually remove_cgroup "$BOX"
    cd /
    rm -rf "$T"
    return "$failed"
}

# Later tests would read through every event of the earlier ones. A new daemon has no history.
forget_events() {
    local -a seen
    [[ ! -s $EVENTS_FILE ]] || : >"$EVENTS_FILE"
    mapfile -n 60 seen <"$T/product-output"
    ((${#seen[@]} < 60)) || stop_daemon
}

# --- The daemon ---

# start_daemon [OPTION...]: starts ${ENVFENCE:-envfence}, and waits until it reports ready.
start_daemon() {
    [[ ! -e $DAEMON_LOG ]] || cat "$DAEMON_LOG" >>"$DAEMON_LOG.earlier"
    : >"$DAEMON_LOG"
    # The subshell ends at once, so that the test is not the daemon's parent.
    (
        cd /
        enter "$CGROUPS" PATH="$PATH" "${ENVFENCE:-envfence}" daemon --events-file "$EVENTS_FILE" \
            "$@" </dev/null >>"$DAEMON_LOG" 2>&1 3>&- 4>&- &
        echo $! >"$DAEMON_PID_FILE"
    )
    PATIENCE=${PATIENCE:-300} eventually daemon_is_ready_or_gone
    daemon_is_running || fail "the daemon ended: $(<"$DAEMON_LOG")"
}

daemon_is_ready_or_gone() {
    ! daemon_is_running || grep -qw ready "$DAEMON_LOG"
}

# Also sets DAEMON_PID.
daemon_is_running() {
    [[ -e $DAEMON_PID_FILE ]] && read -r DAEMON_PID <"$DAEMON_PID_FILE" && ! has_ended "$DAEMON_PID"
}

# A test that ends the daemon on purpose calls stop_daemon or await_daemon_end, which remove the file.
assert_daemon_survived() {
    [[ ! -e $DAEMON_PID_FILE ]] || daemon_is_running && return
    rm "$DAEMON_PID_FILE"
    fail "the daemon has died: $(tail -n 5 "$DAEMON_LOG")"
}

await_daemon_end() {
    read -r DAEMON_PID <"$DAEMON_PID_FILE"
    eventually has_ended "$DAEMON_PID"
    rm "$DAEMON_PID_FILE"
}

# stop_daemon [SIGNAL]: the guard stays loaded.
stop_daemon() {
    assert_daemon_survived || return
    daemon_is_running || return 0
    kill -"${1:-TERM}" "$DAEMON_PID"
    await_daemon_end
}

# restart_daemon [SIGNAL]
restart_daemon() {
    stop_daemon "${1:-TERM}"
    start_daemon
}

# Leaves neither daemon nor guard.
unload_guard() {
    envfence unload
    [[ ! -e $DAEMON_PID_FILE ]] || await_daemon_end
}

has_bpf_lsm() {
    [[ ,$(</sys/kernel/security/lsm), == *,bpf,* ]]
}

is_locked_down() {
    [[ $(</sys/kernel/security/lockdown) != *'[none]'* ]]
}

# host_status JQ-FILTER: from `status --json`.
host_status() {
    envfence status --json | jq -rc "$1"
}

# --- Fences ---

# policy NAME LINE...: writes $T/NAME.policy.
policy() {
    printf '%s\n' "${@:2}" >"$T/$1.policy"
}

# script FILE LINE...: writes an executable sh script.
script() {
    printf '%s\n' '#!/bin/sh' "${@:2}" >"$1"
    chmod +x "$1"
}

# tag CGROUP LINE...: tags the cgroup, made if need be, with a policy named after it.
tag() {
    [[ -d $1 ]] || mkdir -p "$1"
    policy "${1##*/}" "${@:2}"
    envfence tag "$1" -p "$T/${1##*/}.policy"
}

# fence LINE...: tags $FENCE, or swaps its policy.
fence() {
    tag "$FENCE" "$@"
}

# within CGROUP [-u UID] [NAME=VALUE...] COMMAND...: an outsider in the cgroup execs the command,
# with PATH and these entries and nothing else. See tests/programs/enter.c.
within() {
    local cgroup=$1 user=()
    shift
    if [[ $1 == -u ]]; then
        user=(-u "$2")
        shift 2
    fi
    enter "${user[@]}" "$cgroup" PATH="$PATH" "$@" 3>&- 4>&-
}

inside() {
    within "$FENCE" "$@"
}

outside() {
    within "$BOX" "$@"
}

# as_alice [NAME=VALUE...] COMMAND...: as an ordinary user, in no fence.
as_alice() {
    outside -u "$ALICE" HOME=/home/alice "$@"
}

# fenced [-u UID] [NAME=VALUE...] -- COMMAND...: `envfence run --quiet` with the policy that
# `policy run LINE...` wrote.
fenced() {
    local before=()
    while [[ $1 != -- ]]; do
        before+=("$1")
        shift
    done
    outside "${before[@]}" envfence run --quiet -p "$T/run.policy" "$@"
}

# start_in CGROUP [-u UID] [NAME=VALUE...] COMMAND...: like `within`, but in the background. Returns
# once the command runs, with its process id in PID.
start_in() {
    local cgroup=$1 user=()
    shift
    if [[ $1 == -u ]]; then
        user=(-u "$2")
        shift 2
    fi
    enter "${user[@]}" "$cgroup" PATH="$PATH" "$@" <&0 3>&- 4>&- &
    PID=$!
    disown
    eventually has_left_enter "$PID"
}

has_left_enter() {
    local first
    ! has_ended "$1" || return 0
    IFS= read -rd '' first <"/proc/$1/cmdline" && [[ $first != enter && ! /proc/$1/exe -ef $BASH ]]
}

# start_shell CGROUP [-u UID] [NAME=VALUE...] [COMMAND...] sh: a shell that lives on while the test
# changes the world around it. `ask` gives it commands. Its process id is in PID.
start_shell() {
    rm -f "$T/questions" "$T/answers"
    mkfifo "$T/questions" "$T/answers"
    exec {QUESTIONS}<>"$T/questions" {ANSWERS}<>"$T/answers"
    start_in "$@" <&"$QUESTIONS" >&"$ANSWERS" 2>&1
    ask :
}

# ask SCRIPT: the shell runs it; sets output and status as `run` does.
ask() {
    local line
    output=''
    printf '%s\nprintf "\\nanswered %%s\\n" $?\n' "$1" >&"$QUESTIONS"
    while IFS= read -rt "${PATIENCE:-120}" line <&"$ANSWERS" || fail "no answer to '$1': $output" || return; do
        [[ $line != 'answered '* ]] || break
        [[ ! $line ]] || output+=${output:+$'\n'}$line
    done
    status=${line#answered }
}

# move PID CGROUP
move() {
    echo "$1" >"$2/cgroup.procs"
}

remove_cgroup() {
    [[ ! -d $1 ]] || find "$1" -depth -type d -delete 2>/dev/null
}

# --- Events and status ---

# events [JQ-FILTER]: the events from this test's cgroups, those of `envfence run` included. Most
# callers only compare the output, so a failure is printed too: it must not look like "no events".
events() {
    local all
    all=$(envfence events --json) &&
        { grep -F "\"/${BOX##*/}/" <<<"$all" || true; } | jq -rc "${1:-.}" && return
    echo 'the events could not be listed'
    return 1
}

# assert_events [LINE...]: this test's events are exactly these, in order. A line is the kind and
# the action, and for an exec also the caller and each NAME:REASON.
assert_events() {
    local IFS=$'\n'
    assert_equal "$(events '[.kind, .action] + if .kind == "exec"
        then [.caller] + [.names[] | "\(.name // ""):\(.reason)"] else [] end | join(" ")')" "$*"
}

# fence_status JQ-FILTER: from what `status --json` says of $FENCE.
fence_status() {
    envfence status --json | jq -rc ".fences[] | select(.cgroup == \"${FENCE#"$CGROUPS"}\") | $1"
}

# count_events: prints "DELIVERED LOST" for this test's fences.
count_events() {
    events | jq -rs '[(map(select(.kind != "lost")) | length), (map(.count // 0) | add // 0)] | join(" ")'
}

# map_entries NAME: how many entries one of the guard's pinned maps has.
map_entries() {
    bpftool -j map dump pinned "$PINS/$1" | jq length
}

# read_tally TEXT: sets clean, leaked, refused, killed and other from the line that exec-loop and
# its like print.
read_tally() {
    local -a counts
    [[ $1 == clean=* ]] || fail "not a tally: $1" || return
    read -ra counts <<<"$1"
    declare -g "${counts[@]}"
}

# assert_tally OUTCOME COUNT: the last `run` printed a tally, in which every attempt ended that way.
assert_tally() {
    local expected=' clean=0 leaked=0 refused=0 killed=0 other=0'
    assert_equal " $output" "${expected/" $1=0"/ $1=$2}"
}

# Leaves out the lines that are stripping's filler, or its name.
without_filler() {
    grep -vE '^__+=?$' || true
}

# --- Waiting ---

# eventually COMMAND...: retries until it succeeds, for at most ${PATIENCE:-120} seconds. Any new
# fence can make the daemon load programs first, which takes up to a minute under emulation.
eventually() {
    local deadline=$((SECONDS + ${PATIENCE:-120}))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
        sleep 0.1
    done
}

has_ended() {
    local stat
    ! read -r stat 2>/dev/null <"/proc/$1/stat" || [[ ${stat##*) } == Z* ]]
}

# is_in_state PID PATTERN: as /proc has it, such as T for stopped and t for stopped by a tracer.
is_in_state() {
    local stat
    read -r stat <"/proc/$1/stat" && [[ ${stat##*) } == $2* ]]
}

# --- Assertions; those without arguments look at the last `run` ---

fail() {
    echo "$*" >&2
    return 1
}

assert_equal() {
    [[ $1 == "$2" ]] || fail "expected: $2"$'\n'"     got: $1"
}

assert_status() {
    ((status == $1)) || fail "expected status $1, got $status: ${output:0:2000} ${stderr:-}"
}

assert_ran() {
    assert_status 0
}

# assert_says TEXT
assert_says() {
    [[ $output == *"$1"* ]] || fail "expected '$1' in: ${output:0:2000}"
}

# refute_says TEXT
refute_says() {
    [[ $output != *"$1"* ]] || fail "did not expect '$1' in: ${output:0:2000}"
}

# assert_line LINE: a whole line of the output.
assert_line() {
    [[ $'\n'$output$'\n' == *$'\n'"$1"$'\n'* ]] || fail "expected the line '$1' in: ${output:0:2000}"
}

# assert_holds CONDITION: an arithmetic one, with its numbers filled in so that a failure shows them.
assert_holds() {
    (($1)) || fail "does not hold: $1"
}

assert_leaked() {
    assert_says "$MARK"
}

refute_leaked() {
    refute_says "$MARK"
}

# It failed with EPERM, and printed no planted value.
assert_refused() {
    ((status != 0)) || fail "expected a refusal, but it ran: ${output:0:2000}" || return
    assert_says 'Operation not permitted' && refute_leaked
}

assert_product_kept_secrets() {
    {
        envfence events
        envfence status
        envfence status --json
    } >"$T/product-output" 2>&1 || true
    if grep -sa -m 3 "$MARK" "$T/product-output" "$DAEMON_LOG"* "$EVENTS_FILE" | grep -a .; then
        fail "a planted value is in envfence's own output"
    fi
}
