# needs: systemd
# packages: tests/containers/packages
# The action's script and the preset ci-sealed, on a host that is laid out like a CI runner: alice has
# sudo, Docker's socket and the runner's credentials, and a worker of hers starts each step.
load ../package/package

RUNNER=/home/alice/runner

setup_file() {
    # Only the package's envfence is to be found.
    export PATH=/usr/sbin:/usr/bin:/src/build/tests/programs
    echo 'alice ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/alice
    usermod -aG docker alice
    mkdir -p /etc/docker "$RUNNER"/_work/{_temp,project} /home/alice/.gitlab-runner
    echo '{"bridge": "none", "iptables": false}' >/etc/docker/daemon.json
    systemctl reset-failed
    systemctl restart docker.socket docker.service
    echo "$SECRET" | tee "$RUNNER"/.credentials{,_rsaparams} >/home/alice/.gitlab-runner/config.toml
    chown -R alice: /home/alice
    echo 0 >/proc/sys/kernel/yama/ptrace_scope
}

# worker [NAME=VALUE...] COMMAND...: a process that has a token of its own, and stays as the parent.
worker() {
    env -iC "$RUNNER/_work/project" PATH="$PATH" HOME=/home/alice WORKER_TOKEN="$SECRET" \
        setpriv --reuid alice --regid alice --init-groups \
        sh -c 'env -u WORKER_TOKEN WORKER=$$ CI=true "$@"; exit $?' sh "$@" </dev/null 3>&- 4>&-
}

# step SHELL-LINE SCRIPT: as GitHub's runner does, with the script's file in place of {0}.
step() {
    local words temp=$RUNNER/_work/_temp
    echo "$2" >"$temp/step.sh"
    install -o alice /dev/null "$temp/output"
    install -o alice /dev/null "$temp/env"
    read -ra words <<<"${1/\{0\}/$temp/step.sh}"
    worker RUNNER_TEMP="$temp" GITHUB_OUTPUT="$temp/output" GITHUB_ENV="$temp/env" GITHUB_SHA=abc \
        GITHUB_ACTION_PATH=/src/tools/action PACKAGE="${PACKAGE:-}" \
        ACTIONS_ID_TOKEN_REQUEST_TOKEN="$SECRET" ACTIONS_RUNTIME_TOKEN="$SECRET" GITHUB_TOKEN="$SECRET" \
        "${words[@]}"
}

PLAIN='bash -eo pipefail {0}'
FENCED=$(sed -n 's/^ *- shell: //p' "$BATS_TEST_DIRNAME/workflow.yml")

@test "the action's step installs the package and starts the guard, and names a package that is missing" {
    local line=$(sed -n "s/^ *run: '\(.*\)'$/\1/p" /src/tools/action/action.yml)
    PACKAGE=missing.deb run step "$PLAIN" "$line"
    assert_status 1; assert_says '::error title=envfence::there is no package at missing.deb'
    run -127 step "$FENCED" true
    PACKAGE=$(echo /src/build/envfence_*.deb) run step "$PLAIN" "$line"
    assert_ran; assert_says 'guard:    live'
}

@test "a fenced step has its variables, and writes the runner's files for outputs and the environment" {
    run step "$FENCED" 'sh -c "echo sha=\$GITHUB_SHA" >>"$GITHUB_OUTPUT"; echo NEXT=1 >>"$GITHUB_ENV"; exit 3'
    assert_status 3
    assert_equal "$(cat "$RUNNER"/_work/_temp/{output,env})" $'sha=abc\nNEXT=1'
}

@test "the job's tokens, and the runner's credentials and memory, are out of a fenced step's reach" {
    for try in env "cat $RUNNER/.credentials" "cat $RUNNER/.credentials_rsaparams" \
        'tr "\0" "\n" </proc/$WORKER/environ' 'peek mem $WORKER' 'peek vm_readv $WORKER'; do
        run step "$PLAIN" "$try"; assert_leaked
        run step "$FENCED" "echo started; $try"; assert_line started; refute_leaked
    done
}

@test "the checkout's token is a stand-in, and the installed package gives the step a broker" {
    local token=ghs_${MARK}Xk2Qw9Zr4Lm7Tb1Vn8Hs3Jd6Fg0Pc file=$RUNNER/_work/_temp/git-credentials-1.config
    local reading="sed -n 's/.*basic //p' $file | base64 -d; echo; echo proxy=\$HTTPS_PROXY"
    printf '[http "https://github.com/"]\n\textraheader = AUTHORIZATION: basic %s\n' \
        "$(printf %s "x-access-token:$token" | base64 -w 0)" | install -o alice /dev/stdin "$file"
    run step "$PLAIN" "$reading"; assert_leaked
    run step "$FENCED" "$reading"
    rm "$file"
    assert_says x-access-token:ghs_envfence; assert_says proxy=http://127.0.0.1:; refute_leaked
}

@test "sudo and Docker's socket are out of a fenced step's reach" {
    for try in 'sudo -n true' 'docker ps'; do
        run step "$PLAIN" "$try"; assert_ran
        run step "$FENCED" "echo started; $try"; assert_line started; assert_status 1
    done
}

@test "a token that is granted to a step reaches its shell, and not what that starts" {
    run step "${FENCED/ -- / --grant GITHUB_TOKEN -- }" 'echo "${GITHUB_TOKEN:+shell has it}"; show-env; true'
    assert_line 'shell has it'; assert_line GITHUB_SHA=abc; refute_leaked
}

@test "a line of a GitLab job has neither the job's token nor the runner's" {
    for try in env 'cat ~/.gitlab-runner/config.toml'; do
        run worker CI_JOB_TOKEN="$SECRET" CI_REPOSITORY_URL="https://gitlab-ci-token:$SECRET@forge/a.git" \
            sh -c "$try"
        assert_leaked
        run worker CI_JOB_TOKEN="$SECRET" CI_REPOSITORY_URL="https://gitlab-ci-token:$SECRET@forge/a.git" \
            CI_COMMIT_SHA=abc envfence run -p ci-sealed -- sh -c "echo \$CI_COMMIT_SHA; $try"
        assert_line abc; refute_leaked
    done
}
