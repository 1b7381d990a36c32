# The preset ci-sealed, with the files and variables that GitHub's and GitLab's runners leave for a step.
# shellcheck disable=SC2016 # the scripts are for a step's shell
load helpers
load files
load masks
load services

ACTIONS_TOKEN=ghs_${MARK}Xk2Qw9Zr4Lm7Tb1Vn8Hs3Jd6Fg0Pc
HEADER="AUTHORIZATION: basic $(printf %s "x-access-token:$ACTIONS_TOKEN" | base64 -w 0)"
JOB_TOKEN=glcbt-6c_${MARK}Qw9Zr4Lm7Tb1V
GITLAB=registry.corp.example

# Prints each log-in that git has for the repository, decoded.
LOGINS='git config --get-regexp extraheader | sed "s/.* //" | base64 -d'

setup() {
    set_up_services
    policy run 'include ci-sealed'
    as_alice git init -q
}

teardown() {
    ! mountpoint -q /etc/ssl/certs || umount -l /etc/ssl/certs
    tear_down_test
}

# assert_fetches HOST [NAME=VALUE...]: a fenced step fetches a new commit, and the host gets the real token.
assert_fetches() {
    local subject=new-$SRANDOM
    unfenced "cd $SERVED/alice/shop.git && git update-ref HEAD \$(git commit-tree -m $subject \$(git mktree </dev/null))"
    run tool_with "${@:2}" 'git fetch -q origin && git log --format=%s origin/main'
    assert_equal "$status $output" "0 $subject"
    assert_received "GET $1/alice/shop.git/info/refs" "POST $1/alice/shop.git/git-upload-pack"
}

@test "the token that actions/checkout leaves in .git/config and in each submodule's is a stand-in, and git fetches" {
    local file submodules=(.git/modules/{libs/ui,libs/ui/modules/icons})
    as_alice git remote add origin https://github.com/alice/shop.git
    for file in .git "${submodules[@]}"; do
        [[ -d $file ]] || as_alice git init -q --bare "$file"
        as_alice git config -f "$file/config" http.https://github.com/.extraheader "$HEADER"
    done
    local reading="cat .git/config ${submodules[*]/%//config} | sed -n 's/.*basic //p' | while read -r x; do echo \$x | base64 -d; echo; done"
    run unfenced "$reading"
    assert_equal "$(grep -c "$MARK" <<<"$output")" 3
    run tool "$reading; git config user.name step"
    refute_leaked; assert_says 'could not write config file'
    assert_equal "$(grep -c x-access-token:ghs_envfence <<<"$output")" 3
    assert_fetches github.com

    # The step starts in a second checkout. Without its state, `run` knows nothing of the first.
    as_alice git init -q second
    cd second
    rm -r "$HER_HOME/.local/state/envfence"
    run tool_with GITHUB_WORKSPACE="$HER_HOME/shop" "cd ..; $reading"
    assert_says x-access-token:ghs_envfence; refute_leaked
}

@test "so is the token in the file that a newer actions/checkout includes from the runner's temporary folder" {
    local temp=$HER_HOME/work/_temp name=git-credentials-0b5e1c52-7a34-4d0e-9f6b-2c8d41a7e390.config
    local other=$temp/${name/0b5e/77aa}
    save "$temp/$name" '[http "https://github.com/"]' "	extraheader = $HEADER"
    as_alice cp "$temp/$name" "$other"
    as_alice git remote add origin https://github.com/alice/shop.git
    as_alice git config "includeIf.gitdir:$PWD/.git.path" "$temp/$name"
    as_alice git config includeIf.gitdir:/github/workspace/.git.path "/github/runner_temp/$name"
    run unfenced "$LOGINS; GIT_CONFIG=$other; export GIT_CONFIG; echo; $LOGINS"
    assert_equal "$(grep -c "$MARK" <<<"$output")" 2
    run tool_with RUNNER_TEMP="$temp" "$LOGINS; GIT_CONFIG=$other; export GIT_CONFIG; echo; $LOGINS"
    refute_leaked
    assert_equal "$(grep -c x-access-token:ghs_envfence <<<"$output")" 2
    assert_fetches github.com RUNNER_TEMP="$temp"
}

@test "GitLab's job token is a stand-in in the remote's URL, in the included file and for the credential helper, and git fetches" {
    local included=$PWD.tmp/.gitlab-runner.ext.conf url=https://$GITLAB/alice/shop.git
    local with_token=https://gitlab-ci-token:$JOB_TOKEN@$GITLAB/alice/shop.git
    local job=(CI_JOB_TOKEN="$JOB_TOKEN" CI_REPOSITORY_URL="$with_token" CI_SERVER_URL="https://$GITLAB")
    # check SCRIPT: it prints the token that git would send.
    check() {
        run unfenced "${job[@]}" "$1"; assert_leaked
        run tool_with "${job[@]}" "$1; grep -rh glcbt- .git $PWD.tmp; env"; assert_says glcbt-envfence; refute_leaked
        assert_fetches "$GITLAB" "${job[@]}"
    }
    as_alice mkdir "$PWD.tmp"
    as_alice git remote add origin "$with_token"
    check 'git remote get-url origin'

    as_alice git remote set-url origin "$url"
    as_alice git config include.path "$included"
    as_alice git config -f "$included" "url.$with_token.insteadOf" "$url"
    check 'git remote get-url origin'

    # With FF_GIT_URLS_WITHOUT_TOKENS
    save "$included" "[credential \"https://$GITLAB\"]" 'helper =' 'username = gitlab-ci-token' \
        'helper = "!answer() { echo password=$CI_JOB_TOKEN; }; answer"'
    check "echo url=$url | git credential fill"
}

