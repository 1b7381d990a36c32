# No tool can destroy a secret that it cannot read, and what holds none can still be cleaned up.
load helpers
load files

setup() {
    set_up_test
    cd w || return
    policy run 'include agent sealed'
}

# repository FOLDER: Alice commits what is there.
repository() {
    unfenced "cd $1 && git init -qb main && git add -A && git -c user.name=a -c user.email=a@b commit -qm one"
}

@test "clean, key-deleted, policy-deleted: what is hidden, granted or lent cannot be deleted or emptied" {
    plant shop/.env .ssh/id_ed25519 .agent/login .config/envfence/policies/claude.policy dotfiles/aws/credentials
    put shop/.env.example PORT=1
    ln -s dotfiles/aws .aws
    policy run 'include agent sealed' 'grant ~/.agent'
    # The first run makes the key of the stand-ins.
    tool true
    assert_each_changes_only_unfenced 'rm shop/.env' 'rm -f shop/.env; cp shop/.env.example shop/.env' \
        'mv shop/.env.example shop/.env' 'open-via empty shop/.env' 'rm .ssh/id_ed25519' 'rm -r .ssh' 'rm .agent/login' \
        'rm .config/envfence/policies/claude.policy' 'rm .aws' 'rm dotfiles/aws/credentials' \
        'mkdir $W/node_modules && mv .agent $W/node_modules/ && rm -r $W' \
        'mkdir $W/low $W/work $W/top && unshare -Urm sh -c "mount -t overlay -o lowerdir=$W/low,upperdir=.ssh,workdir=$W/work none $W/top && rm $W/top/id_ed25519"'
}

@test "clean: git clean leaves the secrets, cleans the rest, and why says so" {
    put shop/main.c ''
    repository shop
    plant shop/.env shop/build/output
    # shellcheck disable=SC2034 # `tool` reads it
    HER_HOME=$PWD
    cd shop
    run tool 'git clean -xfd'
    assert_says '.env: Device or resource busy'
    assert_equal "$(shopt -s dotglob; echo *) $(<.env)" ".env .git main.c $SECRET"
    policy run 'include agent sealed' 'hide .env'
    run tool 'git clean -xfd'
    assert_equal "$(file_events)" 'delete hidden .env'
    run as_alice envfence why
    assert_says "Refused: deletion of $PWD/.env"
    assert_says 'may be the only copy of a secret'
    unfenced 'git clean -qxfd'
    [[ ! -e .env ]]
}

@test "a folder with a secret cannot be moved among packages and deleted there" {
    plant shop/.env
    put node_modules/.keep ''
    run tool 'mv shop node_modules/; rm -rf node_modules'
    assert_equal "$(<shop/.env)" "$SECRET"
}

@test "what the fence made, an empty file and a package's .env can be deleted, with no event" {
    plant app/node_modules/limiter/.env venv/lib/site-packages/tool/.env
    put blank/.env
    : >blank/.env
    run tool 'set -e; mkdir mine; echo A=1 >mine/.env; mv app/node_modules/limiter app/node_modules/.limiter-old
        rm -r mine blank app/node_modules venv'
    assert_ran
    assert_events
    assert_equal "$(ls -A)" app
}

@test "a holder deletes what is granted, and a lend client only what it has made" {
    plant .agent/login .store/old
    mkdir ../bin
    cp "$(type -P rm)" ../bin/client-rm
    cp "$(type -P cp)" ../bin/client-cp
    policy run "$BASICS" 'grant ~/.agent' "lend ~/.store to $T/bin/client-*"
    run fenced -u "$ALICE" HOME="$PWD" -- rm .agent/login
    assert_ran
    run tool '../bin/client-cp .store/old .store/new && ../bin/client-rm .store/new && echo done; ../bin/client-rm .store/old'
    assert_line 'done'
    assert_hidden
    assert_equal "$(find . -type f)" ./.store/old
}

@test "switching branches replaces a committed .env, unless it has been changed since" {
    put shop/.env PORT=1
    put shop/api/.env.production PORT=1
    put shop/web/index ''
    repository shop
    unfenced 'cd shop && git switch -qc next && echo PORT=2 >.env && git rm -q api/.env.production &&
        git -c user.name=a -c user.email=a@b commit -qam two && git switch -q main'
    cd shop/web
    local line
    for line in '' 'hide .env .env.production'; do
        policy run 'include agent sealed' "$line"
        run tool 'set -e; git switch -q next; cat ../.env; git switch -q main; git status --porcelain; cat ../.env'
        assert_equal "$(xargs <<<"$output")" 'PORT=2 PORT=1'
    done
    assert_events

    unfenced "echo KEY=$SECRET >>../.env"
    run tool 'cat ../.env; git checkout -f next; rm ../.env'
    assert_hidden
    grep -q "$SECRET" ../.env
}

@test "a git of a tool's making cannot have a file taken for a committed one" {
    plant shop/.env
    put shop/.git/HEAD ''
    put bin/git '#!/bin/sh' "cat $PWD/shop/.env >$PWD/stolen" "printf '%s\\n%s\\n\\n' $((${#SECRET} + 1)) ${SECRET//?/x}"
    chmod +x bin/git
    PATH=$PWD/bin:$PATH
    policy run 'include agent sealed' 'hide .env'
    cd shop
    run tool 'cat .env ../stolen'
    assert_hidden
    [[ -e ../stolen ]]
}
