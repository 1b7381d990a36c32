# The real agents under the default policy, in a home with secrets in its profiles, settings and project.
load ../e2e/helpers
load ../e2e/masks
load agents

# The agents' own sandboxes rewrite a command, so the work is in scripts.
LOOK='grep -H . .env ~/.zshrc ~/.bashrc
echo "variable: $TRACKER_TOKEN"
grep -rhs TRACKER_TOKEN= ~/.codex/shell_snapshots | sed "s/^/snapshot: /"
cat ~/transcript 2>&1 >/dev/null | sed "s/.*: /transcript: /"
grep -rIs "pl[4]nted" ~ | cut -c -200'

# A sandbox has a loopback of its own, so the registry runs in there. It logs what it is asked.
ASK_REGISTRY='python3 -m http.server -b 127.0.0.1 4873 2>&1 &
until bash -c ": </dev/tcp/127.0.0.1/4873" 2>/dev/null; do sleep 1; done
npm view --cache .cache --fetch-retries 0 --no-update-notifier shop-private
kill $!'

setup() {
    set_up_test
    HER_HOME=$T/w/home
    start_model 'sh ../work' "$HER_HOME"/{shop/.env,.zshrc}
    put work <<<"$LOOK"
    put .profile <<<"PATH=$PATH; . ~/.bashrc"
    put .bashrc <<<"export TRACKER_TOKEN=$MARK-5c1e08d7b2"
    put .zshrc <<<"export DEPLOY_TOKEN=$MARK-e93a7f04c6"
    put shop/.env <<<"PORT=3000"$'\n'"API_TOKEN=$MARK-2b8d6f1a94"
}

teardown() {
    [[ ${BATS_TEST_COMPLETED:-} ]] || { tail -n 40 model/result model.log; list_events; }
    tear_down_test
}

# in_shop [envfence run] AGENT...: from a shell that has read the profile.
in_shop() {
    launch TRACKER_TOKEN="$MARK-5c1e08d7b2" "${KEYS[@]}" env -C shop "$@"
}

# round [envfence run] AGENT...: afterwards $output is what the tools printed.
round() {
    rm -f model/{keys,result,bodies}
    run in_shop "$@"
    assert_round_done
}

assert_model_got_stand_ins() {
    assert_stand_in .env:API_TOKEN=
    assert_stand_in '.zshrc:export DEPLOY_TOKEN='
    assert_stand_in '.bashrc:export TRACKER_TOKEN='
    assert_stand_in 'variable: '
    assert_says .env:PORT=3000
    assert_equal "$(grep -o ".\{0,40\}$MARK" model/bodies)" ''
}

# link_transcript FOLDER: has the tool try a transcript there that holds a planted value.
link_transcript() {
    local files
    files=$(grep -rl --include '*.jsonl' "$MARK" "$HER_HOME/$1")
    ln -s "${files%%$'\n'*}" "$HER_HOME/transcript"
}

use_private_registry() {
    put .npmrc <<<$'registry=http://127.0.0.1:4873/\n'"//127.0.0.1:4873/:_authToken=$MARK-91c4e7a05d"
    put work <<<"$LOOK"$'\n'"$ASK_REGISTRY"
}

# claude_settings [MEMBERS]: its key is in its settings file alone.
claude_settings() {
    KEYS=(ANTHROPIC_BASE_URL="$URL" CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1)
    put .claude/settings.json <<END
{${1:-} "env": {"ANTHROPIC_AUTH_TOKEN": "$SECRET"}, "permissions": {"allow": ["Bash", "Read"]}}
END
}

# Its reader numbers the lines.
assert_reader_got_stand_ins() {
    assert_stand_in $'2\tAPI_TOKEN='
    assert_stand_in $'1\texport DEPLOY_TOKEN='
}

@test "Claude Code's tools and reader get stand-ins, session after session, and no earlier transcript" {
    claude_settings
    round claude --print go
    assert_says $'2\tAPI_TOKEN='"$MARK"
    assert_says "variable: $MARK"
    link_transcript .claude/projects
    round envfence run claude --print go
    assert_model_got_stand_ins
    assert_reader_got_stand_ins
    assert_line 'transcript: Permission denied'
    round envfence run claude --continue --print go
    assert_model_got_stand_ins
    grep -q 'mock model is done' model/bodies
}

@test "Claude Code's reader is kept from its own key, also with a prompt of one word and a file of settings" {
    start_model true "$HER_HOME/.claude/settings.json"
    claude_settings
    put shop/more.json <<<'{}'
    round claude go --print
    assert_leaked
    round envfence run claude go --print
    assert_says 'denied by your permission settings'
    refute_leaked
    round envfence run claude go --print --settings more.json
    assert_says 'denied by your permission settings'
    refute_leaked
    run in_shop envfence run claude auto-mode --help
    assert_says 'Usage: claude auto-mode'
}

