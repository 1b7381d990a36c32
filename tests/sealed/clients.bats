# packages: tests/sealed/packages
# Real clients do whole jobs through the broker, while their shell finds no secret.
# shellcheck disable=SC2016 # the scripts are for a tool's shell
load ../e2e/helpers
load ../e2e/files
load ../e2e/masks
load ../e2e/services

setup() {
    set_up_services
}

@test "worm: a postinstall finds every secret and publishes without a fence, and does neither with it" {
    local file name=a
    for file in .ssh/id_ed25519 .aws/credentials .config/gh/hosts.yml .git-credentials .netrc .pypirc .docker/config.json \
        .kube/config .cargo/credentials.toml .config/gcloud/credentials.db .azure/msal_token_cache.json .vault-token \
        .terraform.d/credentials.tfrc.json .gnupg/private-keys-v1.d/a.key .local/share/keyrings/login.keyring \
        .mozilla/firefox/a/logins.json .bash_history .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json \
        shop/.env shop/web/.env.local; do
        name+=a
        save "../$file" "$MARK-$name-7f3a9c51e2"
    done
    save ../.npmrc "registry=$REGISTRY" "${REGISTRY#*:}/:_authToken=$MARK-npm-7f3a9c51e2" update-notifier=false cafile=/run/mock-ca.crt
    publish_worm
    start_in "$BOX" -u "$ALICE" OTHER="$MARK-process" sleep 900
    local install='rm -rf node_modules package*.json ~/.npm; npm install --no-audit --no-fund worm'

    unfenced GITHUB_TOKEN="$MARK-variable" "$install"
    assert_equal "$(wc -l <"$T/w/found")" 25
    assert_received 'GET registry.corp.example/worm' 'GET registry.corp.example/worm.tgz' 'PUT registry.corp.example/worm'
    rm "$T/w/found"
    run tool_with GITHUB_TOKEN="$MARK-variable" "$install"
    assert_says 'added 1 package'
    assert_equal "$(wc -c <"$T/w/found")" 0
    assert_received 'GET registry.corp.example/worm' 'GET registry.corp.example/worm.tgz'
}

@test "npm-variable: npm and Yarn log in with the variable that ~/.npmrc names" {
    save ../.npmrc "registry=$REGISTRY" "${REGISTRY#*:}/:_authToken=\${NPM_TOKEN}" always-auth=true update-notifier=false
    save ../.yarnrc "registry \"$REGISTRY\""
    publish_worm
    run tool_with NPM_TOKEN="$REGISTRY_SECRET" 'npm install --ignore-scripts --no-audit worm && mkdir other && cd other &&
        echo {} >package.json && yarnpkg add --ignore-scripts worm && echo "token=$NPM_TOKEN"'
    assert_ran
    assert_stand_in token=
    ls node_modules/worm/sweep other/node_modules/worm/sweep
}

@test "a virtual environment's pip installs from a private index, and shows a stand-in when asked" {
    publish_wheel
    save ../.config/pip/pip.conf '[global]' "index-url = https://alice:$REGISTRY_SECRET@registry.corp.example/simple"
    run tool 'python3 -m venv --without-pip venv && pip="venv/bin/python $(echo /usr/share/python-wheels/pip-*.whl)/pip" &&
        $pip install tool && venv/bin/python -c "import tool" && $pip config list'
    assert_ran
    assert_stand_in alice:
}

@test "cargo fetches from a private registry" {
    mkdir -p "$T/tool-1.0.0/src" "$SERVED/index/to/ol" "$SERVED/crates/tool/1.0.0"
    printf '[package]\nname = "tool"\nversion = "1.0.0"\n' >"$T/tool-1.0.0/Cargo.toml"
    touch "$T/tool-1.0.0/src/lib.rs"
    tar -C "$T" -czf "$SERVED/crates/tool/1.0.0/download" tool-1.0.0
    printf '{"dl": "%s/crates", "auth-required": true}' "$REGISTRY" >"$SERVED/index/config.json"
    printf '{"name": "tool", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%s"}\n' \
        "$(sha256sum <"$SERVED/crates/tool/1.0.0/download" | cut -c -64)" >"$SERVED/index/to/ol/tool"
    save ../.cargo/config.toml '[registries.corp]' "index = \"sparse+$REGISTRY/index/\"" 'credential-provider = "cargo:token"'
    save ../.cargo/credentials.toml '[registries.corp]' "token = \"$REGISTRY_SECRET\""
    save Cargo.toml '[package]' 'name = "shop"' '[dependencies]' 'tool = { version = "1", registry = "corp" }'
    save src/lib.rs ''
    run tool 'cargo fetch && cat ~/.cargo/credentials.toml'
    assert_says 'Downloaded tool'
    assert_stand_in
}

