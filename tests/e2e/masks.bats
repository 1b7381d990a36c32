# Tools read a copy of each file in which `run` finds a secret, with a stand-in in its place.
load helpers
load files
load masks

setup() {
    set_up_home
}

@test "a copy differs from the real file only in its secrets, and has its mode and time" {
    printf '# shop\r\nPORT=3000\r\nexport API_TOKEN="%s" # mine\r\nDB=postgres://app:%s@db.example.com/x' "$SECRET" "$OTHER_SECRET" >.env
    chown "$ALICE" .env
    chmod 640 .env
    touch -d 2020-01-02 .env
    run unfenced 'cat .env'
    assert_leaked
    run tool 'cat .env; stat -c " %a %Y %u" .env'
    assert_stand_in 'API_TOKEN="'
    assert_equal "$(sed -E "s/$STAND_IN/X/" <<<"$output")" "$(sed -E "s/$MARK-[0-9a-f]+/X/" .env; stat -c ' %a %Y %u' .env)"
    assert_events
}

@test "profile: a start-up file and what it sources give stand-ins, and the rest of them works" {
    save ../.bashrc 'alias hello="echo hi"' 'PATH=$PATH:/opt/mine' "export TRACKER_TOKEN=$SECRET" '. ~/dotfiles/work'
    save ../dotfiles/work "export ANTHROPIC_API_KEY=sk-ant-api03-${MARK}Zx81Kq0vB7nT4mWc9LdE2"
    local script='bash -ic "hello; env; grep -rh _ ~/.bashrc ~/dotfiles" 2>&1'
    run unfenced "$script"
    assert_leaked
    policy run 'include claude-code-sealed'
    run tool "$script"
    assert_stand_in $'\nTRACKER_TOKEN='
    assert_stand_in $'\nANTHROPIC_API_KEY=sk-ant-api03-'
    assert_line hi
    assert_says :/opt/mine
}

@test "elsewhere: secrets are found in the project, in settings and in other projects' known kinds of file" {
    local token=ghp_${MARK}Zx81Kq0vB7nT4mWc9LdE2aH5sYu3R
    save .envrc "export STRIPE_SECRET=$SECRET"
    save .npmrc "//npm.example.com/:_authToken=$SECRET"
    save infra/prod.tfvars "db_password = \"$SECRET\""
    save .git/config '[remote "origin"]' "url = https://$token@github.com/a/b"
    save build/.env "API_TOKEN=$SECRET"
    save notes.md "it was $SECRET"
    save ../.m2/settings.xml "<server><password>$SECRET</password></server>"
    save ../.config/tool/config.yml "api_key: $SECRET"
    save ../.cache/huggingface/token "hf_${MARK}Zx81Kq0vB7nT4mWc9LdE2aH5sYu"
    save ../blog/.env.development "API_TOKEN=$SECRET"
    save ../blog/.npmrc "//npm.example.com/:_authToken=$SECRET"
    local script='cat .envrc .npmrc infra/* .git/config build/.env notes.md ~/.m2/* ~/.config/tool/* ~/.cache/*/token ~/blog/.env.* ~/blog/.npmrc'
    run unfenced "$script"
    assert_equal "$(grep -c "$MARK" <<<"$output")" 11
    run tool "$script"
    assert_ran
    refute_leaked
    assert_equal "$(grep -cE "$STAND_IN" <<<"$output")" 11
}

@test "what is secret as a whole, an old transcript and another project's .env are closed" {
    save deploy.pem '-----BEGIN PRIVATE KEY-----' "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC${MARK}BKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj" '-----END PRIVATE KEY-----'
    save .env.swp "API_TOKEN=$SECRET"
    save debug.log "API_TOKEN=$SECRET"
    save ../.claude/projects/shop/1.jsonl "$SECRET"
    save ../blog/.env "API_TOKEN=$SECRET"
    assert_read_only_unfenced -- deploy.pem .env.swp debug.log ../.claude/projects/shop/1.jsonl ../blog/.env
    assert_equal "$(file_events | cut -d ' ' -f 1,2 | uniq)" 'read masked'
    run as_alice envfence why
    assert_says 'This file is masked'
}

@test "a folder of the project that is only named like an agent's transcripts is searched" {
    save .claude/worktrees/a/tool-results/config.yml "token: ghp_${MARK}Xk2Qw9Zr4Lm7Tb1Vn8Hs3Jd6Fg0Pc"
    save .claude/worktrees/a/tool-results/other.yml 'port: 1'
    run unfenced 'cat .claude/*/*/*/*.yml'; assert_leaked
    run tool 'cat .claude/*/*/*/*.yml'; assert_hidden; assert_line 'port: 1'
}

