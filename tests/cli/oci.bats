# What oci-runtime does to a bundle, and what oci-hook does before it needs the daemon.
load cli

HOOK="{\"path\":\"$(realpath "$ENVFENCE")\",\"args\":[\"$(realpath "$ENVFENCE")\",\"oci-hook\"]}"

# bundle [MEMBERS]: the limit is too large for a signed number, and for a real one to hold exactly.
bundle() {
    mkdir -p box
    echo "{${1:-} \"process\": {\"env\": [\"KEY=pl4nted\"], \"rlimits\": [{\"hard\": 18446744073709551615}]} }" \
        >box/config.json
}

hook() {
    run envfence oci-hook <<<"{\"id\": \"box\", \"pid\": $$, \"bundle\": \"$PWD/box\"}"
}

@test "the wrapper adds the hook once, after the others, and changes nothing else" {
    for members in '' '"hooks": null,' '"hooks" : {"createRuntime": null},' '"annotations": {"hooks": "}"},'; do
        bundle "$members"
        chmod 640 box/config.json
        for _ in 1 2; do
            run envfence oci-runtime /bin/echo --root create create --bundle box id
            expect 0 '--root create create --bundle box id'
        done
        same "$(jq -c .hooks box/config.json)" "{\"createRuntime\":[$HOOK]}"
        grep -q 18446744073709551615 box/config.json
        same "$(stat -c %a box/config.json)" 640
    done
    bundle '"hooks": {"prestart": [{"path": "/a", "timeout": 5}], "createRuntime": [{"path": "/b"}]},'
    envfence oci-runtime --default mine /bin/true run -b box id
    same "$(jq -c '.hooks | [.prestart, .createRuntime[0], .createRuntime[1].args[1:]]' box/config.json)" \
        '[[{"path":"/a","timeout":5}],{"path":"/b"},["oci-hook","--default","mine"]]'
}

@test "the wrapper finds the bundle however it is named, and leaves it alone for other commands" {
    for words in 'create --bundle=. id' 'create id' '--debug --log-format json -root x run -bundle . id' 'restore id'; do
        bundle
        # shellcheck disable=SC2086 # several words
        (cd box && envfence oci-runtime /bin/true $words)
        grep -q oci-hook box/config.json
    done
    bundle
    cd box
    for words in 'exec id run' '--root create state id' --version ''; do
        # shellcheck disable=SC2086 # several words
        envfence oci-runtime /bin/true $words
    done
    run ! grep -q oci-hook config.json
}

@test "a bundle that cannot be read starts no runtime, and the runtime's log says why" {
    mkdir box
    for text in '{"process": {"env": ["KEY=pl4nted' '[]' '{"process": {}, "hooks": 1}' '{"process": {}, "hooks": {}, "hooks": {}}'; do
        echo "$text" >box/config.json
        run envfence oci-runtime /bin/touch --log "$PWD/log" create --bundle box started
        expect 125 box/config.json
        same "$(<box/config.json)" "$text"
    done
    same "$(jq -r .level log | xargs)" 'error error error error'
    run envfence oci-runtime /no/runc state id
    expect 125 'cannot run the runtime /no/runc'
}

@test "the hook passes a container that asks for nothing, and fails on what it cannot understand" {
    [[ ! -e /etc/envfence/policies/container-default.policy ]] || skip 'this host has a default'
    bundle
    hook; expect 0; same "$output" ''
    bundle '"annotations": {"envfence/grant": "KEY=pl4nted"},'
    hook; expect 1 "'KEY=...' is neither a variable's name"
    rm box/config.json
    hook; expect 1 'cannot read'
    run envfence oci-hook </dev/null
    expect 1 'as a createRuntime hook'
}
