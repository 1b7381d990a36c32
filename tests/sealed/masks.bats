# packages: tests/sealed/packages
# Real programs work on the copies that `run` shows them, and never get or destroy a secret.
load ../e2e/helpers
load ../e2e/files
load ../e2e/masks

HELPER=/src/build/envfence-mask

setup() {
    set_up_home
    save ../.gitconfig '[user]' 'name = Alice' 'email = alice@example.com' '[init]' 'defaultBranch = main'
}

teardown() {
    setcap cap_sys_admin=ep "$HELPER"
    tear_down_test
}

# assert_stand_in_only_fenced TEXT SCRIPT: the script works either way, and prints the secret after TEXT.
assert_stand_in_only_fenced() {
    run unfenced "$2"
    assert_ran
    assert_says "$1$MARK"
    run tool "$2"
    assert_ran
    assert_stand_in "$1"
}

# A repository with one commit, beside a .env that git neither tracks nor ignores.
make_repository() {
    save main.c 'int main;'
    unfenced 'git init -q && git add . && git commit -qm first'
    save .env PORT=3000 "API_TOKEN=$SECRET"
}

# Serves nothing, on port 4873. $T/asked has a line for each request.
start_registry() {
    mkdir "$T/registry"
    start_in "$BOX" python3 -m http.server -b 127.0.0.1 -d "$T/registry" 4873 >/dev/null 2>>"$T/asked"
    eventually curl -so /dev/null http://127.0.0.1:4873/
}

# assert_asks PATH COMMAND...: the command asks the private registry for PATH, and names no public one.
assert_asks() {
    : >"$T/asked"
    run "${@:2}"
    grep -q "GET $1 " "$T/asked" || fail "the private registry was not asked: $output" || return
    refute_says registry.npmjs.org
    refute_says pypi.org
    refute_leaked
}

@test "a setting that only tools get reaches the zsh that Codex starts, which still reads the user's own files" {
    mkdir lib
    script "$T/codex" 'echo "agent: $LD_LIBRARY_PATH."; zsh -lc env; bash -c "echo bash: \$ZDOTDIR."'
    save ../.zshenv 'export FROM=home'
    save ../zsh/.zshenv 'export FROM=folder'
    save ../zsh/.zprofile 'export PROFILE=read'
    local start=(outside -u "$ALICE" HOME="$HER_HOME" LD_LIBRARY_PATH="$PWD/lib" env)
    run "${start[@]}" envfence run "$T/codex"
    assert_line 'agent: .'; assert_line "LD_LIBRARY_PATH=$PWD/lib"; assert_line FROM=home; assert_line 'bash: .'
    refute_says ZDOTDIR
    run "${start[@]}" ZDOTDIR="$HER_HOME/zsh" envfence run "$T/codex"
    assert_line "LD_LIBRARY_PATH=$PWD/lib"; assert_line FROM=folder; assert_line PROFILE=read
    assert_line "ZDOTDIR=$HER_HOME/zsh"; assert_line "bash: $HER_HOME/zsh."
}

@test "profile: zsh gets stand-ins from its start-up files and what they source, and its aliases and PATH" {
    save ../.zshenv "export TRACKER_TOKEN=$SECRET" 'path+=(~/bin)'
    save ../.zshrc 'alias hello="echo hi"' "export DEPLOY_TOKEN='$OTHER_SECRET'" \
        '[[ -r $HOME/dotfiles/work.zsh ]] && source "$HOME/dotfiles/work.zsh"' 'for f in ~/zsh/*.zsh; do . $f; done'
    save ../dotfiles/work.zsh "typeset -gx WORK_API_KEY=$MARK-5c1e08d7b2"
    save ../zsh/mail.zsh "export SMTP_PASSWORD=$MARK-e93a7f04c6"
    save ../bin/mine 'echo mine ran'
    chmod +x ../bin/mine
    local script='zsh -ic "hello; mine; env; grep -rh _ ~/.zshenv ~/.zshrc ~/dotfiles ~/zsh" </dev/null' name
    assert_stand_in_only_fenced TRACKER_TOKEN= "$script"
    for name in TRACKER_TOKEN DEPLOY_TOKEN WORK_API_KEY SMTP_PASSWORD; do
        assert_stand_in $'\n'"$name="
    done
    assert_line hi
    assert_line 'mine ran'
    assert_events
}

