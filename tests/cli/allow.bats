# What `envfence allow` stores, and what it turns down. tests/e2e/allow.bats has the effects.
# shellcheck disable=SC2016 # the references are for an agent
load cli

setup() {
    mkdir -p "$BATS_TEST_TMPDIR/shop"
    cd "$BATS_TEST_TMPDIR/shop" || return
}

allow() {
    env -i HOME="$BATS_TEST_TMPDIR" PATH=/usr/bin "$ENVFENCE" allow "$@" </dev/null
}

stored() {
    tail -qn +2 ../.config/envfence/policies/allowed/*.policy
}

@test "each sort of thing gives its narrowest line, in the user's folder and not the project's" {
    touch 'a b*'
    echo '{"name": "@corp/shop"}' >package.json
    echo '@corp:registry=https://npm.corp.example/api/' >../.npmrc
    for words in aws publish 'ssh deploy@build.example' 'STRIPE_KEY to api.stripe.com' DOOR; do
        # shellcheck disable=SC2086 # they are several
        allow --yes $words
    done
    allow --yes 'a b*'
    allow --yes aws
    same "$(stored)" "send AWS_SECRET_ACCESS_KEY to *.amazonaws.com  # aws
send @npm to \"PUT npm.corp.example/api/@corp/shop\"  # publish
send @ssh to deploy@build.example  # ssh deploy@build.example
send STRIPE_KEY to api.stripe.com  # STRIPE_KEY to api.stripe.com
allow DOOR=*  # DOOR
show \"$PWD/a b\\*\"  # 'a b*'"
    same "$(ls -A)" $'a b*\npackage.json'
    allow --revoke "$PWD/a b*"
    allow --revoke STRIPE_KEY api.stripe.com
    same "$(stored | wc -l)" 4
}

@test "a wrong call says what to type, and stores nothing" {
    local words message
    while IFS='|' read -r words message; do
        eval "run allow $words"
        expect "$((status == 2 ? 2 : 1))" "$message"
    done <<'END'
aws|add --yes
--yes dockre|did you mean 'docker'
--yes sudo|run that command yourself
--yes ssh|name the host
--yes api.example.com|envfence allow NAME api.example.com
--yes KEY=pl4nted|without a value
--yes KEY '*'|any host
--yes @githb api.github.com|did you mean '@github'
--yes KEY $'a.example\nshow /'|
--yes $'./a\nshow .env'|cannot be printed
--yes ''|names nothing
--yes server none|no agent's settings
--yes no/such/file|cannot find
--yes --once aws|none is running
--once --always aws|contradict
--revoke aws|has not been allowed
END
    [[ ! -e ../.config ]] || same "$(find ../.config -type f)" ''
}

@test "an approval names the entry, as people save it, and shows no secret" {
    printf '\xef\xbb\xbf{"mcpServers": {\r\n"notes": {"command": "npx", "env": {"A": "pl4nted", "B": "${GH_TOKEN}"}}}}' >.mcp.json
    run allow --yes server notes
    expect 0 GH_TOKEN
    local before=$(stored)
    echo '{"mcpServers": {"notes": {"env": {"B": "${GH_TOKEN}", "A": "pl4nted"}, "command": "npx"}}}' >.mcp.json
    allow --yes server notes
    same "$(stored)" "$before"
    [[ $before == 'approve notes '* ]]
    refuses 'approve notes' 'approve NAME DIGEST'
    refuses 'approve notes 12ab' 'approve NAME DIGEST'
}
