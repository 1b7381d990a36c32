# envfence exec drops what the fences would refuse, and becomes the command.
load helpers

@test "exec drops exactly what the fence would refuse, and causes no event" {
    fence "$BASICS" 'allow COLOUR MODE=fast' 'local STEP'
    local entries=(COLOUR=red MODE=fast MODE="$SECRET" TOKEN="$SECRET" STEP=1)
    run inside env "${entries[@]}" show-env
    assert_refused
    run inside "${entries[@]}" envfence exec -- show-env
    assert_equal "$output" "PATH=$PATH"$'\nCOLOUR=red\nMODE=fast'
    run inside env TOKEN="$SECRET" STEP=1 envfence exec -- show-env
    assert_equal "$output" "PATH=$PATH"$'\nSTEP=1'
    assert_equal "$(fence_status .counters.exec.denied)" 1
}

@test "exec drops what any of the nested fences would refuse, and nothing for an auditing one" {
    fence "$BASICS" 'allow ALL OUTER'
    tag "$FENCE/inner" "$BASICS" 'allow ALL INNER'
    tag "$FENCE/inner/auditing" 'mode audit' "$BASICS"
    run within "$FENCE/inner/auditing" ALL=1 OUTER=1 INNER=1 envfence exec -- show-env
    assert_equal "$output" "PATH=$PATH"$'\nALL=1'
}

@test "exec keeps a granted name for a listed program, and drops it for another" {
    cp /usr/bin/env server
    policy run "$BASICS" "grant KEY to $T/server"
    run fenced -u "$ALICE" KEY="$SECRET" -- sh -c 'envfence exec -- ./server; exit $?'
    assert_line "KEY=$SECRET"
    run fenced -u "$ALICE" KEY="$SECRET" -- sh -c 'envfence exec -- env; exit $?'
    assert_ran
    refute_leaked
    assert_events
}

@test "exec becomes the command, and returns 126 and 127 as env does" {
    fence "$BASICS"
    run inside sh -c 'echo $$; exec envfence exec -- sh -c "echo \$\$; exit 37"'
    assert_status 37
    assert_equal "${lines[1]}" "${lines[0]}"
    run -127 inside envfence exec -- no-such-program
    run inside envfence exec -- "$T/fence.policy"
    assert_status 126
}

@test "exec cannot mend a missing required name" {
    fence "$BASICS" 'require TENANT'
    run inside envfence exec -- show-env
    assert_status 126
    run inside TENANT=a TOKEN="$SECRET" envfence exec -- printenv TENANT
    assert_line a
}

@test "outside any fence, exec drops nothing" {
    run outside TOKEN="$SECRET" envfence exec -- show-env
    assert_equal "$output" "PATH=$PATH"$'\n'"TOKEN=$SECRET"
}

@test "through the link envfence-bash it is an agent's shell, also while the daemon is down" {
    ln -s /src/build/envfence envfence-bash
    policy run "$BASICS" 'grant KEY'
    start_shell "$BOX" -u "$ALICE" KEY="$SECRET" envfence run --quiet -p run.policy -- sh
    stop_daemon KILL
    ask 'bash -c "echo \$KEY"'
    assert_refused
    ask './envfence-bash -c "echo \${BASH_VERSION:+bash} \${KEY:-without} \$0" zero'
    assert_equal "$output" 'bash without zero'
}

@test "the exemption of envfence does not let LD_PRELOAD act in it unjudged" {
    fence "$BASICS"
    run outside LD_PRELOAD="$T/missing.so" envfence --version
    assert_says 'cannot be preloaded'
    run inside env LD_PRELOAD="$T/missing.so" envfence exec -- show-env
    refute_says 'cannot be preloaded'
    assert_ran
    refute_says LD_PRELOAD=
}

@test "nor does LD_PRELOAD act in it when no daemon can help, or under a tracer" {
    fence "$BASICS"
    local preloaded=(env LD_PRELOAD="$T/missing.so" envfence exec -- show-env)
    assert_disarmed() {
        refute_says 'cannot be preloaded'
        if has_bpf_lsm; then assert_line "PATH=$PATH"; else assert_refused; fi
    }
    run inside strace -o /dev/null "${preloaded[@]}"
    assert_disarmed
    stop_daemon
    run inside "${preloaded[@]}"
    assert_disarmed
    run inside TOKEN="$SECRET" envfence exec -- show-env
    assert_equal "$output" "PATH=$PATH"
}

@test "the exemption of envfence does not let check spell out a value that the fence withholds" {
    fence "$BASICS" 'allow OPEN'
    policy guess 'allow *' "deny TOKEN=$MARK* OPEN=$MARK*"
    run outside TOKEN="$SECRET" envfence check ./guess.policy
    assert_says '1 violation'
    run -0 inside TOKEN="$SECRET" envfence check ./guess.policy
    assert_says 'judged without them'
    run -1 inside OPEN="$OTHER_SECRET" envfence check ./guess.policy
}