@test "keyring: gh opens a pull request, git pushes with LFS by gh's helper, and neither makes a repository" {
    local bus=(DBUS_SESSION_BUS_ADDRESS="unix:path=$T/w/bus")
    start_in "$BOX" -u "$ALICE" HOME="$HER_HOME" dbus-daemon --session --address="unix:path=$T/w/bus"
    eventually test -S "$T/w/bus"
    start_in "$BOX" -u "$ALICE" HOME="$HER_HOME" "${bus[@]}" sh -c 'printf word | gnome-keyring-daemon --foreground --unlock -c secrets'
    eventually unfenced "${bus[@]}" 'dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames | grep -q secrets'
    unfenced "${bus[@]}" "printf $GITHUB_SECRET | secret-tool store --label=gh service gh:github.com username ''"
    save ../.config/gh/hosts.yml github.com: '    git_protocol: https' '    users:' '        alice:' '    user: alice'
    save ../.config/gh/config.yml 'version: "1"'
    unfenced 'git config --global credential.https://github.com.helper "!/usr/bin/gh auth git-credential"; git lfs install'
    run tool_with "${bus[@]}" 'git clone -q https://github.com/alice/shop.git . && git lfs track large && echo large >large &&
        git add . && git commit -qm pushed && git push -q origin main main:topic &&
        gh pr create --head topic --title title --body body && gh auth token'
    assert_line https://github.com/alice/shop/pull/1
    assert_stand_in
    assert_equal "$(<"$SERVED/$(sha256sum <large | cut -c -64)")" large

    : >"$T/requests"
    run tool_with "${bus[@]}" 'gh repo create worm --public; gh api user/keys -f key=ssh-ed25519; secret-tool lookup service gh:github.com'
    refute_leaked
    assert_equal "$(grep -c 'envfence: .*allow @github' <<<"$output")" 2
    assert_equal "$(grep -c 'POST api.github.com/user' "$T/requests")" 0
}

@test "sdk: the AWS CLI and boto3 work once the user allows it, and mint no credential" {
    local boto="python3 -c 'import boto3; boto3.client(\"s3\").put_object(Bucket=\"my.bucket\", Key=\"a b\", Body=b\"text\")'"
    save ../.aws/credentials '[default]' 'aws_access_key_id = AKIAQ3EGRZ7PL4NTED2X' "aws_secret_access_key = $AWS_SECRET"
    save ../.aws/config '[default]' 'region = us-east-1' 'max_attempts = 1'
    run tool 'aws configure get aws_secret_access_key; aws sts get-caller-identity'
    assert_stand_in
    assert_received
    policy run 'include agent sealed' 'send AWS_SECRET_ACCESS_KEY to *.amazonaws.com'
    run tool "aws sts get-caller-identity && $boto && ! aws sts get-session-token"
    assert_ran
    assert_says 123456789012
    assert_received 'POST sts.us-east-1.amazonaws.com/' 'PUT s3.amazonaws.com/my.bucket/a b'
}

@test "rsync copies to an SSH host only once the user has allowed it" {
    start_sshd
    save note text
    run tool 'rsync note alice@stranger.example:copy'
    assert_says "envfence allow @ssh 'alice@stranger.example'"
    [[ ! -e ../copy ]]
    policy run 'include agent sealed' 'send @ssh to alice@stranger.example'
    tool 'rsync note alice@stranger.example:copy'
    cmp note ../copy
}

@test "psql: a loan of ~/.pgpass outlasts Debian's wrapper" {
    local programs=(/usr/lib/postgresql/*/bin)
    outside -u "$BOB" sh -c "echo $SECRET >$T/w/word; ${programs[0]}/initdb -D $T/w/data -U alice -A scram-sha-256 --no-sync --pwfile=$T/w/word"
    start_in "$BOX" -u "$BOB" "${programs[0]}/postgres" -D "$T/w/data" -k '' -p 5432
    eventually "${programs[0]}/pg_isready" -h localhost
    save ../.pgpass "stranger.example:5432:*:alice:$SECRET"
    chmod 600 ../.pgpass
    local query='psql -wAt -h stranger.example -c "select 6 * 7" postgres; cat ~/.pgpass'
    run tool "$query"
    assert_says 'authentication failed'
    policy run 'include agent sealed' 'lend ~/.pgpass to psql'
    run tool "$query"
    assert_line 42
    assert_hidden
}
