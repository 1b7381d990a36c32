# Fences nest, and each must be satisfied. Outside them nothing changes.
load helpers

@test "an exec must satisfy both of two nested fences, and each that objects has its own event" {
    fence "$BASICS" 'allow BOTH OUTER'
    tag "$FENCE/inner" "$BASICS" 'allow BOTH INNER'
    run within "$FENCE/inner" BOTH=1 show-env
    assert_ran
    run inside OUTER=1 show-env
    assert_ran
    for name in OUTER INNER NEITHER; do
        run within "$FENCE/inner" "$name=$SECRET" show-env
        assert_refused
    done
    assert_equal "$(events '"\(.names[].name) \(.policy)"' | sort | paste -sd ,)" \
        'INNER fence,NEITHER fence,NEITHER inner,OUTER inner'
}

@test "an auditing fence inside an enforcing one loosens nothing, and still logs" {
    fence "$BASICS"
    tag "$FENCE/inner" 'mode audit' "$BASICS"
    run within "$FENCE/inner" TOKEN="$SECRET" show-env
    assert_refused
    assert_equal "$(events '"\(.policy) \(.action)"' | sort | paste -sd ,)" 'fence denied,inner logged'
}

@test "under four fences execs run; under five, tag and run say so and execs are refused" {
    local cgroup=$FENCE
    fence "$BASICS"
    for level in 2 3 4; do
        cgroup+=/$level
        tag "$cgroup" "$BASICS"
    done
    run within "$cgroup" show-env
    assert_ran

    run within "$cgroup" envfence run -p fence.policy -- echo started
    assert_status 125
    [[ $output =~ four|4 ]]
    refute_says started$'\n'

    run tag "$cgroup/5" "$BASICS"
    [[ $output =~ four|\ 4\  ]]
    # Tagging from the outside in is the way that nothing can prevent.
    if ((status != 0)); then
        envfence untag "$FENCE"
        tag "$cgroup/5" "$BASICS"
        fence "$BASICS"
    fi
    run within "$cgroup/5" show-env
    assert_refused
}

@test "a nested run only tightens" {
    policy run "$BASICS" 'allow OUTER BOTH'
    policy inner "$BASICS" 'allow BOTH TOKEN'
    local nested=(envfence run --quiet -p inner.policy)
    run fenced -u "$ALICE" OUTER=1 BOTH=1 -- "${nested[@]}" -- show-env
    assert_line BOTH=1
    refute_says OUTER
    for mode in enforce audit; do
        run fenced -u "$ALICE" -- "${nested[@]}" --mode "$mode" -- env TOKEN="$SECRET" show-env
        assert_refused
    done
}

@test "the parent and the sibling of a fence are untouched" {
    fence 'allow NOTHING'
    mkdir "$BOX/fence2"
    start_in "$BOX" TOKEN="$SECRET" sleep 600
    for cgroup in "$BOX" "$BOX/fence2"; do
        run within "$cgroup" TOKEN="$SECRET" show-env
        assert_leaked
        run within "$cgroup" exec-via execve /src/build/tests/programs/show-env "$SECRET"
        assert_leaked
        for way in reopen mem ptrace; do
            run within "$cgroup" peek "$way" "$PID"
            assert_leaked
        done
        run within "$cgroup" clone-with cgroup "$BOX" true
        assert_ran
    done
    assert_events
}

@test "a fifth fence takes neither the rules for files nor the seal from the fourth" {
    local fourth=$FENCE/2/3/4
    echo "$SECRET" >key
    start_in "$BOX" sleep 600
    local target=$PID
    mkdir -p "$fourth/5"
    start_shell "$fourth/5" sh
    tag "$fourth/5" "$BASICS"
    ask "read -r line <key && echo \$line; kill -WINCH $target"
    assert_leaked
    assert_ran
    tag "$fourth" "$BASICS" seal "hide $T/key"
    tag "$FENCE/2/3" "$BASICS"
    tag "$FENCE/2" "$BASICS"
    fence "$BASICS"
    ask 'read -r line <key && echo $line'
    refute_leaked
    assert_says 'Permission denied'
    ask "kill -WINCH $target"
    assert_refused
}
