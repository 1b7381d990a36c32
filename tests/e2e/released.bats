# The JSON that release 0.1.0 printed in a guest, against what this build prints in the same scene.
load helpers

RELEASED=$BATS_TEST_DIRNAME/../cli/fixtures/0.1.0

# Makes an event of each of that release's kinds, in a tagged cgroup with an outsider in it.
make_scene() {
    start_in "$FENCE" /bin/sleep 600
    envfence tag "$FENCE" -p "$RELEASED/every.policy"
    run inside EXTRA=1 OLD_DEBUG=1 WEB_PROXY=a@b REPORT=1 "$(printf 'L%.0s' {1..300})=1" /bin/true
    assert_refused
    run inside HOME=/ /bin/sh -c "NEW=1 /bin/true; cat /proc/$PID/environ /proc/$PID/mem
        echo 0 >$CGROUPS/cgroup.procs"
    assert_refused
}

# Prints the path and the type of each field. An event's paths start with its kind.
fields() {
    jq -r '(.kind // "") as $kind | paths as $path
        | "\($kind)/\($path | map(strings // "[]") | join("/")) \(getpath($path) | type)"' | sort -u
}

# assert_keeps_fields FILE: standard input has each of the file's fields, with the same type.
assert_keeps_fields() {
    fields >today
    fields <"$1" >released
    assert_holds "$(wc -l <released) > 15"
    assert_equal "$(comm -23 released today)" ''
}

@test "events, their summary and the status have each released field, with its type" {
    make_scene
    events | assert_keeps_fields "$RELEASED/events.jsonl"
    envfence status --json | assert_keeps_fields "$RELEASED/status.json"
    assert_equal "$(envfence events --summary --json --cgroup "$FENCE")" "$(<"$RELEASED/summary.jsonl")"

    local lasting='{v, kind, action, policy, owner, uid, comm, caller, program, names, omitted}'
    assert_equal "$(events "$lasting")" "$(jq -c "$lasting" "$RELEASED/events.jsonl")"
}
