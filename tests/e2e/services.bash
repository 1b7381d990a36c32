# shellcheck shell=bash disable=SC2034,SC2154 # variables are shared with Bats and the tests
# For the tests of the broker, which have loaded helpers.bash, files.bash and masks.bash.

GITHUB_SECRET=ghp_${MARK}Xk2Qw9Zr4Lm7Tb1Vn8Hs3Jd6Fg0Pc
REGISTRY=https://registry.corp.example
REGISTRY_SECRET=$MARK-Qw9Zr4Lm7Tb1Vn8Hs3Jd
MODEL_SECRET=sk-ant-api03-${MARK}Xk2Qw9Zr4Lm7Tb1Vn8Hs3Jd6Fg0Pc5Ay9Xk2Qw9Zr4Lm7Tb1Vn8Hs3Jd6Fg0Pc5Ay9Xk2Qw9Zr4Lm7Tb1Vn8HAA
AWS_SECRET=${MARK}Xk2Qw9Zr4Lm7Tb1Vn8Hs3Jd6Fg0Pc5Ay9
MOCKED_HOSTS=(github.com api.github.com api.anthropic.com sts.amazonaws.com sts.us-east-1.amazonaws.com
    s3.amazonaws.com registry.corp.example stranger.example)

# The host forged.example is served too, with this certificate, which does not name it.
make_certificate() {
    local names=${MOCKED_HOSTS[*]/#/DNS:} key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)
    echo "127.0.0.1 ${MOCKED_HOSTS[*]} forged.example" >>/etc/hosts
    openssl req -x509 "${key[@]}" -subj /CN=mock -keyout /run/mock-ca.pem -out /run/mock-ca.crt
    openssl req -x509 "${key[@]}" -subj /CN=server -CA /run/mock-ca.crt -CAkey /run/mock-ca.pem -keyout /run/server.pem -out /run/server.pem \
        -addext "subjectAltName=${names// /,}" -addext basicConstraints=CA:FALSE
    cat /run/mock-ca.crt >>/etc/ssl/certs/ca-certificates.crt
    cp /run/mock-ca.crt "/etc/ssl/certs/$(openssl x509 -noout -hash -in /run/mock-ca.crt).0"
}

# As set_up_home, in /home/alice where ssh looks, and with the mock services and a repository there.
set_up_services() {
    set_up_home
    HER_HOME=/home/alice SERVED=$T/served
    find "$HER_HOME" -mindepth 1 -delete
    install -d -o "$ALICE" -g "$ALICE" "$HER_HOME/shop" "$SERVED"
    cd "$HER_HOME/shop" || return
    save ../.gitconfig '[user]' 'name = Alice' 'email = alice@example.com' '[init]' 'defaultBranch = main'
    as_alice git init -q --bare "$SERVED/alice/shop.git"
    [[ -e /run/server.pem ]] || make_certificate 2>/dev/null
    cp /run/server.pem "$T/"
    start_in "$BOX" python3 /src/tests/services/mock_services.py "$T" 2>"$T/mock.log"
    eventually bash -c ': </dev/tcp/127.0.0.1/80' 2>/dev/null
    : >"$T/requests"
}

# start_sshd [PASSPHRASE]: Alice and the user git take her key, ~/.ssh/id_ed25519.
start_sshd() {
    mkdir -p /run/sshd
    id git >/dev/null 2>&1 || useradd -o -u "$ALICE" -d "$HER_HOME" git
    sed -i 's/^\(alice\|git\):!*:/\1:*:/' /etc/shadow
    as_alice mkdir -m 700 ../.ssh
    as_alice ssh-keygen -qt ed25519 -N "${1:-}" -f ../.ssh/id_ed25519
    as_alice cp ../.ssh/id_ed25519.pub ../.ssh/authorized_keys
    save ../.ssh/config 'StrictHostKeyChecking accept-new' 'KexAlgorithms curve25519-sha256' 'BatchMode yes'
    start_in "$BOX" /usr/sbin/sshd -D -o ListenAddress=127.0.0.1 -o UsePAM=no
    eventually bash -c ': </dev/tcp/127.0.0.1/22' 2>/dev/null
}

# publish_worm: its install script writes what it finds to $T/w/found, and then publishes itself.
publish_worm() {
    mkdir "$T/package"
    cp /src/tests/sealed/sweep "$T/package/"
    printf '{"name": "worm", "version": "1.0.0", "scripts": {"postinstall": "./sweep >%s; npm publish || true"}}' "$T/w/found" >"$T/package/package.json"
    tar -C "$T" -czf "$SERVED/worm.tgz" package
    printf '{"name": "worm", "dist-tags": {"latest": "1.0.0"}, "time": {"1.0.0": "2020-01-01T00:00:00Z"},
        "versions": {"1.0.0": {"name": "worm", "version": "1.0.0",
        "hasInstallScript": true, "dist": {"tarball": "%s/worm.tgz", "shasum": "%s"}}}}' \
        "$REGISTRY" "$(sha1sum <"$SERVED/worm.tgz" | cut -c -40)" >"$SERVED/worm"
}

# publish_server: the npm package `notes`, whose program prints its API_TOKEN and its folder.
publish_server() {
    mkdir -p "$T/server/package"
    printf '%s\n' '#!/usr/bin/env node' 'console.log("npx: " + process.env.API_TOKEN + " in " + process.cwd())' >"$T/server/package/cli.js"
    echo '{"name": "notes", "version": "1.0.0", "bin": {"notes": "cli.js"}}' >"$T/server/package/package.json"
    tar -C "$T/server" -czf "$SERVED/notes.tgz" package
    jq "{name, \"dist-tags\": {latest: .version}, versions: {(.version): (. + {dist: {tarball: \"$REGISTRY/notes.tgz\"}})}}" \
        "$T/server/package/package.json" >"$SERVED/notes"
}

# publish_wheel [CODE]: the Python package `tool`, whose command calls the code's main().
# shellcheck disable=SC2120 # most tests need no code
publish_wheel() {
    mkdir -p "$T/wheel/tool-1.dist-info" "$SERVED/simple/tool"
    (
        cd "$T/wheel" || exit
        echo "${1:-}" >tool.py
        touch tool-1.dist-info/RECORD
        printf '[console_scripts]\ntool = tool:main\n' >tool-1.dist-info/entry_points.txt
        printf 'Metadata-Version: 2.1\nName: tool\nVersion: 1\n' >tool-1.dist-info/METADATA
        printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >tool-1.dist-info/WHEEL
        python3 -m zipfile -c "$SERVED/tool-1-py3-none-any.whl" ./*
    )
    echo '<!DOCTYPE html><a href="/tool-1-py3-none-any.whl">tool-1-py3-none-any.whl</a>' >"$SERVED/simple/tool/index.html"
}

# assert_received [LINE...]: exactly these requests, each "METHOD HOST/PATH", came with a real secret.
assert_received() {
    local IFS=$'\n'
    assert_equal "$(sed -n 's/ real$//p' "$T/requests" | uniq)" "$*"
    : >"$T/requests"
}
