# guest: --append preempt=full
# stress: yes
# Neither a crowd of preempted execs nor a shortage of memory gets an innocent exec killed.
load helpers

setup() {
    set_up_test
    FILL=FILL=$(printf '%0100000d' 0)
}

teardown() {
    tear_down_test
    [[ ! -e /swap ]] || { swapoff /swap && rm /swap; }
}

pages_swapped_in() {
    awk '$1 == "pswpin" { print $2 }' /proc/vmstat
}

# Swaps out whatever this test's processes allocate, over and over.
start_reclaiming() {
    fallocate -l 256M /swap
    chmod 600 /swap
    mkswap -q /swap
    swapon /swap
    echo +memory >"$CGROUPS/cgroup.subtree_control"
    start_in "$BOX" sh -c "while :; do echo 1G >$BOX/memory.reclaim; done 2>/dev/null"
}

# Many entries keep an exec in the guard for longer than a few large ones, so most of the jobs are
# preempted there at once. STEP arrives only if no fork lost its process record.
@test "64 jobs with environments of 100 KB all run, and keep their local names" {
    local rounds=$((128 * STRESS))
    local many=(FILL_{1000..2999}="${FILL: -40}")
    fence "$BASICS" 'allow FILL_*' 'local STEP'
    run inside STEP=1 true
    assert_refused
    run inside exec-loop -j 64 "$rounds" "${many[@]}" STEP=1
    assert_tally clean "$rounds"
    fence 'mode strip' "$BASICS" 'allow FILL_*'
    run inside exec-loop -j 64 "$rounds" "${many[@]}" TOKEN="$SECRET"
    assert_tally clean "$rounds"
}

@test "while memory is swapped out, no stripped exec is killed or keeps the token, and no audited one is killed" {
    local rounds=$((12 * STRESS)) before=$(pages_swapped_in)
    tag "$BOX/auditing" 'mode audit' "$BASICS" 'allow FILL'
    fence 'mode strip' "$BASICS" 'allow FILL'
    start_reclaiming
    run inside exec-loop -j 4 "$rounds" TOKEN="$SECRET" "$FILL" TOKEN="$SECRET"
    assert_tally clean "$rounds"
    run within "$BOX/auditing" exec-loop -j 4 $((rounds / 2)) "$FILL" TOKEN="$SECRET"
    assert_tally leaked $((rounds / 2))
    assert_holds "$(pages_swapped_in) > $before"
}
