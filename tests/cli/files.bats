# `hide`, `lend`, `check --path` and `scan`, as far as no kernel is needed.
load cli

# open_to POLICY PATH...
open_to() {
    local paths=("${@:2}")
    at_home check "$1" --json "${paths[@]/#/--path=}" | jq -r '[.paths[].open_to] | join("; ")'
}

@test "check says who may open a path, and by which rule" {
    printf '%s\n' 'hide ~/a .env' 'grant ~/a/granted' 'lend ~/b to gh git' 'show ~/a/shown' 'hide ~/b/deeper' >t.policy
    mkdir -p venv/.env
    ln -s a/x link
    mkdir a
    touch a/x
    same "$(open_to t.policy a/x link a/granted a/shown b/x b/deeper/x sub/.env venv/.env ab)" \
        'nobody; nobody; its holders; every tool; gh, git; nobody; nobody; every tool; every tool'
    run at_home check t.policy --path b
    expect 1 t.policy:3
    run at_home check t.policy --path ab
    expect 0 passes
}

@test "a mistyped hide or lend is an error that names the cause" {
    refuses 'hide' 'nothing follows'
    refuses 'hide secrets/key' "a path starts with '/'"
    refuses 'hide /a to gh' "'lend"
    refuses 'lend GH_TOKEN' ' to '
    refuses 'lend GH_TOKEN to' PROGRAM
    refuses 'lend GH_TOKEN under gh' 'lend NAME... to PROGRAM'
    refuses 'lend ~/.npmrc NPM_TOKEN to npm' 'a name among paths'
}

@test "lending to a shell or an interpreter draws a warning, and lending to a client none" {
    for program in bash /bin/sh python3 /usr/bin/node env; do
        warns "lend ~/.npmrc to $program" 'any tool can have it print the secret'
    done
    warns 'lend A to */gh' 'any tool can make a file'
    warns 'grant .env' "start it with './'"
    printf '%s\n' 'lend ~/.npmrc to npm /usr/bin/gh' 'lend GH_TOKEN to gh' >t.policy
    envfence compile t.policy --werror
}

@test "a dump of hide and lend compiles to the same rules" {
    printf '%s\n' 'hide "~/a b" .env *.pem @z' 'lend ~/c ./d to e /f' 'lend G to h' >t.policy
    envfence compile t.policy --dump >u.policy
    same "$(envfence compile u.policy --dump)" "$(<u.policy)"
    same "$(grep -c '^hide\|^lend' u.policy)" 9
}

@test "a mistyped mask is an error, and a dump of masks compiles to the same rules" {
    refuses 'mask' 'nothing follows'
    refuses 'mask .env from tool' 'mask PATH... from tools'
    refuses 'mask .env to gh' 'mask PATH... from tools'
    refuses 'mask ~/a/ from tools' "'from tools' is for files"
    refuses 'mask @a' 'abstract socket'
    refuses 'maks .env' "did you mean 'mask'"
    printf '%s\n' 'mask .env ~/a ~/b/ ./ ~ "/c d/"' 'mask ~/e from tools' >t.policy
    envfence compile t.policy --dump >u.policy
    same "$(envfence compile u.policy --dump)" "$(<u.policy)"
    same "$(grep -c '^mask' u.policy) $(grep -c '/"\?$' u.policy)" '7 4'
    envfence compile t.policy -o t.efc
    same "$(envfence compile t.efc --dump | grep ^mask)" "$(grep ^mask u.policy)"
}

@test "check says what a tool gets of a masked file, by what is in it" {
    printf '%s\n' 'mask .env* ~/found/ ~/own' 'mask ~/own from tools' 'hide .env.hidden' >t.policy
    mkdir found
    echo API_TOKEN=pl4nted-7f3a9c51e2 | tee .env .env.swp .env.hidden found/a.yml own elsewhere.yml >/dev/null
    echo PORT=1 >.env.clean
    mkdir project
    cd project
    cp ../.env* .
    judge() {
        env -i HOME="${PWD%/*}" "$ENVFENCE" check ../t.policy --json "${@/#/--path=}" | jq -r '[.paths[].open_to] | join("; ")'
    }
    same "$(judge .env .env.clean .env.swp .env.hidden ../found/a.yml ../own)" \
        'tools, as a copy; every tool; nobody; nobody; tools, as a copy; the agent'
    same "$(judge ../elsewhere.yml)" 'every tool'
}

@test "a stand-in passes whatever refuses its name or its shape, but for an exact deny and a pin" {
    local stand_in=envfence0123456789abcdefgh
    printf '%s\n' 'include secrets sealed' 'grant KEY' 'deny EXACT *_NO' 'pin PINNED=1' 'allow URL' >t.policy
    run envfence check t.policy {A_TOKEN,KEY,UNLISTED,A_NO}="$stand_in" "URL=https://me:$stand_in@a.test" "B=ghp_$stand_in" C_KEY=envfence.0abcde
    expect 0
    for entry in {EXACT,PINNED}="$stand_in" A_TOKEN=envfence0123 A_TOKEN=envfence-0123456789abcdefgh "$stand_in=1" KEY=a; do
        run envfence check t.policy "$entry"
        expect 1
    done
}