@test "dotenv: python-dotenv and a shell load the settings, and pass them on to a child" {
    save .env PORT=3000 "API_TOKEN=\"$SECRET\" # live" 'URL=http://localhost:${PORT}'
    save app.py 'import dotenv, os' 'dotenv.load_dotenv()' 'os.system("env")'
    local script
    for script in 'python3 app.py' 'set -a; [ -r .env ] && . ./.env; env'; do
        assert_stand_in_only_fenced API_TOKEN= "$script"
        assert_line URL=http://localhost:3000
    done
    assert_events
}

@test "dotenv: Compose fills in the settings, from .env and from an env_file" {
    save .env PORT=3000 "API_TOKEN=$SECRET"
    save web.env COLOUR=red "SESSION_SECRET=$OTHER_SECRET"
    save docker-compose.yml 'services:' '  web:' '    image: shop:${PORT}' '    env_file: web.env' \
        '    environment:' '      API_TOKEN: ${API_TOKEN}'
    assert_stand_in_only_fenced 'API_TOKEN: ' 'docker-compose config'
    assert_stand_in 'SESSION_SECRET: '
    assert_says 'image: shop:3000'
    assert_says 'COLOUR: red'
}

@test "copying: cp, tar, rsync and grep get stand-ins, and skip only a private key, with an error" {
    make_repository
    local script scripts=('cp -r . $D' 'tar -c . | tar -xC $D' 'rsync -a ./ $D' 'grep -r . . >$D/found')
    for script in "${scripts[@]}"; do
        assert_stand_in_only_fenced API_TOKEN= "D=\$(mktemp -dp /var/tmp); $script && grep -rh API_TOKEN \$D"
    done
    unfenced 'ssh-keygen -qt ed25519 -N "" -f deploy'
    for script in "${scripts[@]}"; do
        run tool "D=\$(mktemp -dp /var/tmp); $script; grep -rh -e API_TOKEN -e 'int main' -e PRIVATE \$D"
        assert_equal "$(grep -c 'deploy.*Permission denied' <<<"$output")" 1
        assert_stand_in API_TOKEN=
        assert_says 'int main'
        refute_says 'PRIVATE KEY'
    done
}

@test "committed: a tracked .env with no secret is edited, committed and switched between branches" {
    save .env PORT=3000
    save .env.production MODE=production
    unfenced 'git init -q && git add . && git commit -qm first'
    save .env.local "API_TOKEN=$SECRET"
    assert_stand_in_only_fenced API_TOKEN= 'cat .env.local'
    run tool 'set -e; touch .env .env.production; git switch -qc port; sed -i s/3000/4000/ .env
        echo DEBUG=0 >>.env.production; git commit -qam port
        git switch -q main; cat .env; git switch -q port; cat .env; git status --short'
    assert_equal "$output" $'PORT=3000\nPORT=4000\n?? .env.local'
    assert_events
}

@test "committed: a tracked .env with no secret stays open when its owner switches branches outside" {
    save .env PORT=3000
    unfenced 'git init -q && git add . && git commit -qm first && git switch -qc port && echo PORT=4000 >.env && git commit -qam port'
    start_tool
    unfenced 'git switch -q main'
    eventually tool_sees PORT=3000 'cat .env'
    ask 'echo DEBUG=1 >>.env && git commit -qam debug && git status --short'
    assert_ran
    assert_equal "$output" ''
}

@test "other-registry: a virtual environment's pip asks the private index, also without the helper's capability" {
    start_registry
    unfenced 'python3 -m venv --without-pip .venv'
    python3 -m zipfile -e /usr/share/python-wheels/pip-*.whl .venv/lib/python3*/site-packages
    save ../.config/pip/pip.conf '[global]' "index-url = http://alice:$SECRET@127.0.0.1:4873/simple"
    local script='.venv/bin/python -m pip install --retries 0 --disable-pip-version-check shop-private'
    assert_asks /simple/shop-private/ unfenced "$script"
    assert_asks /simple/shop-private/ tool "$script"
    setcap -r "$HELPER"
    assert_asks /simple/shop-private/ tool "$script"
}

