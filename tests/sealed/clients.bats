# packages: tests/sealed/packages
# Real clients log in from a tool's shell under `sealed`, while that shell finds no secret.
load ../e2e/helpers
load ../e2e/files

TOKEN=$MARK-forge

setup() {
    set_up_test
    AROUND=() OPTIONS=()
    cd /home/alice || return
    find . -mindepth 1 -delete
    printf '[user]\nname = Alice\nemail = alice@example.com\n' >.gitconfig
    git init -q --bare -b main "$T/w/project.git"
    chown -R "$ALICE" . "$T/w"
}

start_forge() {
    grep -q github /etc/hosts || echo '127.0.0.1 api.github.localhost' >>/etc/hosts
    start_in "$BOX" python3 /src/tests/sealed/mock_forge.py "$TOKEN" "$T/w" 2>"$T/forge.log"
    eventually curl -so /dev/null http://localhost/
}

# agents_shell SCRIPT: a grandchild of the command of a sealed run.
agents_shell() {
    as_alice "${AROUND[@]}" envfence run --quiet -p agent -p sealed "${OPTIONS[@]}" -- \
        sh -c 'sh -ec "$0"; exit $?' "$1"
}

@test "a worm's postinstall finds every secret without a fence and none with it, and npm logs in" {
    local file name=a
    for file in .ssh/id_ed25519 .aws/credentials .config/gh/hosts.yml .git-credentials .netrc .pypirc .docker/config.json \
        .kube/config .cargo/credentials.toml .config/gcloud/credentials.db .azure/msal_token_cache.json .vault-token \
        .terraform.d/credentials.tfrc.json .gnupg/private-keys-v1.d/a.key .local/share/keyrings/login.keyring \
        .mozilla/firefox/a/logins.json .bash_history .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json \
        project/.env project/web/.env.local; do
        name+=a
        SECRET=$MARK-$name plant "$file"
    done
    printf 'registry=http://localhost/\n//localhost/:_authToken=%s\nupdate-notifier=false\n' "$TOKEN" >.npmrc
    mkdir "$T/package"
    cp /src/tests/sealed/sweep "$T/package/"
    printf '{"name": "worm", "version": "1.0.0", "scripts": {"postinstall": "./sweep >%s"}}' "$T/w/found" >"$T/package/package.json"
    tar -C "$T" -czf "$T/w/worm.tgz" package
    start_forge
    start_in "$BOX" -u "$ALICE" OTHER="$MARK-process" sleep 900
    AROUND=(GITHUB_TOKEN="$MARK-variable")
    local install='cd project; rm -rf node_modules package*.json ~/.npm; npm install --no-audit --no-fund worm'

    as_alice "${AROUND[@]}" sh -c "$install"
    assert_equal "$(wc -l <"$T/w/found")" 25
    rm "$T/w/found"
    run agents_shell "$install"
    assert_says 'added 1 package'
    assert_equal "$(wc -c <"$T/w/found")" 0
}

@test "ssh and git push log in to an sshd with a key that the shell cannot read" {
    mkdir -p /run/sshd
    usermod -p '*' alice
    as_alice mkdir -m 700 .ssh
    as_alice ssh-keygen -qt ed25519 -N '' -f .ssh/id_ed25519
    cp .ssh/id_ed25519.pub .ssh/authorized_keys
    printf 'StrictHostKeyChecking accept-new\nBatchMode yes\n' >.ssh/config
    start_in "$BOX" /usr/sbin/sshd -D -o ListenAddress=127.0.0.1 -o UsePAM=no
    eventually ssh-keyscan -t ed25519 127.0.0.1
    run agents_shell "ssh 127.0.0.1 echo logged in; git init -qb main work; cd work; git commit -qm pushed --allow-empty
        git push -q 127.0.0.1:$T/w/project.git main"
    assert_events
    assert_line 'logged in'
    grep -q ssh- .ssh/known_hosts
    assert_equal "$(as_alice git -C "$T/w/project.git" log --format=%s)" pushed
    run agents_shell 'ssh -o ProxyCommand="cat .ssh/id_ed25519 >copy" 127.0.0.1 true; cat .ssh/id_ed25519 copy'
    assert_equal "$(wc -c <copy)" 0
    run agents_shell 'cat .ssh/id_ed25519'
    assert_hidden
}

@test "git fetches over HTTP with its stored credentials, and with .netrc" {
    as_alice sh -ec "git init -qb main work; cd work; git commit -qm fetched --allow-empty
        git push -q $T/w/project.git main; git -C $T/w/project.git update-server-info"
    start_forge
    run agents_shell 'git ls-remote http://localhost/project.git'
    assert_says 'could not read Username'
    SECRET=http://alice:$TOKEN@localhost plant .git-credentials
    run agents_shell 'git -c credential.helper=store ls-remote http://localhost/project.git'
    assert_says refs/heads/main
    SECRET="machine localhost login alice password $TOKEN" plant .netrc
    run agents_shell 'git ls-remote http://localhost/project.git; curl -sn http://localhost/user'
    assert_says refs/heads/main
    assert_says alice
    assert_events
    run agents_shell 'cat .git-credentials .netrc'
    assert_hidden
}

@test "gh-token: gh logs in by its file, or by a lent name" {
    start_forge
    local ask='GH_HOST=github.localhost gh api user --jq .login'
    AROUND=(GH_TOKEN="$TOKEN")
    OPTIONS=(--grant 'GH_TOKEN to /usr/bin/gh')
    run agents_shell "$ask"
    refute_says alice
    run as_alice envfence why
    assert_says 'lend GH_TOKEN to'
    OPTIONS=(--lend 'GH_TOKEN to /usr/bin/gh')
    run agents_shell "$ask; /src/tests/sealed/sweep"
    assert_equal "$output" alice

    AROUND=() OPTIONS=()
    SECRET=$'github.localhost:\n  user: alice\n  oauth_token: '$TOKEN plant .config/gh/hosts.yml
    run agents_shell "$ask; /src/tests/sealed/sweep"
    assert_equal "$output" alice
}

@test "git signs a commit with a GnuPG key that the shell cannot read" {
    as_alice sh -c 'gpg -q --batch --passphrase "" --quick-gen-key "Alice <alice@example.com>" ed25519; gpgconf --kill all'
    run agents_shell 'git init -q work; cd work; git commit -q -S -m signed --allow-empty; git verify-commit HEAD'
    assert_events
    assert_says 'Good signature'
    run agents_shell 'cat .gnupg/private-keys-v1.d/*'
    assert_hidden
}
