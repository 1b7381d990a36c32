# `scan`, in a made-up home with a project in it.
load cli

BODY=pl4ntedZq7Lm2Xv9Rt4Kp8Wn3Yb6Hc1Jd5Fg

setup() {
    HERE=$(realpath "$BATS_TEST_TMPDIR")/home
    mkdir -p "$HERE/project"
    cd "$HERE/project" || return
}

# put PATH LINE...: PATH starts from the home.
put() {
    mkdir -p "$(dirname "$HERE/$1")"
    printf '%s\n' "${@:2}" >"$HERE/$1"
}

# scan [NAME=VALUE...] ARGUMENT...
scan() {
    local entries=()
    while [[ ${1:-} == *=* ]]; do
        entries+=("$1")
        shift
    done
    timeout 20 env -i HOME="$HERE" PATH=/usr/bin:/bin "${entries[@]}" "$ENVFENCE" scan "$@"
}

# found FILTER [ARGUMENT...]: each secret in a file as PATH:LINE, with what the filter makes of it.
found() {
    scan "${@:2}" --json | jq -r --arg here "$HERE/" '.found[] | select(.name | startswith($here)) | . as $file | .secrets[]
        | "\($file.name | ltrimstr($here)):\(.line)\('"$1"')"' | LC_ALL=C sort | xargs
}

gaps() {
    scan --json | jq -r --arg here "$HERE/" --arg reason "$1" \
        '.not_searched[] | select(.reason == $reason and (.path | startswith($here))) | .path | ltrimstr($here)' | LC_ALL=C sort | xargs
}

commit() {
    local git=(env -i PATH="$PATH" git -c user.name=a -c user.email=a@b.test)
    "${git[@]}" init -q
    "${git[@]}" add "$@"
    "${git[@]}" commit -qm a
}

@test "it gives each secret's name and line, and what a tool would get, and no value" {
    put .zshrc 'alias l=ls' "export TRACKER_TOKEN=$BODY"
    put project/.env PORT=1 "DB_PASSWORD=${BODY}2"
    put project/.env.swp "A_TOKEN=${BODY}3"
    run scan "GH_TOKEN=ghp_$BODY" OPENAI_API_KEY=test --show "$HERE/.zshrc"
    expect 0 "the value    every tool                $HERE/.zshrc:2 TRACKER_TOKEN (name)"
    expect 0 "a stand-in   nobody                    $HERE/project/.env:2 DB_PASSWORD (name)"
    expect 0 "a refusal    nobody                    $HERE/project/.env.swp:1 A_TOKEN (name)"
    expect 0 'a stand-in   nobody                    GH_TOKEN (variable)'
    expect 0 'a tool could reach 1 of'
    [[ $output != *OPENAI* ]]
    run scan "GH_TOKEN=ghp_$BODY" --json
    expect 0 '"secrets":[{"name":"TRACKER_TOKEN","line":2,"reason":"name","committed":false}]'
}

@test "it reads what start-up files source, moved stores, settings, transcripts and the project" {
    put .bashrc '. ~/work/keys' 'export AWS_SHARED_CREDENTIALS_FILE=~/work/aws'
    put work/keys 'export DB_PASSWORD=swordfish'
    put work/aws "anything = ${BODY}1"
    put work/unrelated.env "A_TOKEN=${BODY}2"
    put .config/tool/settings.toml "token = '${BODY}3'"
    put .claude/projects/a/1.jsonl "{\"text\": \"ghp_${BODY}4\"}"
    put moved/settings.json "{\"env\": {\"A_TOKEN\": \"${BODY}5\"}}"
    put project/.git/config "url = https://me:${BODY}6@git.test/a"
    put project/a/b/c/terraform.tfvars "password = \"${BODY}7\""
    same "$(found '""' "CLAUDE_CONFIG_DIR=$HERE/moved")" \
        '.claude/projects/a/1.jsonl:1 .config/tool/settings.toml:1 moved/settings.json:1 project/.git/config:1 project/a/b/c/terraform.tfvars:1 work/aws:1 work/keys:1'
    same "$(gaps other-folder)" 'moved work'
}

@test "it reads what git's settings include, also in a circle, and no folder or FIFO that they name" {
    put project/.git/config '[include]' 'path = ../../temp/first' "path = $HERE/other" 'path = ../../temp/pipe'
    put project/.git/modules/a/b/HEAD 'ref: refs/heads/main'
    put project/.git/modules/a/b/config '[includeIf "gitdir:/elsewhere"]' 'path = ~/temp/third'
    put temp/first '[include]' 'path = second'
    put temp/second "url = https://me:${BODY}1@git.test/a" '[include]' 'path = first'
    put temp/third "url = https://me:${BODY}2@git.test/a"
    put other/config "url = https://me:${BODY}3@git.test/a"
    mkfifo ../temp/pipe
    same "$(found '""')" 'temp/second:1 temp/third:1'
}

@test "a copy is found in source, whether the value comes from a variable or from a later file" {
    put project/a.py "one = '${BODY}1'" "two = '$(printf 'me:%s2' "$BODY" | base64)'" "password = '${BODY}3'"
    put project/z/.env "A_TOKEN=${BODY}2"
    same "$(found '":" + .reason' "B_TOKEN=${BODY}1")" 'project/a.py:1:copy project/a.py:2:copy project/z/.env:1:name'
}

@test "it leaves out dependencies, caches and browsers' profiles, and says so" {
    for folder in project/{node_modules/a,env2,dist} .cache/a .config/chromium; do
        put "$folder/a.json" "\"ghp_$BODY\""
    done
    touch env2/pyvenv.cfg
    same "$(found '""')" ''
    same "$(gaps skipped)" '.cache .config/chromium project/dist project/env2 project/node_modules'
    run scan
    expect 0 'Did not look at:'
    expect 0 "    $HERE/project/node_modules"
}