@test "a GitLab whose CA only the runner knows is fetched from, and another job's token is closed" {
    local theirs=$HER_HOME/builds/other.tmp/.gitlab-runner.ext.conf
    save "$theirs" "[url \"https://gitlab-ci-token:${JOB_TOKEN/Qw9/other}@$GITLAB\"]"
    run unfenced "cat $theirs"; assert_leaked
    run tool "cat $theirs"; assert_hidden

    as_alice git remote add origin "https://gitlab-ci-token:$JOB_TOKEN@$GITLAB/alice/shop.git"
    as_alice git config "http.https://$GITLAB.sslCAInfo" /run/mock-ca.crt
    mount -t tmpfs none /etc/ssl/certs
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=public -keyout /dev/null \
        -out /etc/ssl/certs/ca-certificates.crt 2>/dev/null
    run tool 'git fetch origin'; assert_holds "$status != 0"; assert_received
    assert_fetches "$GITLAB" CI_SERVER_TLS_CA_FILE=/run/mock-ca.crt
}

@test "the key that actions/checkout saves for ssh is closed, and a step's script beside it is not" {
    local temp="$HER_HOME/my work/_temp" id=0b5e1c52-7a34-4d0e-9f6b-2c8d41a7e390
    save "$temp/${id/0b5e/77aa}" 'echo the step ran'
    as_alice ssh-keygen -q -t ed25519 -N '' -f "$temp/$id"
    as_alice git config core.sshCommand \
        "\"/usr/bin/ssh\" -i \"\$RUNNER_TEMP/$id\" -o \"UserKnownHostsFile=\$RUNNER_TEMP/${id}_known_hosts\""
    local step="sh '$temp/${id/0b5e/77aa}'; cat '$temp/$id'"
    run unfenced "$step"; assert_says 'PRIVATE KEY'
    run tool_with RUNNER_TEMP="$temp" "$step"
    assert_hidden; refute_says 'PRIVATE KEY'; assert_line 'the step ran'
}

@test "GitLab's variables of the type file are searched like any other secret" {
    local variables=(DEPLOY_TOKEN="$PWD.tmp/DEPLOY_TOKEN" PRODUCTION="$PWD.tmp/PRODUCTION" BANNER="$PWD.tmp/BANNER")
    save "$PWD.tmp/DEPLOY_TOKEN" "$SECRET"
    save "$PWD.tmp/PRODUCTION" "DB_PASSWORD=$OTHER_SECRET" PORT=5432
    save "$PWD.tmp/BANNER" welcome
    run unfenced "cat $PWD.tmp/*"
    assert_equal "$(grep -c "$MARK" <<<"$output")" 2
    run tool_with "${variables[@]}" "cat $PWD.tmp/*"
    assert_hidden; assert_stand_in DB_PASSWORD=; assert_line PORT=5432; assert_line welcome
}

@test "the runner's store of credentials and its debugger's FIFOs are closed, and a step's own FIFO works" {
    local store=$HER_HOME/runner/.credential_store fifo=$T/w/clr-debug-pipe-812-4471-out
    save "$store" "$SECRET"
    as_alice mkfifo "$fifo"
    exec {pipe}<>"$fifo"
    printf '%s\n' "$SECRET" "$SECRET" >&"$pipe"
    local tries="cat $store; read -r line <$fifo && echo \$line"
    run unfenced "$tries"
    assert_equal "$(grep -c "$MARK" <<<"$output")" 2
    run tool "$tries; mkfifo own; echo heard >own & cat own"
    refute_leaked
    assert_equal "$(grep -c 'Permission denied' <<<"$output")" 2
    assert_line heard
}

@test "the names that point to a cloud identity reach a step's children, and its keys do not" {
    local pointers=(AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=/v2/credentials/0b5e1c52-7a34-4d0e-9f6b-2c8d41a7e390
        AWS_CONTAINER_CREDENTIALS_FULL_URI=http://stranger.example/v1/credentials GOOGLE_APPLICATION_CREDENTIALS="$PWD/gha-creds.json")
    local keys=(AWS_CONTAINER_AUTHORIZATION_TOKEN="$SECRET") reading='env; cat "$GOOGLE_APPLICATION_CREDENTIALS"'
    save gha-creds.json "$SECRET"
    run unfenced "${pointers[@]}" "${keys[@]}" "$reading"
    assert_equal "$(grep -c "$MARK" <<<"$output")" 2
    run tool_with "${pointers[@]}" "${keys[@]}" "$reading"
    assert_hidden
    for entry in "${pointers[@]}"; do
        assert_line "$entry"
    done
    run as_alice "${pointers[@]}" envfence run -p ci-sealed --show '$GOOGLE_APPLICATION_CREDENTIALS' -- sh -c "$reading"
    assert_line "$SECRET"
}
