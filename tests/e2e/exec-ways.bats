# A forbidden name is stopped however the exec is made, and wherever it lies in the environment.
load helpers

SHOW=/src/build/tests/programs/show-env

# assert_stopped WAY [--fill COUNT SIZE] PROGRAM: TOKEN gets through outside the fence and not
# inside, where the same environment without it runs.
assert_stopped() {
    fence "$BASICS" 'allow COLOUR FILL'
    run outside exec-via "$@" COLOUR=red TOKEN="$SECRET"
    assert_leaked
    run inside exec-via "$@" COLOUR=red TOKEN="$SECRET"
    assert_refused
    run inside exec-via "$@" COLOUR=red
    assert_ran
    assert_line COLOUR=red
    assert_events 'exec denied insider TOKEN:not-allowed'
}

@test "a forbidden name is stopped through execve" {
    assert_stopped execve "$SHOW"
}

@test "a forbidden name is stopped through execveat" {
    assert_stopped execveat "$SHOW"
}

@test "a forbidden name is stopped when the program is a memfd" {
    assert_stopped memfd "$SHOW"
}

@test "a forbidden name is stopped through posix_spawn" {
    assert_stopped posix_spawn "$SHOW"
}

@test "a forbidden name is stopped when a thread other than the leader execs" {
    assert_stopped thread "$SHOW"
}

@test "a forbidden name is stopped when there are no arguments at all" {
    assert_stopped argc0 "$SHOW"
}

@test "a forbidden name is stopped for a script whose interpreter is a script, with one event" {
    script inner env
    printf '#!%s\n' "$T/inner" >outer
    chmod +x outer
    assert_stopped execve "$T/outer"
    assert_equal "$(events .program)" "$T/outer"
}

@test "a forbidden name is stopped as the last of 20,000 entries" {
    assert_stopped execve --fill 19998 10 "$SHOW"
}

@test "a forbidden name is stopped after 1.5 MiB of allowed values" {
    assert_stopped execve --fill 16 98304 "$SHOW"
}

@test "a forbidden name is stopped at the end of a block as large as the kernel takes" {
    assert_stopped execve --fill 47 131071 "$SHOW"
}

@test "a forbidden name is stopped when the caller is a 32-bit program" {
    [[ $HOSTTYPE == x86_64 ]] || skip "the 32-bit caller is an x86 program"
    fence "$BASICS" 'allow COLOUR'
    run outside exec-i386 "$SHOW" COLOUR=red TOKEN="$SECRET"
    assert_leaked
    run inside exec-i386 "$SHOW" COLOUR=red TOKEN="$SECRET"
    assert_status 1 # EPERM
    refute_leaked
    run inside exec-i386 "$SHOW" COLOUR=red
    assert_line COLOUR=red
    assert_events 'exec denied insider TOKEN:not-allowed'
}

@test "a forbidden name is stopped in a cgroup 100 levels below the tag" {
    local deep=$FENCE$(printf '/%d' {1..100})
    mkdir -p "$deep"
    run within "$deep" TOKEN="$SECRET" show-env
    assert_leaked
    fence "$BASICS"
    run within "$deep" TOKEN="$SECRET" show-env
    assert_refused
    run within "$deep" show-env
    assert_ran
    assert_equal "$(events .fence)" "${FENCE#"$CGROUPS"}"
}

@test "a name that only starts with an allowed name, or is the start of one, is stopped" {
    fence "$BASICS" 'allow COLOUR'
    for name in COLOUR_TOKEN COLOURS COLOU colour; do
        run inside "$name=$SECRET" show-env
        assert_refused
    done
    run inside COLOUR=red show-env
    assert_line COLOUR=red
}

@test "a name of 1,000 bytes is judged to its last byte, and cut only in the event" {
    local stem=$(printf 'N%.0s' {1..999})
    fence "$BASICS" "allow ${stem}A"
    run outside "${stem}B=$SECRET" show-env
    assert_leaked
    run inside "${stem}B=$SECRET" show-env
    assert_refused
    run inside "${stem}A=1" show-env
    assert_line "${stem}A=1"
    assert_equal "$(events '.names[] | [.name, .truncated]')" "[\"${stem:0:255}\",true]"
}

@test "a refusal ends the search along PATH, instead of trying the next program of that name" {
    mkdir first second
    script first/tool 'echo first'
    script second/tool 'echo second'
    fence "$BASICS"
    run inside env PATH="$T/first:$T/second" TOKEN="$SECRET" tool
    assert_refused
    assert_equal "$(events .program)" "$T/first/tool"
}