@test "sealed closes each store, lends none, and leaves what projects commit" {
    same "$(open_to sealed .ssh/id_ed25519 .git-credentials .config/gh/hosts.yml .cargo/credentials.toml .azure/x .vault-token)" \
        'nobody; nobody; nobody; nobody; nobody; nobody'
    same "$(envfence compile sealed --dump | grep -c ^lend)" 0
    for path in .env a/.env.local .env.production .env.test.local .bash_history .local/share/keyrings/login.keyring \
        .mozilla/firefox/x/logins.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json \
        .local/share/opencode/auth.json .copilot/config.json .aider/oauth-keys.env .config/envfence/policies/a.policy; do
        same "$path: $(open_to sealed "$path")" "$path: nobody"
    done
    mkdir .claude .codex
    touch .env.{test,development} .envrc .claude/settings.json .codex/config.toml
    for path in .env.{example,sample,template,test,development} .envrc .ssh/{config,known_hosts,id_ed25519.pub} \
        .gitconfig .cargo/config.toml .claude/settings.json .codex/config.toml; do
        same "$path: $(open_to sealed "$path")" "$path: every tool"
    done
}

@test "each agent's companion grants it its own log-in, and no other's" {
    local logins=(.claude/.credentials.json.tmp.1f .codex/auth.json .gemini/oauth_creds.json .aider/oauth-keys.env)
    same "$(open_to claude-code-sealed "${logins[@]}")" 'its holders; nobody; nobody; nobody'
    same "$(open_to codex-sealed "${logins[@]}")" 'nobody; its holders; nobody; nobody'
    same "$(open_to gemini-cli-sealed "${logins[@]}")" 'nobody; nobody; its holders; nobody'
    same "$(open_to aider-sealed "${logins[@]}")" 'nobody; nobody; nobody; its holders'
}

@test "scan lists stores and variables by name, with whether a tool reaches each" {
    mkdir .aws
    echo pl4nted | tee .aws/credentials .env .env.example >/dev/null
    found() {
        at_home GH_TOKEN=pl4nted PLAIN=x scan "$@" --json |
            jq -r --arg here "$(pwd -P)/" '.found[] | select(.kind == "variable" or (.name | startswith($here)))
                | "\(.name | ltrimstr($here)):\(.reachable)"' | xargs
    }
    same "$(found)" '.aws/credentials:false .env:false GH_TOKEN:false'
    same "$(found agent)" '.aws/credentials:true .env:true .aws:true GH_TOKEN:false'
    printf '%s\n' 'include agent sealed' 'allow GH_TOKEN' 'show .env' >t.policy
    same "$(found t.policy)" '.aws/credentials:false .env:true GH_TOKEN:true'
    run at_home GH_TOKEN=pl4nted scan
    expect 0 'a tool could reach 0 of'
}

@test "check says from whom a path is protected, and a show outranks that unless it is read-only" {
    printf '%s\n' 'protect ~/a *.rc' 'protect ~/a/b ~/c from tools' 'show ~/a/open' 'hide ~/d' 'show ~/d/config read-only' >t.policy
    same "$(at_home check t.policy --json --path={a/b,c/x,x.rc,a/open/x.rc,d/config,e} | jq -r '.paths[].protected_from' | xargs)" \
        'everybody tools everybody null everybody null'
    same "$(open_to t.policy a/b d/config)" 'every tool; every tool'
    run at_home check t.policy --path c
    expect 0 'protected from tools by t.policy:2'
    envfence compile t.policy --dump >u.policy
    same "$(envfence compile u.policy --dump)" "$(<u.policy)"
    same "$(grep -c 'from tools$\|read-only$' u.policy)" 3
}

@test "a mistyped protect or read-only is an error, and never a file's name" {
    refuses 'protect' 'nothing follows'
    refuses 'protect from tools' 'protect PATH... from tools'
    refuses 'protect ~/a from tool' 'protect PATH... from tools'
    refuses 'protect ~/a tools' 'protect PATH... from tools'
    refuses 'protect ~/a from tools ~/b' 'protect PATH... from tools'
    refuses 'protect @a' 'abstract socket'
    refuses 'show ~/a readonly' 'show PATH... read-only'
    refuses 'show read-only ~/a' 'show PATH... read-only'
    refuses 'protcet ~/a' "did you mean 'protect'"
    warns $'protect ~/a/b\nshow ~/a' 'can never decide'
}

@test "a value that is no path, such as a whole key, is in no rule" {
    run at_home GOOGLE_APPLICATION_CREDENTIALS='{"private_key": "pl4nted/x"}' KUBECONFIG=pl4nted scan
    [[ $output != *pl4nted* ]]
    run at_home KUBECONFIG=some-key check sealed --path some-key
    expect 0 'every tool'
    echo 'token: pl4nted-7f3a9c51e2' >some-key
    run at_home KUBECONFIG=some-key check sealed --path some-key
    expect 1 'as a copy'
}
