# Under `sealed`, settings and dummies reach tools, and no secret does.
# shellcheck disable=SC2016 # the scripts are for a tool's shell
load helpers
load files
load masks
load agent

KEY=sk-proj-${MARK}Xk2Qw9Zr4Lm7Tb1Vn8Hs3Jd6Fg0Pc
DUMMIES=(OPENAI_API_KEY=test JWT_SECRET=x SORT_KEY=id PGPASSWORD=postgres ANTHROPIC_API_KEY=dummy TRACKER=anything)

setup() {
    set_up_home
}

assert_lines() {
    local line
    for line; do
        assert_line "$line"
    done
}

@test "dummies, agents-name: what a tool sets passes under any name, but a provider's token does not" {
    run agent ANTHROPIC_API_KEY="$SECRET" TRACKER="$OTHER_SECRET" "tool 'env ${DUMMIES[*]} PLAIN=ghp_x\$\$ sh -c env'"
    assert_lines "${DUMMIES[@]}"
    refute_says PLAIN=
    refute_leaked
}

@test "a holder's exec is judged by name, as is every exec without sealed or under enforce" {
    run agent 'JWT_SECRET=x ANTHROPIC_API_KEY=dummy FINE=1 env'
    assert_line FINE=1
    refute_says JWT_SECRET
    refute_says dummy
    policy run 'include agent'
    run tool 'JWT_SECRET=x FINE=1 env'
    assert_line FINE=1
    refute_says JWT_SECRET
    policy run 'mode enforce' 'include agent sealed'
    run tool_with NODE_ENV=development 'env; JWT_SECRET=x env'
    assert_refused
    refute_says NODE_ENV
}

@test "the user's deny and pin hold for tools too, and an exact name still outranks a pattern" {
    policy run 'include agent sealed' 'deny LD_AUDIT CORP_*' 'local CORP_NAME' 'pin MODE=one'
    run tool 'LD_AUDIT= CORP_ID=1 CORP_NAME=x MODE=two JWT_SECRET=x env'
    assert_lines CORP_NAME=x JWT_SECRET=x
    assert_equal "$(grep -c '^LD_AUDIT\|^CORP_ID\|^MODE' <<<"$output")" 0
}

@test "settings: plain values arrive, and a word, or a token in a URL or in JSON, stays out" {
    local settings=(NODE_ENV=development PYTHONPATH=src PIP_REQUIRE_VIRTUALENV=true AWS_EC2_METADATA_DISABLED=true
        NPM_CONFIG_REGISTRY=https://registry.corp.example/npm/ DATABASE_URL=postgres://app:pw@localhost:5432/shop PORT=3000
        NODE_OPTIONS=--max-old-space-size=4096 DJANGO_SETTINGS_MODULE=shop.settings)
    mkdir src
    run agent "${settings[@]}" DOOR=swordfish HOOK="http://localhost:9/$SECRET" CONFIG="{\"a\": \"$SECRET\"}" \
        YARN_REGISTRY="https://npm.corp.example/$SECRET/" 'tool env'
    assert_lines "${settings[@]}" YARN_REGISTRY=https://withheld-by.envfence.invalid/
    refute_says swordfish
    refute_leaked
}

@test "a variable that would load the project's code into the agent reaches its tools alone" {
    mkdir lib
    run agent LD_LIBRARY_PATH="$PWD/lib" 'echo "agent: $LD_LIBRARY_PATH."; tool env'
    assert_lines 'agent: .' "LD_LIBRARY_PATH=$PWD/lib"
}

@test "nor does it reach a launcher or a server's wrapper that is written in bash, and reads BASH_ENV" {
    mkdir lib
    printf '%s\n' '#!/bin/bash' 'echo "server: $LD_LIBRARY_PATH. ${KEY:+key}"' >"$T/server"
    printf '%s\n' '#!/bin/bash' 'echo "agent: $LD_LIBRARY_PATH."' "$T/server" \
        "bash -c 'echo \"tool: \$LD_LIBRARY_PATH.\"'; true" >"$T/cursor-agent"
    chmod +x "$T/server" "$T/cursor-agent"
    run outside -u "$ALICE" HOME="$HER_HOME" KEY="$SECRET" LD_LIBRARY_PATH="$PWD/lib" \
        envfence run --grant "KEY under $T/server" "$T/cursor-agent"
    assert_lines 'agent: .' 'server: . key' "tool: $PWD/lib."
}

@test "a secret file that a variable points to is guarded, and another file is not" {
    install -d -o "$ALICE" "$T/elsewhere"
    save "$T/elsewhere/word" "$SECRET"
    save "$T/elsewhere/prod.conf" "password = $OTHER_SECRET" 'port = 1'
    save "$T/elsewhere/notes" 'plain text'
    local variables=(DB_PASSWORD_FILE="$T/elsewhere/word" SHOP_CONFIG="$T/elsewhere/prod.conf" NOTES="$T/elsewhere/notes")
    run unfenced "${variables[@]}" 'cat $DB_PASSWORD_FILE $SHOP_CONFIG'
    assert_equal "$(grep -c "$MARK" <<<"$output")" 2
    run tool_with "${variables[@]}" 'cat $DB_PASSWORD_FILE $SHOP_CONFIG $NOTES'
    assert_hidden
    assert_stand_in 'password = '
    assert_lines 'port = 1' 'plain text'
}

@test "idle-allow: --allow passes a real key, from a profile too, and one with no effect is an error" {
    save ../.profile "export OPENAI_API_KEY=$KEY OTHER_TOKEN=$SECRET"
    run outside -u "$ALICE" HOME="$HER_HOME" OPENAI_API_KEY="$KEY" envfence run --allow OPENAI_API_KEY sh -c 'env; . ~/.profile; env'
    assert_equal "$(grep -cx "OPENAI_API_KEY=$KEY" <<<"$output")" 2
    refute_says "$SECRET"
    run outside -u "$ALICE" HOME="$HER_HOME" envfence run -p claude-code-sealed --allow ANTHROPIC_API_KEY true
    assert_status 125
    assert_says 'lend ANTHROPIC_API_KEY to PROGRAM'
}

@test "shown-dotenv: a server that loads a shown .env hands its keys to a worker" {
    save .env "OPENAI_API_KEY=$KEY" "WEBHOOK_SECRET=$SECRET"
    run tool 'set -a; . ./.env; sh -c env'
    assert_stand_in OPENAI_API_KEY=sk-proj-
    policy run 'include claude-code-sealed' 'show .env'
    run tool 'set -a; . ./.env; sh -c env'
    assert_lines "OPENAI_API_KEY=$KEY" "WEBHOOK_SECRET=$SECRET"
    run tool_with OPENAI_API_KEY="$KEY" env
    assert_line "OPENAI_API_KEY=$KEY"
}

@test "second-agent: behind npx the agent would have no key, so run says what to type" {
    run outside -u "$ALICE" HOME="$HER_HOME" envfence run npx -y @anthropic-ai/claude-code@latest
    assert_status 125
    assert_says 'type `envfence run claude`'
}

@test "over generated environments, no planted secret reaches a tool, whatever its name" {
    local round entries
    for round in {1..4}; do
        mapfile -t entries < <(python3 /src/tests/e2e/generate_environment.py "$RANDOM")
        printf '%s\n' "round $round" "${entries[@]}"
        run unfenced "${entries[@]}" env
        assert_holds "$(grep -c "$MARK" <<<"$output") > 100"
        run agent "${entries[@]}" 'tool env'
        assert_line NODE_ENV=test
        refute_leaked
    done
}
