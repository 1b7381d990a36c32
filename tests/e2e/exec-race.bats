# stress: yes
# The first exec hook reads memory that the caller's other threads can change. The second hook
# judges the kernel's own copy, and kills what slipped by.
load helpers

# assert_race_is_lost WHAT ROUNDS
assert_race_is_lost() {
    local rounds=$(($2 * STRESS)) all_clean=0 all_refused=0 all_killed=0
    fence "$BASICS" 'allow XOKEN FILL'
    PATIENCE=180 eventually race_leaks_outside "$1"
    # A busy host may not run both of the guest's CPUs at once, so that there is no race.
    for _ in {1..10}; do
        read_tally "$(inside exec-race "$1" "$rounds")"
        assert_holds "$leaked == 0 && $other == 0"
        all_clean=$((all_clean + clean)) all_refused=$((all_refused + refused))
        all_killed=$((all_killed + killed))
        ((all_killed == 0)) || break
    done
    assert_holds "$all_clean > 0 && $all_killed > 0"
    assert_equal "$(fence_status '.counters.exec | [.denied, .killed]')" "[$all_refused,$all_killed]"
    events 'select(.action == "killed") | .kind' | grep -qx exec
}

race_leaks_outside() {
    read_tally "$(outside exec-race "$1" 20)"
    ((leaked > 0))
}

@test "while a thread keeps changing a name, none of 1,000 execs runs with the forbidden one" {
    assert_race_is_lost name 1000
}

@test "while a thread keeps changing a pointer, no exec runs with the forbidden name" {
    assert_race_is_lost pointer 150
}

@test "while a thread keeps splitting a value with a NUL, no exec runs with the forbidden name" {
    assert_race_is_lost nul 150
}

@test "while a thread keeps changing a name, stripping removes the forbidden one every time" {
    fence 'mode strip' "$BASICS" 'allow XOKEN FILL'
    read_tally "$(inside exec-race name 100)"
    assert_holds "$clean == 100 && $(fence_status .counters.exec.stripped) > 0"
}
