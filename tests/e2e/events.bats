# What an event says, and where it goes.
load helpers

has_text() {
    grep -qsF "$2" "$1"
}

@test "an event names the fence, the process, the program and each offending name" {
    fence "$BASICS" 'deny *_TOKEN'
    mkdir "$FENCE/sub"
    run within "$FENCE/sub" -u "$ALICE" sh -c "echo \$\$ \$PPID
        exec env DATABASE_URL=$SECRET NPM_TOKEN=$OTHER_SECRET /bin/sh -c 'echo $SECRET'"
    assert_refused
    read -r pid ppid <<<"$output"
    local path=${FENCE#"$CGROUPS"}
    assert_equal "$(events 'del(.time)' | jq .)" "$(jq . <<END
{"v": 1, "kind": "exec", "action": "denied", "policy": "fence", "owner": 0, "fence": "$path",
 "cgroup": "$path/sub", "pid": $pid, "ppid": $ppid, "uid": $ALICE, "comm": "env",
 "caller": "insider", "program": "/usr/bin/dash", "omitted": 0,
 "names": [{"name": "DATABASE_URL", "reason": "not-allowed"},
           {"name": "NPM_TOKEN", "reason": "denied", "rule": "fence.policy:2"}]}
END
)"
    local time=$(events .time)
    [[ $time =~ ^[0-9-]{10}T[0-9:]{8}\.[0-9]{6}Z$ ]]
    assert_holds "($EPOCHSECONDS - $(date -d "$time" +%s)) ** 2 < 60 ** 2"
}

@test "the text form names the program and the variable" {
    fence "$BASICS"
    run inside FOR_PEOPLE="$SECRET" printenv
    run envfence events
    assert_says FOR_PEOPLE
    assert_says printenv
}

@test "at least 32 names fit an event, and omitted counts the rest" {
    local stem=$(printf 'N%.0s' {1..250}) entries
    entries=("$stem"{1..200}=1)
    fence "$BASICS"
    run inside "${entries[@]}" show-env
    assert_refused
    read -r named omitted <<<"$(events '"\(.names | length) \(.omitted)"')"
    assert_holds "$named >= 32 && $omitted > 0 && $named + $omitted == 200"
}

@test "hostile names, commands and paths come out as inert, valid UTF-8" {
    local hostile=$'a\n"b\e[31m\\\xff\xc2\x9b'
    fence "$BASICS"
    cp /usr/bin/env "$hostile"
    run inside "./$hostile" "$hostile=$SECRET" "./$hostile"
    assert_status 126
    envfence events >text
    envfence events --json >json
    for file in text json "$EVENTS_FILE" "$DAEMON_LOG"; do
        iconv -f UTF-8 -t UTF-8 "$file" >/dev/null
        run -1 grep -c $'\e\\|\xc2\x9b\\|^"b' "$file"
    done
    # The escapes are reversible.
    for field in '.names[0].name' .comm '.program | sub(".*/"; "")'; do
        assert_equal "$(printf %b "$(events "$field")")" "$hostile"
    done
}

@test "events --follow shows the recent events, then the live ones" {
    fence "$BASICS"
    run inside EARLIER=1 show-env
    start_in "$BOX" envfence events --json --follow >followed
    eventually has_text followed EARLIER
    run inside LATER=1 show-env
    eventually has_text followed LATER
    assert_equal "$(grep -c "${BOX##*/}" followed)" 2
}

@test "events go to the events file, which is reopened on SIGHUP" {
    fence "$BASICS"
    run inside BEFORE_ROTATION=1 show-env
    eventually has_text "$EVENTS_FILE" BEFORE_ROTATION
    mv "$EVENTS_FILE" "$EVENTS_FILE.1"
    kill -HUP "$DAEMON_PID"
    eventually test -e "$EVENTS_FILE"
    run inside AFTER_ROTATION=1 show-env
    eventually has_text "$EVENTS_FILE" AFTER_ROTATION
    assert_equal "$(jq -r '.names[].name' "$EVENTS_FILE")" AFTER_ROTATION
}