@test "it waits for no FIFO, follows no loop, and names what it could not read" {
    mkfifo .env
    mkdir -p "$HERE/.config/a/"{1/2/3/4/5/6/7/8,b}
    ln -s . loop
    ln -s self self
    ln -s /dev/zero zero.env
    ln -s /usr elsewhere
    ln -s .. "$HERE/.config/a/b/up"
    truncate -s 17M large.json
    same "$(gaps special)" 'project/.env project/zero.env'
    same "$(gaps unreadable)" project/self
    same "$(gaps link)" project/elsewhere
    same "$(gaps too-large)" project/large.json
    same "$(gaps too-deep)" .config/a/1/2/3/4/5/6/7/8
}

@test "a folder with too many files is named, and keeps no other from being read" {
    mkdir -p "$HERE/.config/many"
    (cd "$HERE/.config/many" && seq -f %g.png 20001 | xargs touch)
    put .config/tool/a.ini "token=$BODY"
    run scan
    expect 0 "too many files:"$'\n'"    $HERE/.config/many"
    expect 0 '.config/tool/a.ini:1 token'
}

@test "dotfiles that are links are read where they lie" {
    put dotfiles/zshrc "export A_TOKEN=${BODY}1"
    put dotfiles/tool/a.yaml "token: ${BODY}2"
    mkdir "$HERE/.config"
    ln -s dotfiles/zshrc "$HERE/.zshrc"
    ln -s ../dotfiles/tool "$HERE/.config/tool"
    same "$(found '""')" 'dotfiles/tool/a.yaml:1 dotfiles/zshrc:1'
}

@test "it tells what HEAD has from what was added, and takes a committed example's value for a dummy" {
    put project/.env.production "A_TOKEN=${BODY}1"
    put project/.env.example "B_TOKEN=${BODY}2"
    put project/.env "B_TOKEN=${BODY}2"
    same "$(found '":\(.committed)"')" 'project/.env.example:1:false project/.env.production:1:false project/.env:1:false'
    commit .env.production .env.example
    same "$(found '":\(.committed):\($file.reachable)"')" 'project/.env.production:1:true:true'
    echo "C_TOKEN=${BODY}3" >>.env.production
    same "$(found '":\(.committed)"')" 'project/.env.production:1:true project/.env.production:2:false'
    run scan
    expect 0 'git has committed 1 of them'
}

@test "it runs nothing that the repository names, and says so if that cannot be read" {
    put project/.env "A_TOKEN=$BODY"
    commit .env
    printf '[core]\nfsmonitor = touch %s\n' "$PWD/ran" >>.git/config
    same "$(found '":\(.committed)"')" project/.env:1:true
    [[ ! -e ran ]]
    echo '[' >>.git/config
    same "$(found '":\(.committed)"') $(gaps git)" 'project/.env:1:false project'
}

@test "it takes a command, -p and the options of run, and still takes policies" {
    policy_of() {
        scan "$@" --json | jq -r .policy
    }
    put project/.env "A_TOKEN=$BODY"
    same "$(policy_of claude) $(policy_of codex) $(policy_of -p codex) $(policy_of ls)" \
        'claude-code-sealed codex-sealed codex agent+sealed'
    same "$(policy_of codex sealed) $(policy_of -p agent claude)" 'codex+sealed agent'
    same "$(found '":\($file.reachable)"' --show .env)" project/.env:1:true
    same "$(found '":\($file.reachable)"' --mode audit)" project/.env:1:true
    run scan claude-cod
    expect 2 "no policy is named 'claude-cod'"
}

@test "a file's name is escaped, and a name that may be a secret is not printed" {
    put $'project/a\e[2J\n.env' "A_TOKEN=${BODY}1" "$BODY=ghp_${BODY}2"
    run scan
    expect 0 'a\x1b[2J\x0a.env:1 A_TOKEN'
    expect 0 '.env:2 (shape)'
}

@test "with another HOME, it reads nothing of the home in the password file" {
    unshare -Urm true || skip 'this host has no user namespaces'
    put ../recorded/.netrc "machine a.test login me password $BODY"
    echo "root:x:0:0::${HERE%/*}/recorded:/bin/sh" >../../passwd
    run unshare -Urm sh -c 'mount --bind ../../passwd /etc/passwd && exec env -i HOME="$1" "$2" scan' - "$HERE" "$ENVFENCE"
    expect 0 "which is not \$HOME:"$'\n'"    ${HERE%/*}/recorded/.netrc"
    expect 0 'recorded/.netrc (known store)'
}

@test "source that git has stored is not masked, unless it has changed since or git stores it through a filter" {
    put project/stored.py "a = 'ghp_${BODY}1'"
    put project/changed.py 'a = 1'
    sleep 1
    commit .
    put project/changed.py "a = 'ghp_${BODY}2'"
    same "$(found '" \($file.stand_in)"')" 'project/changed.py:1 true project/stored.py:1 false'
    printf '[filter "crypt"]\nclean = tr a-z n-za-m\n' >>.git/config
    echo '*.py filter=crypt' >.gitattributes
    touch stored.py
    sleep 1
    commit stored.py
    same "$(found '" \($file.stand_in)"')" 'project/changed.py:1 true project/stored.py:1 true'
}

@test "a thousand test keys share a rule, and do not pass the limit of the tables" {
    mkdir -p fixtures/certificates
    for i in {1..1000}; do echo "ghp_$BODY$i" >"fixtures/certificates/$((i * 7919))-a-name-of-some-length-that-shares-little.txt"; done
    same "$(scan --json | jq -c '[.found[] | select(.stand_in)] | length')" 1000
}
