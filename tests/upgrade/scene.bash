# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with Bats and the tests
# A busy host under the released guard, and what must hold of it after an upgrade.
load ../e2e/helpers

BINDINGS=/etc/envfence/bindings
# Fewer than the guard has room for.
JOBS_MAX=4000

# make_stage NAME: the folder and the cgroups of one upgrade.
make_stage() {
    bats_add_debug_exclude_path "${BASH_SOURCE[0]%/*}/../e2e"
    T=/tmp/$1 BOX=$CGROUPS/$1
    FENCE=$BOX/fence
    mkdir -p "$T" "$FENCE" "${BINDINGS%/*}"
    cd "$T" || return
}

# refuse_in CGROUP NAME: makes one event about that name.
refuse_in() {
    run within "$1" "$2=$SECRET" show-env
    assert_refused
}

# Needs a daemon. Leaves a tag of each mode, a binding, two runs of alice's with a holder each, an
# outsider, and a fence that has counted three refusals.
set_scene() {
    fence "$BASICS" 'allow COLOUR' 'local STEP'
    tag "$BOX/stripping" 'mode strip' "$BASICS"
    tag "$BOX/counting" "$BASICS"
    for _ in 1 2 3; do
        refuse_in "$BOX/counting" EARLY
    done

    policy bound "$BASICS"
    echo "/${BOX##*/}/job-* $T/bound.policy" >"$BINDINGS"
    envfence reload >/dev/null
    mkdir "$BOX/job-old"

    start_in "$BOX" sleep infinity
    OUTSIDER=$PID
    move "$OUTSIDER" "$FENCE"

    cp /usr/bin/env server
    policy run "$BASICS" "grant KEY to $T/server"
    start_shell "$BOX" -u "$ALICE" KEY="$SECRET" envfence run --quiet -p run.policy -- sh
    cp "$(type -P exec-loop)" holder
    policy holder "$BASICS" "grant KEY to $T/holder"
    start_in "$BOX" -u "$ALICE" KEY="$SECRET" envfence run --quiet -p holder.policy -- sh -c \
        "echo started >&2; read -r _; exec ./holder $T/stop KEY=$SECRET" <>"$(holder_gate)" >granted 2>holding
    eventually grep -qx started holding
}

holder_gate() {
    [[ -p $T/gate ]] || mkfifo "$T/gate"
    echo "$T/gate"
}

# Needs the daemon stopped.
queue_events() {
    for name in QUEUED_{1..4}; do
        refuse_in "$BOX/counting" "$name"
    done
}

# Tries a token in each new bound cgroup at once, and prints the exit statuses.
make_bound_cgroups() {
    local job
    for ((job = 1; job <= JOBS_MAX; job++)); do
        [[ ! -e stop ]] || break
        mkdir "$BOX/job-$job"
        enter "$BOX/job-$job" PATH="$PATH" TOKEN="$SECRET" show-env >/dev/null 2>&1
        echo $?
        sleep 0.1
    done
}

# The allowed loop needs an insider's record at each exec, and the holder's loop its grant.
start_loops() {
    start_in "$FENCE" nice exec-loop "$T/stop" COLOUR=red STEP=1 >allowed
    start_in "$FENCE" nice exec-loop "$T/stop" COLOUR=red TOKEN="$SECRET" >forbidden
    start_in "$BOX/stripping" nice exec-loop "$T/stop" TOKEN="$SECRET" >stripped
    echo >"$(holder_gate)"
    # In a shell of its own, since Bats slows every command down. start_in takes bash itself for Bats.
    cp "$BASH" binder
    start_in "$BOX" BOX="$BOX" SECRET="$SECRET" JOBS_MAX="$JOBS_MAX" \
        ./binder -c "$(declare -f make_bound_cgroups); make_bound_cgroups" >bound
    BINDER=$PID
    eventually test -s bound
}

stop_loops() {
    has_ended "$BINDER" && fail "the bound cgroups ran out before the upgrade ended"
    touch stop
    eventually test -s allowed -a -s forbidden -a -s stripped -a -s granted
    eventually has_ended "$BINDER"
}

# exec_count CGROUP: the fence's counters of violations by exec, added up.
exec_count() {
    FENCE=$1 fence_status '[.counters.exec[]] | add'
}

assert_loops_saw_no_gap() {
    grep -H . allowed forbidden stripped granted
    for loop in allowed granted; do
        read_tally "$(<"$loop")"
        assert_holds "$clean > 10 && $refused + $killed + $other == 0"
    done
    read_tally "$(<forbidden)"
    assert_holds "$refused > 10 && $leaked + $clean + $other == 0"
    assert_holds "$(exec_count "$FENCE") >= $refused + $killed"
    read_tally "$(<stripped)"
    assert_holds "$clean + $refused > 10 && $leaked + $other == 0"
    # Under lockdown nothing can strip while there is no daemon.
    is_locked_down || assert_holds "$refused + $killed == 0"
}

# An exec may be refused (126) or, where the first hook was skipped, killed (137).
assert_bound_cgroups_are_fenced() {
    assert_holds "$(wc -l <bound) > 3"
    assert_equal "$(grep -vxE '126|137' bound)" ''
    mkdir "$BOX/job-new"
    # shellcheck disable=SC2016 # for the inner shell
    run outside sh -c 'for job in "$0"/job-*; do
        enter "$job" PATH="$PATH" TOKEN="$1" show-env >/dev/null 2>&1; echo $?; done' "$BOX" "$SECRET"
    assert_equal "$(sort <<<"$output" | uniq -c | xargs)" "$(($(wc -l <bound) + 2)) 126"
    assert_equal "$(FENCE=$BOX/job-old fence_status '[.policy, .origin]')" '["bound","binding"]'
}

assert_records_and_grants_are_kept() {
    ask ./server
    assert_line "KEY=$SECRET"
    ask show-env
    assert_refused
    assert_equal "$(fence_status '[.policy, .origin, .outsiders]')" "[\"fence\",\"tag\",[$OUTSIDER]]"
    run inside STEP=1 show-env
    assert_refused
    assert_equal "$(envfence status --json | jq -c '.fences[] | select(.policy == "run") | [.origin, .owner, .outsiders]')" \
        "[\"run\",$ALICE,[]]"
}

assert_counters_go_on() {
    assert_equal "$(exec_count "$BOX/counting")" 7
    refuse_in "$BOX/counting" LATE
    assert_equal "$(exec_count "$BOX/counting")" 8
}

# Reads events, and prints each queued one's policy, fence, action and name.
queued_events() {
    { grep -F QUEUED_ || true; } | jq -r '[.policy, .fence, .action, .names[].name] | join(" ")'
}

# assert_queued_events_are TEXT
assert_queued_events_are() {
    assert_equal "$1" "$(printf "counting /${BOX##*/}/counting denied %s\n" QUEUED_{1..4})"
}

assert_scene_is_kept() {
    assert_loops_saw_no_gap
    assert_bound_cgroups_are_fenced
    assert_records_and_grants_are_kept
    assert_counters_go_on
}

program_ids() {
    bpftool -j link list | jq '.[].prog_id' | sort
}

# assert_programs_are_gone IDS
assert_programs_are_gone() {
    assert_equal "$(comm -12 <(echo "$1") <(program_ids))" ''
}
