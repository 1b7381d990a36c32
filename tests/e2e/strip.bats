# mode strip: offending entries are removed, and the exec goes on. Under lockdown the daemon does it.
load helpers

SHOW=/src/build/tests/programs/show-env

@test "offending entries become the filler, the others arrive untouched, and one event names them" {
    fence 'mode strip' "$BASICS" 'allow FIRST LAST'
    run inside exec-via argc0 "$SHOW" FIRST=1 TOKEN="$SECRET" "$SECRET" LAST=2 KEY=
    local under=${SECRET//?/_}
    assert_equal "${lines[*]}" "FIRST=1 _____$under= ${under%_}= LAST=2 ___="
    assert_events 'exec stripped insider TOKEN:not-allowed :malformed KEY:not-allowed'
}

@test "no byte of a removed value is left in the new process, however long it was" {
    local long=$(printf "$MARK%.0s" {1..15000})
    fence 'mode strip' "$BASICS"
    outside TOKEN="$SECRET" show-env --memory >memory
    grep -qa "$SECRET" memory
    inside TOKEN="$SECRET" LONG="$long" LAST="$SECRET" show-env --memory >memory
    grep -qa "PATH=$PATH" memory
    run -1 grep -ca -e "${MARK:0:4}" -e "${MARK: -4}" -e "${SECRET: -6}" -e TOKEN= memory

    start_in "$FENCE" TOKEN="$SECRET" sleep 600
    assert_equal "$(tr '\0' '\n' <"/proc/$PID/environ" | without_filler)" "PATH=$PATH"
}

@test "stripping works for every way to exec, and at the end of a large block" {
    fence 'mode strip' "$BASICS" 'allow FILL'
    for way in execveat memfd posix_spawn thread 'execve --fill 20000 80'; do
        read -ra words <<<"$way"
        run inside exec-via "${words[@]}" "$SHOW" TOKEN="$SECRET"
        assert_ran
        [[ $output =~ ^_+=$ ]]
    done
    assert_equal "$(fence_status .counters.exec.stripped)" 5
}

@test "stripping works for a script, a setuid program, a PID namespace, a 32-bit caller and 20,000 entries" {
    fence 'mode strip' "$BASICS"
    script script 'exec cat /proc/self/environ'
    run inside TOKEN="$SECRET" ./script
    assert_ran
    refute_leaked
    install -m 4755 /usr/bin/id id
    run inside -u "$ALICE" TOKEN="$SECRET" ./id -u
    assert_equal "$output" 0
    run inside unshare --pid --fork env TOKEN="$SECRET" show-env
    assert_line "PATH=$PATH"
    refute_leaked
    if [[ $HOSTTYPE == x86_64 ]]; then
        run inside exec-i386 "$SHOW" TOKEN="$SECRET"
        [[ $output =~ ^_+=$ ]]
    fi
    inside exec-via argc0 "$SHOW" N{1..20000}="$MARK" >shown
    assert_equal "$(grep -cx '_*=' shown) $(wc -l <shown)" '20000 20000'
}

@test "the filler is harmless to bash, dash, Python and Perl" {
    fence 'mode strip' "$BASICS" 'local *'
    local secrets=(TOKEN="$SECRET" KEY="$OTHER_SECRET")
    for shell in bash dash; do
        run inside "${secrets[@]}" "$shell" -euc 'export -p >/dev/null; printenv PATH; :'
        assert_equal "$output" "$PATH"
    done
    run inside "${secrets[@]}" python3 -c 'import os; os.execve("/usr/bin/printenv", ["printenv", "PATH"], os.environ)'
    assert_equal "$output" "$PATH"
    run inside "${secrets[@]}" perl -we 'print join(",", grep /[^_]/, keys %ENV), "\n"; system "printenv", "PATH"'
    assert_equal "$output" "PATH"$'\n'"$PATH"
    assert_equal "$(events .action | uniq -c | xargs)" '4 stripped'
}

@test "the filler neither piles up nor causes events down a chain of execs" {
    fence 'mode strip' "$BASICS"
    run inside TOKEN="$SECRET" env env nice env sh -c 'exec env show-env'
    assert_ran
    assert_holds "$(grep -c '^_*=$' <<<"$output") <= 1"
    assert_events 'exec stripped outsider TOKEN:not-allowed'
}

@test "a holder's children run without its key, and do not get it back" {
    policy run 'mode strip' "$BASICS" "grant KEY to $T/agent"
    cp /usr/bin/dash agent
    run fenced -u "$ALICE" KEY="$SECRET" -- ./agent -c "echo agent \${KEY:+has it}
        sh -c 'echo tool \${KEY:-lacks it}; KEY=$SECRET ./agent -c \"echo again \\\${KEY:-lacks it}\"'; :"
    assert_equal "$output" $'agent has it\ntool lacks it\nagain lacks it'
    assert_events 'exec stripped holder KEY:not-granted' 'exec stripped insider KEY:not-granted'
}

@test "a missing required name is refused, since no removal mends it" {
    fence 'mode strip' "$BASICS" 'require TENANT'
    run inside TOKEN="$SECRET" show-env
    assert_refused
    run inside TENANT=a TOKEN="$SECRET" show-env
    assert_line TENANT=a
    refute_leaked
}

@test "require is judged after stripping" {
    fence 'mode strip' "$BASICS" 'require TENANT' 'deny TENANT=pl4*'
    run inside TENANT="$SECRET" show-env
    assert_holds "$status == 126 || $status == 137"
    refute_leaked
    assert_equal "$(events '[.names[].reason] | index("missing") != null')" true
    run inside TENANT="$SECRET" TENANT=a show-env
    assert_line TENANT=a
    refute_leaked
}

@test "an exec is killed when one fence strips a name that another requires" {
    fence "$BASICS" 'require TENANT'
    tag "$FENCE/inner" 'mode strip' "$BASICS"
    run within "$FENCE/inner" TENANT=a show-env
    assert_status 137
    assert_equal "$(events 'select(.policy == "fence") | [.action, .names[].reason]')" '["killed","missing"]'
}

@test "nested stripping fences each remove their own" {
    fence 'mode strip' "$BASICS" 'allow BOTH OUTER'
    tag "$FENCE/inner" 'mode strip' "$BASICS" 'allow BOTH INNER'
    run within "$FENCE/inner" BOTH=1 OUTER="$SECRET" INNER="$SECRET" show-env
    assert_line BOTH=1
    refute_leaked
    assert_equal "$(events '"\(.policy) \(.names[].name)"' | sort | paste -sd ,)" 'fence INNER,inner OUTER'
}

@test "enforcing and auditing fences judge the environment before another fence strips it" {
    fence 'mode strip' "$BASICS"
    tag "$FENCE/enforcing" "$BASICS"
    tag "$FENCE/auditing" 'mode audit' "$BASICS"
    run within "$FENCE/enforcing" TOKEN="$SECRET" show-env
    assert_refused
    run within "$FENCE/auditing" TOKEN="$SECRET" show-env
    assert_ran
    refute_leaked
    assert_equal "$(events '"\(.policy) \(.action)"' | sort | paste -sd ,)" \
        'auditing logged,enforcing denied,fence stripped'
}

@test "while the daemon is down stripping goes on, and under lockdown the exec is refused" {
    fence 'mode strip' "$BASICS"
    stop_daemon KILL
    run inside show-env
    assert_ran
    run inside TOKEN="$SECRET" show-env
    refute_leaked
    start_daemon
    if is_locked_down; then
        assert_refused
        assert_events 'exec denied outsider TOKEN:not-allowed'
    else
        assert_ran
        assert_events 'exec stripped outsider TOKEN:not-allowed'
    fi
}
