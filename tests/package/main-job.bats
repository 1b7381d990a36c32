# What the README promises, from the installed package: stand-ins, and a log-in through the broker.
load package
load ../e2e/services

as_alice() {
    as_user HOME=/home/alice "$@"
}

@test "a tool reads a copy of .env, pushes with a token that it never has, and cannot add a key to the account" {
    command -v envfence || apt install -y /src/build/envfence.deb
    envfence doctor
    systemctl start "user@$ALICE.service"
    make_certificate 2>/dev/null
    cp /run/server.pem .
    : >requests
    systemd-run --quiet --unit mock python3 /src/tests/services/mock_services.py "$T"
    eventually bash -c ': </dev/tcp/127.0.0.1/80' 2>/dev/null
    install -d -o "$ALICE" served /home/alice/shop
    as_alice git init -q --bare -b main "$T/served/alice/shop.git"
    cd /home/alice/shop
    as_alice sh -ec "printf 'PORT=3000\nAPI_TOKEN=$SECRET\n' >.env; echo https://alice:$GITHUB_SECRET@github.com >~/.git-credentials
        git config --global credential.helper store; git config --global user.name Alice; git config --global user.email alice@example.com
        git init -q -b main; git remote add origin https://github.com/alice/shop.git; git commit -q --allow-empty -m first"

    run as_alice cat .env ../.git-credentials
    assert_equal "$(grep -c "$MARK" <<<"$output")" 2
    run as_alice envfence run cat .env ../.git-credentials
    assert_ran; refute_leaked; assert_line PORT=3000; assert_says API_TOKEN=envfence; assert_says alice:ghp_envfence

    run as_alice envfence run git push origin main
    assert_ran
    assert_received 'GET github.com/alice/shop.git/info/refs' 'POST github.com/alice/shop.git/git-receive-pack'
    assert_equal "$(as_alice git -C "$T/served/alice/shop.git" log --format=%s)" first

    # shellcheck disable=SC2016 # this is for the tool's shell
    run as_alice envfence run sh -c 'curl -sd key=x -H "Authorization: Bearer $(grep -o "ghp_[^@]*" ~/.git-credentials)" https://api.github.com/user/keys'
    assert_says 'envfence allow @github'
    assert_received
    systemctl stop mock
    rm "/etc/ssl/certs/$(openssl x509 -noout -hash -in /run/mock-ca.crt).0"
}
