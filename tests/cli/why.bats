# What `why` says of saved events. tests/e2e/why.bats shows that its advice works.
load cli

EVENTS=$BATS_TEST_DIRNAME/events

# denial NAME REASON PLACE: prints an insider's refused exec.
denial() {
    jq -c --args '.names = [$ARGS.positional | {name: .[0], reason: .[1], rule: .[2]}] | .caller = "insider"' \
        "$@" < <(head -n 1 "$EVENTS/refusals.jsonl")
}

# location_in PRESET TEXT: of the first rule line that holds the text.
location_in() {
    echo "$1.policy:$(envfence presets "$1" | grep -nF -- "$2" | grep -v '^[0-9]*:#' | sed 's/:.*//; q')"
}

without_age() {
    sed -E 's/, [0-9]+ days ago$//'
}

@test "each kind of violation has its explanation" {
    for pid in {421..431}; do
        envfence why --from "$EVENTS/refusals.jsonl" "$pid"
        echo ----
    done | without_age >got
    diff -u "$EVENTS/refusals.expected" got
}

@test "with the policy's file it quotes the rules, without values, and tells names from patterns" {
    envfence why -p "$EVENTS/gate.policy" --from "$EVENTS/refusals.jsonl" 421 | without_age |
        diff -u "$EVENTS/gate.expected" -
}

@test "a preset's rule is quoted unasked, and outranked instead of removed" {
    denial WEB_PROXY value "$(location_in network '*PROXY=')" >saved
    run envfence why --from saved
    expect 0 'suspect *PROXY=...'
    expect 0 'add:     local WEB_PROXY=*'
    [[ $output != *remove:* ]]
}

@test "what the secrets preset denies draws a warning, whatever its name" {
    denial MY_HEADERS denied "$(location_in secrets '*_HEADERS')" >saved
    run envfence why --from saved
    expect 0 'warning: this looks like a secret'
    [[ $output == *warning:*'add:     local MY_HEADERS'* ]]
}

@test "it says how old an event is" {
    for age in '3 minutes' '5 hours' '40 days'; do
        denial A not-allowed '' | jq -c --arg time "$(date -u -d "$age ago" +%FT%TZ)" '.time = $time' >saved
        run envfence why --from saved
        expect 0 ", $age ago"
    done
}

@test "it never gives a line that the policy has" {
    denial MINE not-allowed '' >saved
    echo 'local MINE' >mine.policy
    run envfence why -p mine.policy --from saved
    expect 0 MINE
    [[ $output != *add:* ]]
}

@test "a policy file that has changed since the event is not quoted" {
    echo 'deny OTHER' >mine.policy
    denial MINE denied mine.policy:1 >saved
    run envfence why -p mine.policy --from saved
    expect 0 'unless a pattern matches it there'
    [[ $output != *OTHER* ]]
}

@test "a PID is looked for as the caller, then as the parent" {
    same "$(envfence why --from "$EVENTS/refusals.jsonl" 400)" "$(envfence why --from "$EVENTS/refusals.jsonl" 431)"
    run envfence why --from "$EVENTS/refusals.jsonl" 999
    expect 1 'no violation of PID 999'
    for pid in 0 12x '' 99999999999999999999; do
        run envfence why --from "$EVENTS/refusals.jsonl" "$pid"
        expect 2 "a process's number"
    done
}

@test "a file or a program is found by its name, its whole path or a relative one" {
    denial A not-allowed '' | jq -c '.program = "/usr/bin/curl"' >saved
    denial A not-allowed '' | jq -c 'del(.names) | .kind = "file" | .operation = "read" | .path = "/home/alice/api/config/.env"' >>saved
    for name in .env config/.env ./config/.env ../api/config/.env /home/alice/api/config/.env; do
        run envfence why --from saved "$name"
        expect 0 /home/alice/api/config/.env
    done
    for name in curl bin/curl /usr/bin/curl; do
        run envfence why --from saved "$name"
        expect 0 /usr/bin/curl
    done
    for name in env fig/.env /config/.env web/.env ./; do
        run envfence why --from saved "$name"
        expect 1 "no violation about $name"
    done
}

@test "it admits that later events were lost" {
    { denial A not-allowed ''; echo '{"v":1,"kind":"lost","count":7}'; } >saved
    run envfence why --from saved
    expect 0 'Events lost after it: 7'
    run envfence why --from - < <(tac saved)
    [[ $output != *lost* ]]
}

@test "the lines for hostile names let in those names and no others" {
    envfence why --from "$EVENTS/hostile.jsonl" | sed -n 's/^  add: *//p' >a.policy
    envfence check a.policy --insider '*=1' 'A?=1' '#B=1' 'C" *=1' 'D, E=1' 'F\=1' deny=1 '$G=1'
    run envfence check a.policy --insider --json X=1 AB=1 'C" x=1' D=1 E=1 G=1 Hx_1=1 I=1
    same "$(jq -r '[.names[].verdict] | unique[]' <<<"$output")" violation
}

@test "skipped checks are neither the latest violation nor lost events, and an added field is ignored" {
    denial A not-allowed '' >saved
    envfence why --from saved >expected
    { jq -c '.host = {"name": "a"}' saved; echo '{"v":1,"kind":"skipped","count":7}'; } |
        envfence why --from - | cmp - expected
}

@test "an unknown kind, action, caller or reason is an error that names the line and the field" {
    for field in kind action caller 'names[0].reason'; do
        denial A not-allowed '' | jq -c "., (.$field = \"odd\")" >saved
        run envfence why --from saved
        expect 1 "saved:2: an event's \"${field##*.}\" is unknown"
    done
}

@test "a process that was killed for something other than an exec is told why" {
    run envfence why --from - < <(jq -c 'select(.pid == 429) | .action = "killed"' "$EVENTS/refusals.jsonl")
    expect 0 'Killed: access to the memory of PID 400'
    expect 0 'could not be delivered as an error'
}

@test "a time that a log store has rewritten is the same moment, or is shown as it stands" {
    # shown_for TIME
    shown_for() {
        denial A not-allowed '' | jq -c --arg time "$1" '.time = $time' |
            env -i TZ=UTC-1 "$ENVFENCE" why --from - | without_age | sed -n 's/^  time: *//p'
    }
    for time in 2026-01-05T10:00:01.5Z '2026-01-05 10:00:01Z' 2026-01-05T15:30:01.000+05:30; do
        same "$(shown_for "$time")" '2026-01-05 11:00:01'
    done
    same "$(shown_for '05/01/2026 10:00')" '05/01/2026 10:00'
}
