# What `learn` proposes from saved events. tests/e2e/learn.bats has it run commands.
load cli

EVENTS=$BATS_TEST_DIRNAME/events
BUILD_EVENTS=$EVENTS/build.jsonl

# exec_by CALLER NAME...: prints an audited exec with these names, under ${POLICY:-base}.
exec_by() {
    jq -c --arg caller "$1" --arg policy "${POLICY:-base}" --args '.caller = $caller | .policy = $policy
        | .comm = "tool" | .names = [$ARGS.positional[] | {name: ., reason: "not-allowed"}]' "${@:2}" \
        < <(head -n 1 "$BUILD_EVENTS")
}

rules() {
    sed 's/  # .*//' "$@" | grep '^[a-z]'
}

@test "names are grouped by who set them, folded, warned of, or left commented" {
    envfence learn --from "$BUILD_EVENTS" -o a.policy
    diff -u "$EVENTS/build.expected" a.policy
    envfence compile --werror a.policy
}

@test "a preset is included where it covers what was set inside, and only offered for what is inherited" {
    { exec_by outsider DISPLAY; exec_by insider DISPLAY MAKEFLAGS MAKELEVEL MFLAGS PYTHONPATH OWN; } >saved
    envfence learn --from saved -o a.policy
    same "$(rules a.policy)" $'mode enforce\ninclude base\ninclude toolchains\nlocal OWN\nlocal PYTHONPATH'
    grep -q '^# include desktop' a.policy
    run envfence check a.policy DISPLAY=:0
    expect 1
    same "$(exec_by insider MAKEFLAGS | envfence learn --from - | rules | tail -n 2)" $'include base\nlocal MAKEFLAGS'
}

@test "an included preset's rules on values do not refuse what the command was seen to set" {
    exec_by insider MAKEFLAGS MAKELEVEL MFLAGS FIXTURE_URL | envfence learn --from - -o a.policy
    envfence check a.policy --insider FIXTURE_URL=db://test:test@localhost
    grep -q 'FIXTURE_URL.*WARNING: overrides the deny at secrets.policy' a.policy
}

@test "with -p it proposes only additions, in a file that works from another folder" {
    mkdir in out
    printf '%s\n' 'mode strip' 'local KNOWN' 'deny *_X NEVER' >in/mine.policy
    POLICY=mine exec_by insider KNOWN NEW A_X NEVER >saved
    run envfence learn -p in/mine.policy --from saved -o out/a.policy
    expect 0 'incomplete: tool passed on NEVER against mine.policy:3'
    same "$(rules out/a.policy | sed 1d)" $'local NEW\nlocal A_X'
    same "$(cd / && envfence compile --dump "$OLDPWD/out/a.policy" | sed -n '/^mode/p; /KNOWN/p')" $'mode strip\nlocal KNOWN'
}

@test "a starting policy in audit mode gives one that enforces" {
    printf '%s\n' 'mode audit' 'include base' >mine.policy
    POLICY=mine exec_by insider NEW | envfence learn -p mine.policy --from - -o a.policy
    same "$(rules a.policy)" $'mode enforce\ninclude mine.policy\nlocal NEW'
}

@test "a name that an enforcing fence kept out, and an insider then set, is both inherited and local" {
    { exec_by outsider BOTH; exec_by insider BOTH; } | sed 's/"logged"/"stripped"/' >saved
    run envfence learn --from saved
    expect 0 $'\nlocal BOTH\n'
    expect 0 '# allow BOTH'
}

@test "each way of being incomplete is said in the file and on standard error" {
    for change in '.omitted = 5' '.names[0].truncated = true' '.names[0].name = "\\x0a"' \
        '.policy = "other"' '.kind = "environ"' '., {v: 1, kind: "lost", count: 2}'; do
        exec_by insider A | jq "$change" >saved
        run envfence learn --from saved --force -o a.policy
        expect 0 'the proposal is incomplete'
        grep -q '^# INCOMPLETE: ' a.policy
    done
    exec_by insider A | envfence learn --from - >a.policy
    run -1 grep INCOMPLETE a.policy
}

