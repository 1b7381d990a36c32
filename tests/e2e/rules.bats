# The kernel gives each kind of policy line its meaning, in enforce and audit mode.
load helpers

SHOW=/src/build/tests/programs/show-env

@test "patterns, values and deny decide in the documented order, and the event gives the reasons" {
    fence "$BASICS" 'allow APP_* APP_PUBLIC_TOKEN MODE=fast *_PROXY' \
        'deny *_TOKEN APP_DEBUG "*_PROXY=*://*:*@*"'
    run inside APP_NAME=x APP_PUBLIC_TOKEN=x MODE=fast HTTP_PROXY=http://proxy:3128 show-env
    assert_ran
    run inside APP_TOKEN="$SECRET" APP_DEBUG=1 MODE=faster HTTP_PROXY="http://me:$SECRET@proxy" show-env
    assert_refused
    assert_events 'exec denied outsider APP_TOKEN:denied APP_DEBUG:denied MODE:not-allowed HTTP_PROXY:value'
    assert_equal "$(events '.names[0].rule')" fence.policy:3
}

@test "every duplicate of a name is judged, not only the first" {
    fence "$BASICS" 'allow MODE=fast'
    run inside MODE=fast MODE=fast show-env
    assert_ran
    run inside MODE=fast MODE="$SECRET" MODE=fast show-env
    assert_refused
}

@test "an entry with no = or no name is refused even by allow *, and none of its bytes is reported" {
    fence 'allow *'
    run outside exec-via execve "$SHOW" "$SECRET"
    assert_leaked
    for entry in "$SECRET" "=$SECRET"; do
        run inside exec-via execve "$SHOW" "$entry"
        assert_refused
    done
    assert_events 'exec denied insider :malformed' 'exec denied insider :malformed'
}

@test "an empty entry, the filler and an empty environment are let through" {
    fence "$BASICS"
    run inside exec-via execve "$SHOW" '' '____=' HOME=/root
    assert_line HOME=/root
    run inside exec-via execve "$SHOW"
    assert_ran
    run inside exec-via execve "$SHOW" "____=$SECRET"
    assert_refused
}

@test "require refuses an exec that lacks the name, or has it empty" {
    fence "$BASICS" 'require TENANT'
    run inside TENANT=a show-env
    assert_ran
    run inside show-env
    assert_refused
    run inside TENANT= show-env
    assert_refused
    assert_events 'exec denied outsider TENANT:missing' 'exec denied outsider TENANT:missing'
}

@test "pin refuses any other value, while set does not" {
    fence "$BASICS" 'pin LANG=C' 'set TZ=UTC'
    run inside LANG=C TZ=Asia/Tokyo show-env
    assert_ran
    run inside LANG=C.UTF-8 show-env
    assert_refused
    assert_events 'exec denied outsider LANG:value'
}

@test "audit lets a violation through unchanged, and logs it once" {
    fence 'mode audit' "$BASICS"
    run inside TOKEN="$SECRET" show-env
    assert_line "TOKEN=$SECRET"
    run inside show-env
    assert_ran
    assert_events 'exec logged outsider TOKEN:not-allowed'
}

@test "the base preset lets a login shell and its tools work, and refuses a token" {
    envfence tag "$FENCE" -p base
    run inside HOME=/root USER=root LOGNAME=root TERM=xterm LANG=C.UTF-8 LC_ALL=C TZ=UTC TMPDIR=/tmp \
        bash -lc 'cd / && ls -d /usr | sh -c cat'
    assert_line /usr
    run inside GITHUB_TOKEN="$SECRET" show-env
    assert_refused
    assert_equal "$(events '[.policy, .names[].name]')" '["base","GITHUB_TOKEN"]'
}

@test "a compiled image enforces like its source" {
    policy source "$BASICS" 'allow APP_*' 'deny APP_TOKEN'
    envfence compile source.policy -o image.efc
    rm source.policy
    envfence tag "$FENCE" -p image.efc
    run inside APP_NAME=x show-env
    assert_ran
    run inside APP_TOKEN="$SECRET" show-env
    assert_refused
    assert_equal "$(events '.names[].rule')" source.policy:3
}

@test "a policy of 2,000 rules is enforced to its last rule" {
    { echo "$BASICS"; seq 2000 | awk '{ print "allow NAME_" $1 * 7919 "_" $1 }'; } >large.policy
    envfence tag "$FENCE" -p large.policy
    run inside NAME_7919_1=x NAME_15838000_2000=x show-env
    assert_ran
    run inside NAME_15838000_1999="$SECRET" show-env
    assert_refused
}

@test "the kernel, check and run agree on each entry" {
    local entry
    policy run "$BASICS" 'allow A* B=x? C' 'deny AB* AC=*z C=no'
    envfence tag "$FENCE" -p run.policy
    for entry in A=1:0 AB=1:1 AC=y:0 AC=yz:1 B=xy:0 B=x:1 C=yes:0 C=no:1; do
        local verdict=${entry#*:} entry=${entry%:*}
        run envfence check run.policy "$entry"
        assert_status "$verdict"
        run inside "$entry" show-env
        assert_status $((verdict * 126))
        run fenced "$entry" -- printenv "${entry%=*}"
        assert_status "$verdict"
    done
}
