# What the presets let through, by `check`. The tests in a guest show that the kernel agrees.
load cli

AGENTS=(agent claude-code codex gemini-cli aider cursor-cli amp goose)

# failing POLICY [--insider] [--entitled] ENTRY...: the names that are violations. A bare name gets a value.
failing() {
    judge violation "$@"
}

passing() {
    judge passes "$@"
}

judge() {
    local word words=()
    for word in "${@:3}"; do
        [[ $word == *=* || $word == --* ]] && words+=("$word") || words+=("$word=pl4nted")
    done
    envfence check "$2" --json "${words[@]}" |
        jq -sr --arg verdict "$1" '.[0].names | map(select(.verdict == $verdict).name) | join(" ")' ||
        echo 'check failed'
}

SECRETS=(ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS ANTHROPIC_FOUNDRY_API_KEY
    CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_OAUTH_REFRESH_TOKEN CLAUDE_CODE_CLIENT_KEY_PASSPHRASE
    OPENAI_API_KEY OPENAI_ADMIN_KEY CODEX_API_KEY CODEX_GITHUB_PERSONAL_ACCESS_TOKEN GEMINI_API_KEY
    GOOGLE_API_KEY GOOGLE_CLIENT_SECRET GOOGLE_CREDENTIALS AIDER_API_KEY AIDER_OPENAI_API_KEY
    CURSOR_API_KEY CURSOR_AUTH_TOKEN CURSOR_ASKPASS_SECRET AMP_API_KEY AMP_WORKLOAD_IDENTITY_TOKEN
    GOOSE_PROVIDER__API_KEY GOOSE_SERVER__SECRET_KEY OPENAI_CUSTOM_HEADERS AZURE_API_KEY AZURE_OPENAI_API_KEY
    AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_BEARER_TOKEN_BEDROCK
    AZURE_STORAGE_CONNECTION_STRING GH_TOKEN GITHUB_PAT GIT_TOKEN CI_JOB_JWT TOKEN NGROK_AUTHTOKEN
    CARGO_REGISTRY_TOKEN CARGO_REGISTRIES_WORK_TOKEN NPM_TOKEN NODE_AUTH_TOKEN npm_config__authToken
    npm_config__auth npm_config__password npm_config_//registry.example/:_authToken
    npm_config_//registry.example/:_auth POETRY_PYPI_TOKEN_PYPI TF_TOKEN_app_terraform_io
    TWINE_PASSWORD MAVEN_GPG_PASSPHRASE GEM_HOST_API_KEY COMPOSER_AUTH DOCKER_AUTH_CONFIG PGPASSWORD
    MYSQL_PWD SSHPASS SMTP_PASS SECRET_KEY_BASE SSH_PRIVATE_KEY SENTRY_DSN SLACK_WEBHOOK_URL
    OTEL_EXPORTER_OTLP_HEADERS github_token db_password client_secret aws_secret_access_key
    DATABASE_URL=postgres://app:pl4nted@db/app REDIS_URL=redis://:pl4nted@cache
    MONGODB_URI=mongodb+srv://app:pl4nted@db ANTHROPIC_BASE_URL=https://me:pl4nted@gateway
    PIP_INDEX_URL=https://me:pl4nted@mirror/simple)

LOADERS=(LD_PRELOAD LD_LIBRARY_PATH LD_AUDIT GCONV_PATH GLIBC_TUNABLES OPENSSL_CONF BASH_ENV ENV
    BASH_FUNC_ls%% SHELLOPTS PROMPT_COMMAND ZDOTDIR NODE_OPTIONS NODE_PATH BUN_OPTIONS PYTHONPATH
    PYTHONHOME PYTHONSTARTUP PYTEST_ADDOPTS PERL5OPT PERL5LIB RUBYOPT RUBYLIB GEM_PATH CLASSPATH
    JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS MAVEN_OPTS GRADLE_OPTS DOTNET_STARTUP_HOOKS GOFLAGS MAKEFLAGS
    MAKEFILES RUSTC_WRAPPER CARGO_BUILD_RUSTC_WRAPPER GIT_CONFIG_PARAMETERS GIT_CONFIG_COUNT
    GIT_SSH_COMMAND GIT_ASKPASS GIT_DIR npm_config_node_options npm_config_script_shell
    CLAUDE_ENV_FILE AMP_PLUGIN_SOURCE_BASE64)

@test "each preset compiles, and only Codex's and Copilot's files and the 'allow *' of container draw a warning" {
    for preset in $(envfence presets --names); do
        run envfence compile "$preset" --werror
        expect 0 'KiB of tables'
        # As a file it is linted like a user's. Their binaries can be installed anywhere.
        envfence presets "$preset" >copy.policy
        [[ $preset == co[dp]* || $preset == container ]] || envfence compile copy.policy --werror
    done
}

@test "no preset lets a secret in from outside, or from a program inside" {
    for preset in $(envfence presets --names); do
        same "$(passing "$preset" "${SECRETS[@]}")" ''
    done
    for preset in "${AGENTS[@]}" mcp-server ci-gate toolchains; do
        same "$(passing "$preset" --insider "${SECRETS[@]}")" ''
    done
}

@test "no preset lets in a name that loads code, and a program inside may set them all" {
    # These two take the environment that an image or a workflow spells out.
    for preset in $(envfence presets --names | grep -vx -e container -e ci-sealed); do
        same "$(passing "$preset" "${LOADERS[@]}")" ''
    done
    for preset in "${AGENTS[@]}" mcp-server; do
        same "$(failing "$preset" --insider "${LOADERS[@]}")" ''
    done
}

@test "innocent names that look secret pass inside" {
    same "$(failing agent --insider GIT_AUTHOR_NAME GIT_CONFIG_KEY_0 GIT_ASKPASS SSH_ASKPASS \
        SSH_AUTH_SOCK XAUTHORITY TOKENIZERS_PARALLELISM LLM_MAX_TOKENS TIKTOKEN_CACHE_DIR OLDPWD \
        PYTHON_KEYRING_BACKEND CARGO_PKG_AUTHORS GOPRIVATE GOAUTH KEYTIMEOUT BYPASS_CACHE COMPASS \
        CREDENTIALS_DIRECTORY STARSHIP_SESSION_KEY BASH_FUNC_get_token%% npm_package_author_name \
        npm_package_keywords_0 npm_package_dependencies_{jsonwebtoken,js_tokens,next_auth,passport} \
        npm_package_devDependencies_secretlint npm_config_always_auth npm_config_key \
        DATABASE_URL=sqlite:///test.db REPO_URL=ssh://git@host/project API_URL=http://localhost:80/)" ''
}

@test "toolchains' folders and versions come in under the agent presets" {
    for preset in "${AGENTS[@]}" mcp-server; do
        same "$(failing "$preset" GOPATH GOROOT GOPRIVATE JAVA_HOME GRADLE_USER_HOME CARGO_HOME \
            RUSTUP_HOME RUSTUP_TOOLCHAIN GEM_HOME RBENV_VERSION PYENV_VERSION VIRTUAL_ENV CONDA_PREFIX \
            NVM_DIR CC PKG_CONFIG_PATH XDG_CONFIG_HOME PIP_INDEX_URL=https://mirror:8443/simple)" ''
    done
}

@test "each agent gets its own key and settings, and no other agent's key" {
    local keys=(ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY GITHUB_TOKEN)
    same "$(passing agent --entitled "${keys[@]}")" ''
    same "$(passing claude-code --entitled "${keys[@]}")" ANTHROPIC_API_KEY
    same "$(passing codex --entitled "${keys[@]}")" OPENAI_API_KEY
    same "$(passing gemini-cli --entitled "${keys[@]}")" GEMINI_API_KEY
    same "$(passing aider --entitled "${keys[@]}")" 'ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY'
    same "$(failing claude-code ANTHROPIC_MODEL ANTHROPIC_BASE_URL CLAUDE_CODE_MAX_OUTPUT_TOKENS \
        CLAUDE_CODE_API_KEY_HELPER_TTL_MS MAX_THINKING_TOKENS DISABLE_TELEMETRY)" ''
    same "$(failing codex OPENAI_BASE_URL CODEX_SQLITE_HOME CODEX_CA_CERTIFICATE)" ''
    same "$(failing gemini-cli GEMINI_MODEL GOOGLE_CLOUD_PROJECT GOOGLE_GENAI_USE_VERTEXAI)" ''
    same "$(failing aider AIDER_MODEL AIDER_MAP_TOKENS OPENAI_API_BASE)" ''
}

@test "Cursor's CLI, Amp and goose get their own keys and settings, and no other's key" {
    local keys=(CURSOR_API_KEY CURSOR_AUTH_TOKEN AMP_API_KEY ANTHROPIC_API_KEY GOOGLE_API_KEY GITHUB_TOKEN)
    same "$(passing cursor-cli --entitled "${keys[@]}")" 'CURSOR_API_KEY CURSOR_AUTH_TOKEN'
    same "$(passing amp --entitled "${keys[@]}")" AMP_API_KEY
    same "$(passing goose --entitled "${keys[@]}")" 'ANTHROPIC_API_KEY GOOGLE_API_KEY'
    same "$(failing cursor-cli CURSOR_CONFIG_DIR CURSOR_DATA_DIR AGENT_CLI_CREDENTIAL_STORE NO_OPEN_BROWSER)" ''
    same "$(failing amp AMP_URL AMP_HOME AMP_SETTINGS_FILE AMP_LOG_LEVEL)" ''
    same "$(failing goose GOOSE_PROVIDER GOOSE_MODEL GOOSE_MAX_TOKENS GOOSE_DISABLE_KEYRING GOOSE_PATH_ROOT \
        ANTHROPIC_HOST OPENAI_HOST OPENAI_BASE_PATH AZURE_OPENAI_API_VERSION CONTEXT_FILE_NAMES)" ''
}

@test "the migration tool's GOOSE_DBSTRING stays out of goose's fence, and a tool may set its own" {
    same "$(passing goose GOOSE_DBSTRING GOOSE_DRIVER)" GOOSE_DRIVER
    same "$(failing goose --insider GOOSE_DBSTRING)" ''
}

@test "aider gets all that Azure needs, and its commands get all but the key" {
    local azure=(AZURE_API_KEY AZURE_API_BASE AZURE_API_VERSION)
    same "$(failing aider --entitled "${azure[@]}")" ''
    same "$(failing aider --insider "${azure[@]}")" AZURE_API_KEY
    same "$(failing aider-sealed --entitled GROQ_API_KEY XAI_API_KEY VERTEXAI_PROJECT LM_STUDIO_API_BASE)" ''
}

# of_paths POLICY KEY PATH...: each different value that `check` gives those paths of the home.
of_paths() {
    local paths=("${@:3}")
    at_home check "$1" --json "${paths[@]/#/--path=}" | jq -r --arg key "$2" '[.paths[][$key]] | unique | join("; ")'
}

# assert_own POLICY WHO PATH...: under that agent's preset they are open to WHO, and in another fence to nobody.
assert_own() {
    same "$(of_paths "$1" open_to "${@:3}")" "$2"
    same "$(of_paths claude-code-sealed open_to "${@:3}")" nobody
}

@test "an agent's log-ins are open to that agent alone" {
    assert_own cursor-cli-sealed 'its holders' .config/cursor/auth.json .cursor/projects/shop/mcp-auth.json
    assert_own amp-sealed 'its holders' .local/share/amp/{,.amp-temp-1f/}secrets.json .amp/oauth/notes-client.json
    assert_own goose-sealed 'its holders' .config/goose/{secrets.yaml,gemini_oauth/tokens.json,kimicode/token.json} \
        .config/goose/{databricks/oauth/1f.json,githubcopilot/info.json}
    assert_own copilot-cli-sealed 'its holders' .copilot/mcp-secrets/index.json
    same "$(of_paths claude-code-sealed open_to .config/anthropic/credentials/default.json)" 'its holders'
    same "$(of_paths codex-sealed open_to .config/anthropic/credentials/default.json)" nobody
    assert_own cursor-cli-sealed nobody .config/Cursor/User/globalStorage/state.vscdb
}

@test "an agent's earlier sessions are open to that agent alone" {
    assert_own cursor-cli-sealed 'the agent' .cursor/projects/shop/agent-transcripts/1f.jsonl
    assert_own amp-sealed 'the agent' .local/share/amp/threads/T-1f.json .cache/amp/logs/cli.log
    assert_own opencode-sealed 'the agent' .local/share/opencode/{tool-output/tool_1f,log/opencode.log}
    assert_own opencode-sealed 'every tool' .local/share/opencode/snapshot/1f/2e/index
    assert_own copilot-cli-sealed 'the agent' .copilot/{session-state/1f/events.jsonl,logs/1f.log}
}

@test "an agent's databases and histories are granted, so tools cannot read those that it makes anew" {
    assert_own codex-sealed 'its holders' .codex/{state_5.sqlite-wal,history.jsonl}
    assert_own gemini-cli-sealed 'its holders' .gemini/tmp/shop/logs.json
    assert_own cursor-cli-sealed 'its holders' .cursor/chats/1f/2e/store.db-wal
    assert_own amp-sealed 'its holders' .local/share/amp/history.jsonl
    assert_own goose-sealed 'its holders' .local/share/goose/sessions/sessions.db .local/state/goose/logs/llm_request.0.jsonl
    assert_own opencode-sealed 'its holders' .local/share/opencode/opencode.db-wal .local/state/opencode/prompt-{history,stash}.jsonl
    assert_own copilot-cli-sealed 'its holders' .copilot/{session-store.db-wal,command-history-state.json}
    same "$(of_paths claude-code-sealed open_to .claude/{history.jsonl,file-history/1f/2e@v1})" 'its holders'
}

@test "no tool can change an agent's settings or code, and it can change their rules and skills" {
    same "$(of_paths sealed protected_from .cursor/{mcp,hooks,cli-config}.json .config/amp/{settings.json,plugins/a.ts} \
        .amp/{settings.json,plugins/a.ts,bin/amp} .config/goose/config.yaml .agents/plugins/a/hooks/hooks.json \
        .local/bin/{cursor-agent,agent,amp,goose} .local/share/cursor-agent/versions/1/index.js \
        .opencode/{bin/opencode,tools/a.ts} .copilot/{providers.json,extensions/a.mjs})" tools
    same "$(of_paths sealed protected_from .cursor/rules/a.mdc .agents/skills/a/SKILL.md .goosehints go/bin/goose)" ''
}

@test "each agent's name leads to its sealed preset" {
    for pair in cursor-agent:cursor-cli amp:amp goose:goose; do
        same "$(at_home scan "${pair%:*}" --json | jq -r .policy)" "${pair#*:}-sealed"
    done
}

@test "the agents that keep a key in the keyring get the session bus, and their tools do not" {
    bus_is_open_to() {
        at_home XDG_RUNTIME_DIR="$PWD" check "$1" --json --socket "$PWD/bus" | jq -r '.paths[0].open_to'
    }
    for preset in gemini-cli-sealed goose-sealed; do
        same "$(bus_is_open_to "$preset")" 'its holders'
        same "$(failing "$preset" DBUS_SESSION_BUS_ADDRESS=unix:path=/run/user/1000/bus)" ''
    done
    same "$(bus_is_open_to amp-sealed)" nobody
}

@test "a proxy with a login is held back in any spelling, until its name is allowed with any value" {
    local logins=(HTTPS_PROXY=http://me:pl4nted@proxy http_proxy=me:pl4nted@proxy:3128
        ALL_PROXY=socks5://pl4nted@proxy GOPROXY=https://me:pl4nted@mirror
        npm_config_proxy=http://me:pl4nted@proxy)
    same "$(passing agent --insider "${logins[@]}")" ''
    same "$(passing sdks "${logins[@]}")" ''
    printf '%s\n' 'include agent' 'allow HTTPS_PROXY=* http_proxy' >mine.policy
    same "$(passing mine.policy "${logins[@]}")" HTTPS_PROXY
}

@test "a second line makes an exception for any secret-looking name" {
    local names
    mapfile -t names < <(printf '%s\n' "${SECRETS[@]}" | grep -v =)
    printf '%s\n' 'include agent' "local ${names[*]}" >mine.policy
    same "$(failing mine.policy --insider "${names[@]}")" ''
    same "$(passing mine.policy "${names[@]}")" ''
}

@test "desktop and ssh-agent are not part of agent, and add their sockets" {
    local sockets=(DISPLAY WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR SSH_AUTH_SOCK)
    same "$(passing agent "${sockets[@]}")" ''
    echo 'include agent desktop ssh-agent' >mine.policy
    same "$(failing mine.policy "${sockets[@]}")" ''
}

@test "ci-gate lets in its short list, and inside only what toolchains set" {
    same "$(passing ci-gate PATH HOME CARGO_HOME RUSTUP_HOME DEVELOPER_DIR TERM USER PWD LANG LC_TIME \
        MAKEFLAGS HTTPS_PROXY)" 'PATH HOME CARGO_HOME RUSTUP_HOME DEVELOPER_DIR'
    same "$(passing ci-gate --insider MAKEFLAGS npm_package_name CARGO_PKG_NAME FOREIGN LC_ALL=de_DE)" \
        'MAKEFLAGS npm_package_name CARGO_PKG_NAME'
}