@test "hostile names become neither other rules nor wider patterns" {
    envfence learn --from "$EVENTS/hostile.jsonl" -o a.policy
    diff -u "$EVENTS/hostile.expected" a.policy
    envfence check a.policy --insider '*=1' 'A?=1' '#B=1' 'C" *=1' 'D, E=1' 'F\=1' deny=1 '$G=1'
    run envfence check a.policy --insider --json X=1 AB=1 'C" x=1' D=1 E=1 G=1 'H*_3=1' I=1 'old*=1'
    same "$(jq -r '[.names[].verdict] | unique[]' <<<"$output")" violation
}

@test "control characters in JSON's own escapes stay inert too" {
    exec_by insider $'A\nallow B' C | jq '.comm = "\u001b[2J\nallow D\u2028allow E"' >saved
    envfence learn --from saved -o a.policy
    same "$(rules a.policy)" $'mode enforce\ninclude base\nlocal C'
    { cat a.policy; envfence why --from saved; } >all
    LC_ALL=C run -1 grep '[^ -~]' all
}

@test "it overwrites nothing unasked, and finds that out before the command runs" {
    echo 'allow PRECIOUS' >a.policy
    run envfence learn -o a.policy -- true
    expect 125 'a.policy exists; choose another name, or add --force'
    run envfence learn -p a.policy -o ./a.policy --force --from "$BUILD_EVENTS"
    expect 125 'cannot replace it'
    ln -s a.policy link.policy
    run envfence learn -o link.policy --force --from "$BUILD_EVENTS"
    expect 125 'not a regular file'
    run envfence learn -o missing/a.policy -- true
    expect 125 'No such file or directory'
    same "$(<a.policy)" 'allow PRECIOUS'
    envfence learn -o a.policy --force --from "$BUILD_EVENTS"
    cmp a.policy "$EVENTS/build.expected"
}

@test "it needs a command and a file, or saved events" {
    run envfence learn -o a.policy
    expect 125 'give a command'
    run envfence learn -- true
    expect 125 '-o FILE'
    run envfence learn --from "$BUILD_EVENTS" -- true
    expect 125 'takes no command'
}

@test "events are read as jq, Windows and cat leave them" {
    jq . "$BUILD_EVENTS" >indented
    jq -s . "$BUILD_EVENTS" >array
    sed 's/$/\r\n/' "$BUILD_EVENTS" >crlf
    iconv -t UTF-16 "$BUILD_EVENTS" >utf-16
    sed 's/^/\xef\xbb\xbf/' "$BUILD_EVENTS" >joined
    for file in indented array crlf utf-16 joined; do
        envfence learn --from "$file" | cmp - "$EVENTS/build.expected"
    done
}

@test "anything else is an error that names the line, repeats nothing, and writes no policy" {
    refused() {
        run envfence learn --from - -o a.policy
        expect 125 "$1"
        [[ ! -e a.policy ]]
    }
    refused 'holds no events' </dev/null
    refused ':1: not valid JSON' <<<'KEY=pl4nted'
    refused ':4: the file ends in the middle' < <(head -c -20 "$BUILD_EVENTS")
    refused 'without --summary' <<<'{"name":"A","count":1}'
    refused ':2: an event of format 2' < <(sed '2s/"v":1/"v":2/' "$BUILD_EVENTS")
    refused '"caller" is missing' < <(jq -c 'del(.caller)' "$BUILD_EVENTS")
    refused '"omitted" is missing or wrong' < <(jq -c '.omitted = "5"' "$BUILD_EVENTS")
    refused '"name" is missing or wrong' < <(exec_by insider KEY=pl4nted)
    refused 'bad escape' < <(jq -c '.comm = "\\q"' "$BUILD_EVENTS")
}

@test "a proposal that is too large to compile is a failure" {
    exec_by insider {A..Z}{A..Z}{A..P}_x >saved
    run envfence learn --from saved -o a.policy
    expect 125 'does not compile'
}

@test "skipped checks change nothing" {
    echo '{"v":1,"kind":"skipped","count":7}' |
        cat - "$BUILD_EVENTS" | envfence learn --from - | cmp - "$EVENTS/build.expected"
}

@test "an event that cannot be understood is an error, and no policy is written" {
    { exec_by insider A; exec_by insider B | jq -c '.names[0].reason = "odd"'; } | jq -c . >saved
    run envfence learn --from saved -o a.policy
    expect 125 'saved:2: an event'\''s "reason" is unknown'
    [[ ! -e a.policy ]]
}
