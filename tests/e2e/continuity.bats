# stress: yes
# Swaps, reloads, crashes and upgrades leave no instant without enforcement, and refuse nothing that
# is allowed before and after.
load helpers

program_ids() {
    bpftool -j link list | jq '.[].prog_id' | sort
}

@test "through 50 swaps, 10 daemon kills and an upgrade, no forbidden exec runs and no allowed one fails" {
    local round swap before
    fence "$BASICS" 'allow COLOUR' 'local STEP'
    # Niced, so that the daemon gets to run too.
    start_in "$FENCE" nice exec-loop "$T/stop" COLOUR=red STEP=1 >allowed
    start_in "$FENCE" nice exec-loop "$T/stop" COLOUR=red TOKEN="$SECRET" >forbidden

    for ((round = 1; round <= 10 * STRESS; round++)); do
        for swap in 1 2 3 4; do
            fence "$BASICS" "allow COLOUR ROUND_${round}_$swap" 'local STEP'
        done
        policy fence "$BASICS" 'allow COL*' 'local STEP'
        envfence reload
        restart_daemon KILL
        ((round % 10 == 5)) || continue
        before=$(program_ids)
        stop_daemon
        ENVFENCE=/src/build/upgrade/envfence start_daemon
        assert_equal "$(comm -12 <(echo "$before") <(program_ids))" ''
    done

    touch stop
    eventually test -s allowed -a -s forbidden
    read_tally "$(<allowed)"
    assert_holds "$clean > 100 && $refused + $killed + $other == 0"
    read_tally "$(<forbidden)"
    assert_holds "$refused > 100 && $leaked + $clean + $other == 0"
    stop_daemon
}
