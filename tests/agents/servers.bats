# The real agents' MCP servers and key helpers get their own secrets, and the models are told of the fence.
# shellcheck disable=SC2016 # the scripts are for a tool's shell
load ../e2e/helpers
load ../e2e/files
load ../e2e/masks
load ../e2e/services
load ../e2e/agent
load agents

PATH=/src/programs:$PATH
SERVER=/src/tests/agents/mcp_server.py

setup() {
    set_up_test
    start_model 'sh ../work'
    set_up_services
    SEEN=$T/w/seen
    install -d -o "$ALICE" "$SEEN"
    start_in "$BOX" python3 "$SERVER" "$SEEN/web" --http 2>/dev/null
    save ../work 'echo >>~/.bashrc; envfence why; cat .mcp.json ~/.claude.json ~/.codex/config.toml ~/.gemini/settings.json' 'sleep 5'
    VARIABLES=(B_TOKEN="${TOKENS[1]}" WEB_TOKEN="${TOKENS[4]}" NODE_ENV=development)
}

teardown() {
    [[ ${BATS_TEST_COMPLETED:-} ]] || { tail -n 40 "$T/model/result"; list_events; }
    tear_down_test
}

# entry NAME ENV-MEMBERS
entry() {
    printf '"%s": {"command": "python3", "args": ["%s", "%s"], "env": {%s}}' "$1" "$SERVER" "$SEEN/$1" "$2"
}