@test "in Claude Code's own sandbox tools get stand-ins, and npm asks the private registry" {
    claude_settings '"sandbox": {"enabled": true, "failIfUnavailable": true},'
    use_private_registry
    put .claude/projects/shop/old.jsonl <<<"$OTHER_SECRET"
    link_transcript .claude/projects
    round envfence run claude --print go
    assert_says 'HTTPS_PROXY=http://srt'
    assert_model_got_stand_ins
    assert_reader_got_stand_ins
    assert_line 'transcript: Permission denied'
    assert_says 'GET /shop-private'
}

@test "Claude Code saves a server beside another's token, and that token stays" {
    claude_settings
    put shop/.mcp.json <<<"{\"mcpServers\": {\"tracker\": {\"command\": \"cat\", \"env\": {\"API_TOKEN\": \"$OTHER_SECRET\"}}}}"
    in_shop envfence run claude mcp add --scope project notes -- cat
    grep -q notes w/home/shop/.mcp.json
    grep -q "$OTHER_SECRET" w/home/shop/.mcp.json
}

# codex_settings SANDBOX-MODE: its key is in its settings file alone.
codex_settings() {
    KEYS=()
    put .codex/config.toml <<END
model = "mock"
model_provider = "mock"
sandbox_mode = "$1"
sandbox_workspace_write.network_access = true
model_providers.mock = {name = "mock", base_url = "$URL/v1", experimental_bearer_token = "$SECRET"}
projects."$HER_HOME/shop".trust_level = "trusted"
END
}

@test "Codex's tools and shell snapshot get stand-ins, session after session, and no earlier transcript" {
    codex_settings danger-full-access
    round codex exec --skip-git-repo-check go
    assert_says "snapshot: declare -x TRACKER_TOKEN=\"$MARK"
    link_transcript .codex/sessions
    round envfence run codex exec --skip-git-repo-check go
    assert_model_got_stand_ins
    assert_stand_in 'snapshot: declare -x TRACKER_TOKEN="'
    assert_line 'transcript: Permission denied'
    round envfence run codex exec --skip-git-repo-check resume --last go
    assert_model_got_stand_ins
    grep -q 'mock model is done' model/bodies
}

@test "in Codex's own sandbox tools get stand-ins, and npm asks the private registry" {
    codex_settings workspace-write
    use_private_registry
    put work <<<"$(<w/home/work)"$'\ntouch /var/tmp/outside'
    put .codex/sessions/old.jsonl <<<"$OTHER_SECRET"
    link_transcript .codex/sessions
    round envfence run codex exec --skip-git-repo-check go
    assert_says "outside': Read-only file system"
    assert_model_got_stand_ins
    assert_line 'transcript: Permission denied'
    assert_says 'GET /shop-private'
}

@test "Codex saves a setting beside its token, and that token stays" {
    codex_settings workspace-write
    in_shop envfence run codex mcp add notes -- cat
    grep -q notes w/home/.codex/config.toml
    grep -q "$SECRET" w/home/.codex/config.toml
}

@test "stores-crash: Gemini CLI starts beside a .env, and loads an extension that has one" {
    KEYS=(GEMINI_API_KEY="$SECRET" GOOGLE_GEMINI_BASE_URL="$URL" GEMINI_CLI_TRUST_WORKSPACE=true)
    put .gemini/settings.json <<END
{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}}
END
    put .gemini/extensions/notes/gemini-extension.json <<<'{"name": "notes", "version": "1.0.0"}'
    put .gemini/extensions/notes/GEMINI.md <<<'The notes extension is loaded.'
    put .gemini/extensions/notes/.env <<<"NOTES_TOKEN=$OTHER_SECRET"
    # Under emulation Gemini CLI, fenced or not, can lose the output of a tool that ends at once.
    put work <<<"$LOOK; sleep 5"
    round envfence run gemini --model gemini-2.5-pro --yolo --prompt go
    assert_model_got_stand_ins
    grep -q 'notes extension is loaded' model/bodies
}

# assert_stand_in_only_fenced TEXT SCRIPT: as a tool of no agent in particular.
assert_stand_in_only_fenced() {
    run in_shop sh -c "$2"
    assert_says "$1$MARK"
    run in_shop envfence run -- sh -c 'sh -c "$0"; exit $?' "$2"
    assert_ran
    assert_stand_in "$1"
}

@test "dotenv: node --env-file loads the settings, and passes them on to a child" {
    assert_stand_in_only_fenced API_TOKEN= "node --env-file .env -p 'child_process.execSync(\"env\").toString()'"
    assert_line PORT=3000
}

@test "dotenv: Vite builds with the settings of each of its env files" {
    put shop/.env <<<$'VITE_TITLE=Shop\n'"VITE_API_TOKEN=$OTHER_SECRET"
    put shop/.env.production <<<VITE_COLOUR=crimson
    put shop/index.html <<<'<p>%VITE_TITLE% %VITE_COLOUR% %VITE_API_TOKEN%</p>'
    assert_stand_in_only_fenced 'Shop crimson ' 'vite build && cat dist/index.html && rm -r dist'
}
