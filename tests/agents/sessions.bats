# Each real agent's interactive session in a terminal, started by its bare name after `enable`.
load ../e2e/helpers
load agents

# The agent's shell runs this itself, because Claude Code's `grep` is Claude Code's own program.
SWEEP="grep -rIs '${MARK/4/[4]}' ~ .; echo sweep ended"

setup() {
    set_up_test
    PATH=$PATH:$MODULES/opencode-linux-x64/bin
    # Under emulation Gemini CLI, fenced or not, can lose the output of a tool that ends at once.
    start_model "$SWEEP; sleep 5"
    put .profile <<<"PATH=$PATH"
    put .aws/credentials <<<"$OTHER_SECRET"
    put shop/.env <<<"API_TOKEN=$OTHER_SECRET"
}

teardown() {
    [[ ${BATS_TEST_COMPLETED:-} ]] || { screen; list_events; }
    tear_down_test
}

# The terminal's server is outside the fence, and has every variable.
terminal() {
    launch TERM=xterm-256color LANG=C.UTF-8 "${KEYS[@]}" tmux -f /dev/null -S "$T/w/tmux" "$@"
}

screen() {
    terminal capture-pane -p | grep .
}

shows() {
    screen | grep -E "$1" >/dev/null
}

# OpenCode also has the model name the session, so its last words can show before the tool has run.
has_answered() {
    shows '^status [0-9]+\.' || { [[ -e model/result ]] && shows 'mock model is done'; }
}

# session WORD...: types them into a new shell in the project. Afterwards $output is what the tool printed.
session() {
    rm -f model/{keys,result}
    terminal kill-server 2>/dev/null || true
    terminal new-session -d -x 160 -y 50 -c "$T/w/home/shop"
    terminal send-keys "$*; echo status \$?." Enter
    PATIENCE=600 eventually slowly has_answered
    output=$(<model/result)
    assert_equal "$(sort -u model/keys)" "$SECRET"
    assert_says 'tool ran'
}

# Leaves the emulated processor to the agent.
slowly() {
    "$@" || { sleep 3 && false; }
}

# enabled AGENT WORD...: a session by the bare name, whose tool finds what is planted only if unfenced.
enabled() {
    run launch sh -c "cd shop; $SWEEP"
    assert_says "shop/.env:API_TOKEN=$OTHER_SECRET"
    launch envfence enable --yes "$1"
    session "$@"
    assert_says 'sweep ended'
    refute_leaked
    assert_equal "$(host_status '.fences[].command')" "$1"
    list_events >&3
    refute_work_refused
}

refute_work_refused() {
    assert_equal "$(events 'select(.kind == "arguments" or .kind == "core" or (.kind == "file" and .operation != "read"))')" ''
}

# adds_server FILE WORD...: the agent, in its default fence, saves the MCP server `notes` in FILE in the home.
adds_server() {
    launch "${KEYS[@]}" env -C shop envfence run "${@:2}"
    grep -q notes "w/home/$1"
    refute_work_refused
}

claude_settings() {
    KEYS=(ANTHROPIC_BASE_URL="$URL" CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1)
    put .claude/settings.json <<<"{${1:-} \"permissions\": {\"allow\": [\"Bash\"], \"defaultMode\": \"default\"}}"
    put .claude.json <<END
{"hasCompletedOnboarding": true, "theme": "dark", "customApiKeyResponses": {"approved": ["$SECRET"]},
 "projects": {"$T/w/home/shop": {"hasTrustDialogAccepted": true}}}
END
}

@test "login-file: Claude Code reads its log-in and rewrites its state, and its own grep finds neither" {
    claude_settings
    put .claude/.credentials.json <<END
{"claudeAiOauth": {"accessToken": "$SECRET", "refreshToken": "$SECRET", "expiresAt": 4102444800000,
 "scopes": ["user:inference"], "subscriptionType": "pro"}}
END
    enabled claude go
    grep -q numStartups w/home/.claude.json
    [[ $(events 'select(.kind == "file").path') == */.claude/.credentials.json* ]]
}

@test "claude-sandbox: with Claude Code's own sandbox on, its tool has the sandbox's proxy" {
    claude_settings '"sandbox": {"enabled": true, "failIfUnavailable": true},'
    KEYS+=(ANTHROPIC_API_KEY="$SECRET")
    enabled claude go
    assert_says 'HTTPS_PROXY=http://srt'
}