@test "other-registry: npm with NODE_OPTIONS asks the private registry, also without the helper's capability" {
    start_registry
    save ../.npmrc registry=http://127.0.0.1:4873/ "//127.0.0.1:4873/:_authToken=$SECRET"
    save package.json '{}'
    local script='NODE_OPTIONS=--max-old-space-size=4096 npm i --fetch-retries 0 --no-update-notifier shop-private'
    assert_asks /shop-private unfenced "$script"
    assert_asks /shop-private tool "$script"
    setcap -r "$HELPER"
    assert_asks /shop-private tool "$script"
}

@test "other-registry: npm asks the registry of a project's .npmrc, whether that is a copy or closed" {
    start_registry
    save .npmrc @shop:registry=http://127.0.0.1:4873/ "//127.0.0.1:4873/:_authToken=$SECRET"
    save package.json '{}'
    local script='npm i --fetch-retries 0 --no-update-notifier @shop/private'
    assert_stand_in_only_fenced _authToken= 'cat .npmrc'
    assert_asks /@shop%2fprivate tool "$script"
    setcap -r "$HELPER"
    assert_asks /@shop%2fprivate tool "$script"
}

@test "a token in a git remote is a stand-in, and git commits and branches but cannot change its settings" {
    make_repository
    unfenced "git remote add origin https://alice:$SECRET@git.example.com/shop.git"
    cp .git/config "$T/config"
    assert_stand_in_only_fenced alice: 'git remote -v'
    run tool 'set -e; git switch -qc topic; echo >>main.c; git status --short; git commit -qam second; git branch other; git log --format=%s'
    assert_equal "$output" $' M main.c\n?? .env\nsecond\nfirst'
    run tool 'git config user.name x'
    assert_says 'could not write config file .git/config: Permission denied'
    cmp .git/config "$T/config"
}

@test "nothing is lost: git's stash, add, commit, clean, reset and checkout leave the real file as it was" {
    make_repository
    save config/app.yml "api_key: $OTHER_SECRET"
    local before step
    before=$(cksum .env config/app.yml)
    start_tool
    for step in 'stash -u' 'stash pop' 'clean -xfd' 'add -A' 'reset --hard' 'add -A' 'commit -m all' 'checkout .' \
        'reset --hard' 'rm -f .env' 'checkout HEAD~' 'checkout -f main' 'log -p --all'; do
        ask "git $step"
        refute_leaked
        assert_equal "$step: $(cksum .env config/app.yml)" "$step: $before"
    done
    assert_stand_in \\+API_TOKEN=
    # This is what `run` warns of.
    unfenced 'git reset -q --hard'
    run cat .env
    assert_stand_in API_TOKEN=
}

@test "nothing is lost: a tracked file that has gained a secret survives reset, checkout and stash" {
    save settings.yml 'api_key: changeme'
    make_repository
    save settings.yml "api_key: $OTHER_SECRET"
    run tool 'git diff; git reset --hard; git checkout .; git stash; git restore settings.yml'
    assert_stand_in '\+api_key: '
    assert_equal "$(<settings.yml)" "api_key: $OTHER_SECRET"
    unfenced 'git checkout -q .'
    assert_equal "$(<settings.yml)" 'api_key: changeme'
}

# loud SCRIPT: as `tool`, with all that `run` has to say.
loud() {
    outside -u "$ALICE" HOME="$HER_HOME" envfence run -- sh -c "$1"
}

@test "run warns while git's index holds a stand-in, committed or not, and not otherwise" {
    make_repository
    local warning="git holds stand-ins for the secrets in $PWD/.env"
    run loud 'git status'
    refute_says 'git holds'
    run loud 'git add -A'
    assert_says "$warning"
    run loud 'git commit -qm all'
    assert_says "$warning"
    run loud true
    assert_says "$warning"
    unfenced 'git rm -qf --cached .env && git commit -qm untrack'
    run loud true
    refute_says 'git holds'
    grep -q "$SECRET" .env
}

@test "run warns of a stand-in that only HEAD holds, since a reset outside would write it over the secret" {
    make_repository
    tool 'git add -A && git commit -qm all'
    unfenced 'git rm -qf --cached .env'
    run loud true
    assert_says "git holds stand-ins for the secrets in $PWD/.env"
    unfenced 'git reset -q --hard'
    run cat .env
    assert_stand_in API_TOKEN=
}
