# Summaries, filters and the status, and that no output can be forged by a name.
load helpers

# The first name of each of this test's events that pass the filters.
filtered() {
    envfence events --json "$@" | jq -rs "map(select(.fence | contains(\"/${BOX##*/}/\"))
        | .names[0].name // .kind) | join(\" \")"
}

@test "events are counted by name and program, and filtered by policy, cgroup, kind and time" {
    fence "$BASICS"
    tag "$BOX/fence2" "$BASICS"
    run inside A=1 B=1 show-env
    run inside A=1 show-env
    local between=$(date -u +%FT%T.%6NZ)
    run within "$BOX/fence2" A=1 printenv
    run inside cat /proc/1/environ

    assert_equal "$(envfence events --summary --cgroup "$BOX" | tr -s ' ' | sed 's,/.*/,,')" \
        "COUNT ACTION KIND NAME REASON PROGRAM
 2 denied exec A not-allowed show-env
 1 denied environ - - cat
 1 denied exec A not-allowed printenv
 1 denied exec B not-allowed show-env"
    assert_equal "$(envfence events --summary --json --cgroup "$FENCE" --kind exec |
        jq -c '[.name, .count]' | xargs)" '[A,2] [B,1]'
    assert_equal "$(filtered --policy fence2)" A
    assert_equal "$(filtered --cgroup "${FENCE#"$CGROUPS"}/")" 'A A environ'
    assert_equal "$(filtered --kind environ --kind memory)" environ
    assert_equal "$(filtered --since "$between")" 'A environ'
    assert_equal "$(filtered --since 1h --until "$between")" 'A A'
    assert_equal "$(filtered --until 1h)" ''
    run envfence events --since yesterday
    assert_status 2
    assert_says 'an age such as'
}

@test "status names a fence's outsiders, and not its insiders" {
    start_in "$FENCE" KEY="$SECRET" sleep 600
    local outsider=$PID
    fence "$BASICS"
    start_in "$FENCE" sleep 600
    run envfence status
    assert_line "  outsiders, which still hold what they started with: sleep[$outsider]"
}

@test "hostile names stay inert in every output, and add nothing to a learned policy" {
    local hostile=$'\e[2J\xff\xc2\x9b\nallow *\n' file
    local names=("$hostile=1" 'A*=1' '#B=1' 'C" *=1')
    local cgroup=$BOX/${hostile//$'\n'/}
    cp /usr/bin/env "$hostile"
    cp /usr/bin/sleep "s$hostile"
    mkdir "$cgroup"
    start_in "$cgroup" "./s$hostile" 600
    policy run "$BASICS"
    envfence tag "$cgroup" -p run.policy &>tag.out
    run within "$cgroup" "./$hostile" "${names[@]}" "./$hostile"

    envfence why &>why.out
    envfence events --cgroup "$BOX" &>events.out
    envfence events --cgroup "$BOX" --summary &>summary.out
    envfence events --cgroup "$BOX" --summary --json &>summary-json.out
    envfence status &>status.out
    run -126 outside "${names[@]}" envfence run -v -p run.policy -- "./$hostile" "${names[@]}" "./$hostile"
    echo "$output" >run.out
    outside "old$hostile=1" envfence learn -o learned.policy -- "./$hostile" "${names[@]}" true &>learn.out
    # What env itself says of the refusal is not envfence's.
    sed -n '/^envfence: withheld/p; /^envfence: 1 violation/,$p' -i run.out
    for file in {why,events,summary,summary-json,status,run,learn}.out learned.policy; do
        grep -qF 'x1b[2J' "$file" || fail "no hostile name in $file"
    done
    cat ./*.out learned.policy >all
    iconv -f UTF-8 -t UTF-8 all >/dev/null
    run -1 grep -a $'\e\\|\xc2\x9b\\|^allow' all

    assert_equal "$(envfence compile learned.policy --dump | grep -vxFf <(envfence compile base --dump))" \
        'local "#B"
local A\*
local "C\" \*"'
}