@test "a link does not have the next run open an old transcript in which the search would find nothing" {
    local old=(../.claude/projects/shop/1.jsonl ../moved/projects/shop/1.jsonl)
    save "${old[0]}" "the door code is $MARK"
    save "${old[1]}" "the door code is $MARK"
    save notes 'nothing secret'
    tool "ln -s ${old[0]} first.conf; ln -s ${old[1]} second.conf; ln -s notes third.conf"
    run unfenced 'cat ./*.conf'
    assert_equal "$(grep -c "$MARK" <<<"$output")" 2
    run tool_with CLAUDE_CONFIG_DIR="$HER_HOME/moved" 'cat ./*.conf'
    assert_hidden; assert_line 'nothing secret'
}

@test "a masked file with no secret is left alone, and so is one among dependencies, or one that a tool makes" {
    save .env PORT=3000
    save .env.production MODE=production
    save node_modules/psl/.env CI_TOKEN=x
    run tool "echo DEBUG=1 >>.env && sed -i s/3000/4000/ .env && rm .env.production &&
        echo APP_SECRET=$OTHER_SECRET >.env.local && cat .env .env.local node_modules/psl/.env"
    assert_ran
    assert_equal "$output" $'PORT=4000\nDEBUG=1\n'"APP_SECRET=$OTHER_SECRET"$'\nCI_TOKEN=x'
    assert_events
}

@test "a secret has one stand-in in every file, variable and run, which another user's differs from" {
    save .env "API_TOKEN=$SECRET" "OTHER_TOKEN=$OTHER_SECRET"
    save config.json "{\"apiKey\": \"$SECRET\"}"
    local script="(cat .env config.json; echo \$TRACKER_TOKEN) | grep -oE '$STAND_IN'" first
    run tool_with TRACKER_TOKEN="$SECRET" "$script"
    first=$output
    assert_equal "$(sort <<<"$output" | uniq -c | awk '{print $1}' | sort | xargs)" '1 3'
    run tool_with TRACKER_TOKEN="$SECRET" "$script"
    assert_equal "$output" "$first"
    run tool 'cat ~/.local/state/envfence/key'
    assert_hidden
    rm ../.local/state/envfence/key
    run tool_with TRACKER_TOKEN="$SECRET" "$script"
    refute_says "${first%%$'\n'*}"
}

@test "a stand-in passes any exec, under a suspect, a granted or an unlisted name, and a real value does not" {
    save .env "API_TOKEN=$SECRET" "KEY=$SECRET" "DB=postgres://app:$SECRET@db.example.com/x" "GH=ghp_${MARK}Zx81Kq0vB7nT4mWc9LdE2aH5sYu3R"
    policy run 'include secrets sealed' "$BASICS" 'grant KEY' 'deny LD_PRELOAD'
    run tool 'set -a; . ./.env; env'
    assert_equal "$(grep -cE "$STAND_IN" <<<"$output")" 4
    run tool "API_TOKEN=$SECRET env"
    assert_refused
    run tool '. ./.env; LD_PRELOAD=./$API_TOKEN.so env'
    assert_refused
    policy run 'include secrets' "$BASICS"
    run tool 'API_TOKEN=envfence0123456789abcdefgh env'
    assert_refused
}

@test "nothing is lost: no way of replacing or removing a masked file changes the real one" {
    save config/app.yml "api_key: $SECRET"
    save .env "API_TOKEN=$SECRET"
    local before file
    before=$(cksum .env config/app.yml)
    for file in .env config/app.yml; do
        run tool "cp $file copy; cp copy $file; cat copy >$file; mv copy $file; sed -i s/a/b/ $file; mv $file gone
            ln $file linked; truncate -s 0 $file; rm -f $file; mv config moved; tar -cf x.tar $file; tar -xf x.tar
            unshare -rm sh -c 'umount -l $file; rm $file; mkdir m; mount --bind . m; cat $file m/$file'; cat gone linked"
        refute_leaked
        assert_equal "$(cksum .env config/app.yml)" "$before"
    done
}

@test "copying the project works, with stand-ins" {
    save .env "API_TOKEN=$SECRET"
    save src/main.c 'int main;'
    run tool 'cp -r . ../copy && tar -cf ../shop.tar . && grep -r TOKEN . ../copy && tar -xOf ../shop.tar'
    assert_ran
    assert_stand_in '../copy/.env:API_TOKEN='
}

