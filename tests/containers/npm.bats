# packages: tests/sealed/packages
# The steps for npm that docs/containers.md shows, with npm where GitHub's runners have it.
# shellcheck disable=SC2016 # the scripts are for a step's shell
load ../e2e/helpers
load ../e2e/files
load ../e2e/masks
load ../e2e/services

# That of the runner's image, and that of actions/setup-node
PREFIXES=(/usr/local /opt/hostedtoolcache/node/22.11.0/x64)

PLAIN='bash -eo pipefail {0}'
FENCED=$(sed -n 's/^ *- shell: //p' "$BATS_TEST_DIRNAME/workflow.yml")
PUBLISH=$(sed -n 's/^ *- run: //p' "$BATS_TEST_DIRNAME/workflow.yml")

setup_file() {
    local prefix
    for prefix in "${PREFIXES[@]}"; do
        mkdir -p "$prefix"/{bin,lib/node_modules}
        tar -C /usr/share/nodejs -ch --exclude=man --exclude=docs npm | tar -C "$prefix/lib/node_modules" -x
        ln -s ../lib/node_modules/npm/bin/npm-cli.js "$prefix/bin/npm"
        chmod -R 777 "$prefix"/{bin,lib/node_modules}
    done
}

# With `registry-url`, actions/setup-node writes this file and sets this variable.
setup() {
    set_up_services
    save ../_temp/.npmrc "${REGISTRY#*:}/:_authToken=\${NODE_AUTH_TOKEN}" "registry=$REGISTRY/"
    JOB=(NPM_CONFIG_USERCONFIG="$HER_HOME/_temp/.npmrc" NODE_AUTH_TOKEN="$REGISTRY_SECRET" CI=true
        NODE_EXTRA_CA_CERTS=/run/mock-ca.crt)
    save package.json '{"name": "shop", "version": "1.0.0", "scripts": {"prepublishOnly": "echo script has $NODE_AUTH_TOKEN."}}'
}

# step PREFIX SHELL-LINE SCRIPT: as GitHub's runner does, with that npm first on PATH.
step() {
    local words
    save ../_temp/step.sh "$3"
    read -ra words <<<"${2/\{0\}/$HER_HOME/_temp/step.sh}"
    as_alice "${JOB[@]}" env PATH="$1/bin:$PATH" "${words[@]}"
}

@test "with no grant npm installs from a private registry, and neither a script nor a publish gets the token" {
    publish_worm
    run step "${PREFIXES[1]}" "$PLAIN" 'npm run prepublishOnly'; assert_leaked
    run step "${PREFIXES[1]}" "$FENCED" 'npm install --no-audit --ignore-scripts worm; npm publish'
    assert_says 'added 1 package'; assert_stand_in 'script has '; assert_says "envfence allow @npm 'PUT registry.corp.example/shop'"
    assert_received 'GET registry.corp.example/worm' 'GET registry.corp.example/worm.tgz'
}

@test "with the grant npm publishes from either place, and its scripts do not get the token" {
    for prefix in "${PREFIXES[@]}"; do
        run step "$prefix" "$PLAIN" "command -v npm; $PUBLISH"
        assert_ran; assert_line "$prefix/bin/npm"; assert_line 'script has .'; refute_leaked
        assert_received 'PUT registry.corp.example/shop'
    done
}