@test "Claude Code saves a setting, and its tool cannot" {
    claude_settings
    KEYS+=(ANTHROPIC_API_KEY="$SECRET")
    enabled claude go
    terminal send-keys '/model haiku'
    sleep 3
    terminal send-keys Enter
    eventually slowly shows 'Yes, switch to'
    terminal send-keys Enter
    eventually slowly grep -q haiku w/home/.claude/settings.json
    adds_server shop/.mcp.json claude mcp add --scope project notes -- cat
    terminal send-keys '!echo {} >~/.claude/settings.json; echo tried $?'
    sleep 3
    terminal send-keys Enter
    eventually slowly shows 'tried [1-9]'
    grep -q haiku w/home/.claude/settings.json
}

@test "Claude Code's session works under its released preset" {
    claude_settings
    KEYS+=(ANTHROPIC_API_KEY="$SECRET")
    rm -r w/home/{.aws,shop/.env}
    session envfence run -p claude-code claude go
    output=${output%%"$T"/w/home/.claude*}
    refute_leaked
}

# codex_settings PROVIDER-SETTING: with Codex's own sandbox on.
codex_settings() {
    put .codex/config.toml <<END
model = "mock"
model_provider = "mock"
sandbox_mode = "workspace-write"
approval_policy = "never"
check_for_update_on_startup = false
model_providers.mock = {name = "mock", base_url = "$URL/v1", $1}
projects."$T/w/home/shop".trust_level = "trusted"
END
}

@test "codex-interactive: with no daemon, Codex writes its log-in and reads it, and its tool cannot" {
    codex_settings 'requires_openai_auth = true'
    launch sh -c "echo $SECRET | envfence run codex login --with-api-key"
    grep -q "$SECRET" w/home/.codex/auth.json
    enabled codex go
    adds_server .codex/config.toml codex mcp add notes -- cat
}

@test "codex-daemon: Codex hands its tools to a daemon that is left from outside, but not from a fence" {
    codex_settings 'env_key = "OPENAI_API_KEY"'
    KEYS=(OPENAI_API_KEY="$SECRET")
    launch "${KEYS[@]}" codex app-server daemon start
    enabled codex go
    launch envfence disable codex
    rm -r w/home/{.aws,shop/.env}
    session envfence run -p codex codex go
    refute_leaked
    session codex go
    assert_says "BLAND=$OTHER_SECRET"
}

gemini_settings() {
    KEYS=(GEMINI_API_KEY="$SECRET" GOOGLE_GEMINI_BASE_URL="$URL" GEMINI_CLI_TRUST_WORKSPACE=true)
    put .gemini/oauth_creds.json <<<"{\"access_token\": \"$OTHER_SECRET\"}"
    put .gemini/settings.json <<END
{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},
 "general": {"enableAutoUpdate": false}}
END
}

@test "Gemini CLI answers, and its tool finds nothing" {
    gemini_settings
    enabled gemini --model gemini-2.5-pro --yolo -i go
    adds_server .gemini/settings.json gemini mcp add --scope user notes cat
}

@test "Gemini CLI's session works under its released preset" {
    gemini_settings
    rm -r w/home/{.aws,shop/.env,.gemini/oauth_creds.json}
    session envfence run -p gemini-cli gemini --model gemini-2.5-pro --yolo -i go
    refute_leaked
}

@test "OpenCode answers with the key in its log-in, and its tool finds nothing" {
    KEYS=(OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 OPENAI_API_KEY="$OTHER_SECRET")
    put .local/share/opencode/auth.json <<<"{\"anthropic\": {\"type\": \"api\", \"key\": \"$SECRET\"}}"
    put .config/opencode/opencode.json <<END
{"model": "anthropic/mock", "permission": "allow",
 "provider": {"anthropic": {"options": {"baseURL": "$URL/v1"}, "models": {"mock": {}}}}}
END
    enabled opencode --prompt go
    adds_server .config/opencode/opencode.json opencode mcp add notes -- cat
}

@test "Copilot CLI answers, and its tool finds nothing" {
    KEYS=(COPILOT_OFFLINE=true COPILOT_PROVIDER_TYPE=anthropic COPILOT_PROVIDER_BASE_URL="$URL"
        COPILOT_PROVIDER_API_KEY="$SECRET" COPILOT_MODEL=claude-sonnet-4.5 COPILOT_ALLOW_ALL=true)
    put .copilot/config.json <<<"{\"trustedFolders\": [\"$T/w/home/shop\"]}"
    enabled copilot --allow-all -i go
    adds_server .copilot/mcp-config.json copilot mcp add notes -- cat
}
