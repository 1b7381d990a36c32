# What `why` says really works. tests/cli/why.bats has its wording.
load helpers

# Makes the changes that the last `run envfence why` gave, in FILE.
follow_advice() {
    local name line
    while read -r _ name _ line; do
        line=${line#*:}
        sed -i -E "${line%%,*}s/.* $name(=.*)?\$//" "$1"
    done < <(grep '^  remove:' <<<"$output")
    sed -n 's/^  add: *//p' <<<"$output" >>"$1"
}

@test "the suggested lines, added and reloaded, make the refused commands run" {
    local outer=(PLAIN=1 MY_PATTERN=1 EXACT=1 PINNED=b WEB_PROXY=a@b GIVEN=1 'odd *#"name=1')
    fence "$BASICS" 'deny *_PATTERN' 'deny EXACT' 'pin PINNED=a' 'deny *_PROXY=*@*' 'grant GIVEN' \
        'require NEEDED'
    run inside "${outer[@]}" show-env
    assert_refused
    run envfence why
    assert_line 'Refused: exec of /src/build/tests/programs/show-env'
    assert_says 'envfence reload'
    follow_advice fence.policy
    envfence reload
    run inside "${outer[@]}" show-env
    assert_ran

    run inside env SET_INSIDE=1 show-env
    assert_refused
    run envfence why
    assert_line '  add:     local SET_INSIDE'
    follow_advice fence.policy
    envfence reload
    run inside env SET_INSIDE=1 show-env
    assert_line SET_INSIDE=1

    # Nothing else was opened.
    run inside SET_INSIDE=1 OTHER_PATTERN=1 'odd x#"name=1' show-env
    assert_equal "$(events '[.names[].name] | join(",")' | tail -n 1)" 'SET_INSIDE,OTHER_PATTERN,odd x#"name'
}

@test "a user inside root's fence has that fence's failure explained, with the parent's name" {
    fence "$BASICS"
    tag "$BOX/other" "$BASICS"
    start_shell "$FENCE" -u "$ALICE" sh
    ask "MINE=1 NPM_TOKEN=$SECRET show-env"
    run within "$BOX/other" -u "$ALICE" ELSEWHERE=1 show-env
    ask 'envfence why'
    assert_line '  add:     local MINE'
    assert_line "  parent:  sh, PID $PID"
    assert_says 'warning: this looks like a secret'
    assert_line '  add:     local NPM_TOKEN'
    refute_says ELSEWHERE
    refute_leaked

    run envfence why
    assert_says ELSEWHERE
    run envfence why "$PID"
    assert_says MINE
    run inside -u "$BOB" envfence why
    assert_status 1
    refute_says MINE
}

@test "both of two nested fences are explained, and a run made from inside a fence is" {
    fence "$BASICS" 'local INNER_ONLY'
    policy run "$BASICS"
    run inside envfence run -q -p run.policy -- env BOTH=1 show-env
    run envfence why
    assert_says '2 nested fences objected'
    assert_says 'envfence reload'
    assert_says 'at the next `envfence run`'

    run inside sh -c 'envfence run -q -p run.policy -- env INNER_ONLY=1 show-env; envfence why'
    assert_line '  add:     local INNER_ONLY'
    refute_says BOTH
}

@test "a refused read of an environment, and a refused move, are explained" {
    fence "$BASICS"
    start_in "$BOX" sleep 600
    run inside cat "/proc/$PID/environ"
    run envfence why
    assert_line "Refused: access to the environment of sleep, PID $PID"
    run inside sh -c "echo 0 >$BOX/cgroup.procs"
    run envfence why
    assert_line 'Refused: moving a process to a cgroup outside the fence'
}