@test "hide and grant outrank a mask, also behind a link, and show outranks all" {
    save .env "API_TOKEN=$SECRET"
    save ../.ssh/config.env "API_TOKEN=$SECRET" PORT=22
    save .env.prod PORT=1
    ln -s ../.ssh/config.env .env.local
    policy run 'include agent sealed' 'hide .env.prod' 'grant ./.env'
    run tool 'cat .env .env.local .env.prod'
    assert_equal "$(grep -c 'Permission denied' <<<"$output")" 3
    run fenced -u "$ALICE" HOME="$HER_HOME" -- cat .env
    assert_leaked
    policy run 'include agent sealed' 'show .env'
    run tool 'cat .env'
    assert_leaked
}

@test "a policy of one mask line knows what a secret is, and searches nothing else" {
    save .env "API_TOKEN=$SECRET"
    save ../data/a/b.yml "token: $SECRET"
    save other.yml "token: $OTHER_SECRET"
    policy run "$BASICS" 'mask .env ~/data/'
    run tool 'cat .env ~/data/a/b.yml'
    assert_stand_in API_TOKEN=
    assert_stand_in 'token: '
    run tool 'cat other.yml'
    assert_leaked
}

@test "the agent keeps its own settings and transcripts, and tools get only those without a secret" {
    save ../.claude/settings.json "{\"env\": {\"API_TOKEN\": \"$SECRET\"}}"
    save .mcp.json '{}'
    save ../.claude/projects/shop/old.jsonl "$SECRET"
    save ../.codex/config.toml "api_key = \"$SECRET\""
    policy run 'include claude-code-sealed'
    start_shell "$BOX" -u "$ALICE" HOME="$HER_HOME" envfence run -q -p "$T/run.policy" -- sh
    ask 'read -r a <~/.claude/settings.json; read -r b <~/.claude/projects/shop/old.jsonl; echo "$a $b"'
    assert_equal "$(grep -o "$MARK" <<<"$output" | wc -l)" 2
    ask 'echo new >~/.claude/projects/shop/new.jsonl; cat ~/.claude/settings.json ~/.claude/projects/shop/* .mcp.json ~/.codex/config.toml'
    assert_stand_in 'api_key = "'
    assert_line new
    assert_line '{}'
    ask 'echo "$b" >~/.claude/history.jsonl; cat ~/.claude/history.jsonl'
    assert_hidden
    ask 'echo "$a" >.mcp.json; cat .mcp.json'
    assert_hidden
    ask 'echo "{\"clean\": 1}" >.mcp.json'
    eventually tool_sees clean 'cat .mcp.json'
}

@test "a tool cannot keep the next run from finding a secret by making its folder look like a cache" {
    save config/app.yml "api_key: $SECRET"
    run tool 'touch config/CACHEDIR.TAG'
    assert_ran
    run tool 'cat config/app.yml'
    assert_stand_in
    rm ../.local/state/envfence/found
    run tool 'cat config/app.yml'
    assert_leaked
}

@test "more runs at once than a file can have owners all read the clean start-up files" {
    save ../.profile 'echo fine'
    local i
    for i in {1..6}; do
        tool "touch ready$i; until [ -e go ]; do sleep 1; done; . ~/.profile" >"$T/out$i" 2>&1 &
    done
    for i in {1..6}; do eventually test -e "ready$i"; done
    touch go
    wait
    assert_equal "$(cat "$T"/out? | xargs)" 'fine fine fine fine fine fine'
    eventually is_forgotten
}

is_forgotten() {
    [[ $(map_entries clean_files) == 0 && $(map_entries watched_files) == 0 ]]
}

@test "run says what has stand-ins, and gives its command the caller's variables, limits and descriptors" {
    save .env "API_TOKEN=$SECRET"
    policy run 'include agent sealed' 'allow LD_LIBRARY_PATH TMPDIR'
    run outside -u "$ALICE" HOME="$HER_HOME" TRACKER_TOKEN="$SECRET" TMPDIR=/var/tmp LD_LIBRARY_PATH=/x bash -c \
        'ulimit -Ss 20000; exec envfence run -p "$0" -- bash -c "echo \$TMPDIR \$LD_LIBRARY_PATH \$(ulimit -s) \$(ls /proc/self/fd); grep -h CapPrm /proc/\$\$/status; cat /proc/\$\$/task/*/children | wc -w" 7</dev/null' "$T/run.policy"
    assert_says 'tools get stand-ins in 1 variable and 1 file'
    assert_line '/var/tmp /x 20000 0 1 2 3 7'
    assert_line $'CapPrm:\t0000000000000000'
    assert_line 2
}