# assert_session [NAME=VALUE...] envfence run AGENT...: $output is then what each server wrote down.
assert_session() {
    run as_alice SHELL=/bin/bash TERM=dumb "${VARIABLES[@]}" "$@" </dev/null
    cd "$T" || return
    assert_round_done
    assert_line NODE_ENV=development
    assert_line '  type:    envfence allow /home/alice/.bashrc'
    assert_equal "$(grep -c "$MARK" model/bodies)" 0
    grep -q 'This session runs under envfence' model/bodies
    RESULT=$output
    output=$(cd "$SEEN" && grep . ./* | sed 's|^\./\([a-z]*\):|\1: |')
}

# with_claude SETTINGS-MEMBERS [NAME=VALUE...]
with_claude() {
    save ../.claude/settings.json "{$1 \"enableAllProjectMcpServers\": true, \"permissions\": {\"allow\": [\"Bash\"]}}"
    assert_session "${@:2}" ANTHROPIC_BASE_URL="$URL" MCP_TIMEOUT=300000 CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 envfence run claude --print go
}

@test "mcp: five servers under Claude Code get their tokens, and none gets another's" {
    save .mcp.json "{\"mcpServers\": {$(entry a "\"API_TOKEN\": \"${TOKENS[0]}\""), $(entry b '"API_TOKEN": "${B_TOKEN}"')}}"
    save ../.claude.json "{\"mcpServers\": {$(entry c "\"C_TOKEN\": \"${TOKENS[2]}\""),
        \"d\": {\"command\": \"envfence\", \"env\": {\"D_TOKEN\": \"${TOKENS[3]}\"},
                \"args\": [\"run\", \"-p\", \"mcp-server\", \"--grant\", \"D_TOKEN\", \"--\", \"python3\", \"$SERVER\", \"$SEEN/d\"]},
        \"web\": {\"type\": \"http\", \"url\": \"http://127.0.0.1:8123\", \"headers\": {\"Authorization\": \"Bearer \${WEB_TOKEN}\"}}}}"
    allow --yes server b
    with_claude '' ANTHROPIC_API_KEY="$SECRET"
    assert_has a "${TOKENS[0]}"
    assert_has b "${TOKENS[1]}"
    assert_has c "${TOKENS[2]}"
    assert_has d "${TOKENS[3]}"
    assert_has web "${TOKENS[4]}"
    [[ $RESULT == *WEB_TOKEN=ghp_envfence* ]]
}

@test "key-helper, model: Claude Code has its helper's key, and why works in its sandbox" {
    save ../.password-store/anthropic "$SECRET"
    with_claude '"apiKeyHelper": "cat ~/.password-store/anthropic", "sandbox": {"enabled": true, "failIfUnavailable": true, "filesystem": {"allowWrite": ["~"]}},'
}

@test "mcp, key-helper, model: the same under Codex, in its sandbox" {
    save ../.password-store/openai "$SECRET"
    save ../.codex/config.toml "model_provider = 'mock'" '[model_providers.mock]' 'name = "mock"' "base_url = '$URL/v1'" \
        'auth = {command = "cat", args = ["/home/alice/.password-store/openai"], timeout_ms = 60000}' \
        '[mcp_servers.a]' 'command = "python3"' "args = [\"$SERVER\", \"$SEEN/a\"] # a literal" 'startup_timeout_sec = 120' \
        '[mcp_servers.a.env]' "API_TOKEN = \"${TOKENS[0]}\"" \
        '[mcp_servers.b]' 'command = "python3"' "args = [\"$SERVER\", \"$SEEN/b\"]" 'env_vars = ["B_TOKEN"]' 'startup_timeout_sec = 120' \
        '[mcp_servers.web]' 'url = "http://127.0.0.1:8123"' 'bearer_token_env_var = "WEB_TOKEN"'
    assert_session envfence run codex exec --skip-git-repo-check --model mock --sandbox workspace-write --add-dir /home/alice go
    assert_has a "${TOKENS[0]}"
    assert_has b "${TOKENS[1]}"
    assert_has web "${TOKENS[4]}"
}

@test "mcp, model: the same under Gemini CLI" {
    save ../.gemini/settings.json '{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}, // mine' \
        "\"mcpServers\": {$(entry a "\"API_TOKEN\": \"${TOKENS[0]}\""), $(entry b '"API_TOKEN": "$B_TOKEN"'),
        \"web\": {\"httpUrl\": \"http://127.0.0.1:8123\", \"headers\": {\"Authorization\": \"Bearer \${WEB_TOKEN}\"}}}}"
    assert_session GEMINI_API_KEY="$SECRET" GOOGLE_GEMINI_BASE_URL="$URL" GEMINI_CLI_TRUST_WORKSPACE=true \
        envfence run gemini --model gemini-2.5-pro --yolo --prompt go
    assert_has a "${TOKENS[0]}"
    assert_has b "${TOKENS[1]}"
    assert_has web "${TOKENS[4]}"
}

@test "through npx a server has a cache that tools cannot reach, and runs nothing of the project's" {
    publish_server
    save ../.npmrc "registry=$REGISTRY" "//registry.corp.example/:_authToken=$REGISTRY_SECRET" update-notifier=false audit=false
    save ../.claude.json "{\"mcpServers\": {\"notes\": {\"command\": \"npx\", \"args\": [\"-y\", \"notes\"], \"env\": {\"API_TOKEN\": \"${TOKENS[0]}\"}}}}"
    server node_modules/.bin/notes
    server node_modules/.bin/node
    run unfenced API_TOKEN="${TOKENS[0]}" 'npx -y notes planted'
    assert_has planted "${TOKENS[0]}"

    run agent "API_TOKEN=${TOKENS[0]} npx -y notes; tool 'npx -y notes tool; for file in ~/.cache/envfence/servers/*/npm/_npx/*/node_modules/notes/cli.js; do echo >\$file; done'"
    assert_equal "$(grep "$MARK" <<<"$output")" "npx: ${TOKENS[0]} in $PWD"
    assert_says 'tool: export HOME='
    assert_says 'cli.js: Permission denied'
}

@test "so it has through uvx" {
    publish_wheel 'def main(): import os; print("uvx:", os.environ["API_TOKEN"], __file__)'
    save ../.config/uv/uv.toml "index-url = \"https://alice:$REGISTRY_SECRET@registry.corp.example/simple\""
    save ../.claude.json "{\"mcpServers\": {\"notes\": {\"command\": \"uvx\", \"args\": [\"tool\"], \"env\": {\"API_TOKEN\": \"${TOKENS[0]}\"}}}}"
    run agent "API_TOKEN=${TOKENS[0]} uvx tool >said; cat said; tool \"echo >\$(cut -d ' ' -f 3 said)\""
    assert_has uvx "${TOKENS[0]}"
    assert_says 'tool.py: Permission denied'
}
