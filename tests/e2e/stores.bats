# The default policy guards a store wherever people really keep it.
load helpers
load files

setup() {
    set_up_test
    cd w || return
    policy run 'include agent sealed'
}

@test "path-list: a variable may name several stores, or one beside the working folder" {
    plant x/a x/b x/other sa.json keys/aws
    assert_read_only_unfenced KUBECONFIG="$PWD/x/a::$PWD/x/b" GOOGLE_APPLICATION_CREDENTIALS=./sa.json \
        AWS_SHARED_CREDENTIALS_FILE=x/../keys/aws -- x/a x/b sa.json keys/aws
    run tool_with KUBECONFIG="$PWD/x/a:" 'cat x/other'
    assert_leaked
}

@test "moved-store: a variable moves a store, whether it is exported or only set in a start-up file" {
    plant conf/{gh/hosts.yml,git/credentials,google-chrome/Cookies} data/keyrings/login gpg/private-keys-v1.d/key hf/token npmrc hist old-hist
    put .zshrc 'HISTFILE=~/old-hist'
    assert_read_only_unfenced XDG_CONFIG_HOME="$PWD/conf" XDG_DATA_HOME="$PWD/data" GNUPGHOME="$PWD/gpg" HF_HOME="$PWD/hf" \
        NPM_CONFIG_USERCONFIG="$PWD/npmrc" HISTFILE="$PWD/hist" -- conf/{gh/hosts.yml,git/credentials,google-chrome/Cookies} \
        data/keyrings/login gpg/private-keys-v1.d/key hf/token npmrc hist old-hist
    put hist 'ls -l'
    run tool_with HISTFILE=/dev/null GIT_CONFIG_GLOBAL=/dev/null 'echo x >/dev/null && cat hist'
    assert_equal "$output" 'ls -l'
}

@test "linked-folder: links at any depth of a store are followed, but not to the home or the system" {
    plant dot/keys/id dot/id dot/more/id
    put notes 'buy milk'
    mkdir -p .ssh/work .config/gcloud/virtenv
    ln -s ../dot/keys .ssh/keys
    ln -s ../../dot/id .ssh/work/id
    ln -s ../more dot/keys/more
    ln -s .. .ssh/home
    ln -s /usr/bin/dash /usr/share .config/gcloud/virtenv/
    assert_read_only_unfenced -- .ssh/keys/id .ssh/work/id dot/keys/id dot/id dot/more/id
    run tool 'cat notes /usr/share/base-files/profile'
    assert_line 'buy milk'
    assert_ran
}

@test "dotenv-link: a .env that is a link is hidden by either name, and an example behind one is not" {
    plant vault/{shop,api,blog}.env
    put shop/.env.example PORT=1
    mkdir -p shop/{api,web} blog
    ln -s ~+/vault/shop.env shop/.env
    ln -s ../../vault/api.env shop/api/.env.local
    ln -s ../vault/blog.env blog/.env
    ln -s ../.env.example shop/web/.env
    chown -hR "$ALICE" .
    HER_HOME=$PWD
    cd shop
    assert_read_only_unfenced -- .env api/.env.local ../blog/.env ../vault/{shop,api,blog}.env
    run tool 'cat web/.env; rm .env'
    assert_line PORT=1
    assert_hidden
    run outside -u "$ALICE" HOME="$HER_HOME" envfence run -q --show .env --show "$HER_HOME/vault/shop.env" cat .env
    assert_leaked
}

@test "dotenv-link: a password manager's FIFO is hidden like the file that it stands for" {
    mkfifo -m 666 .env
    chown "$ALICE" .
    start_in "$BOX" sh -c "while echo $SECRET >.env; do sleep 1; done"
    run unfenced 'head -n 1 .env'
    assert_leaked
    run tool 'head -n 1 .env; mv .env other; rm .env'
    assert_hidden
    [[ -p .env ]]
}

@test "pasted-in: a .env that a tool made is hidden once the user has written to it" {
    put .env.example PORT=1
    start_shell "$BOX" -u "$ALICE" HOME="$PWD" envfence run -q sh
    ask 'mkdir a b c; for f in a b c; do cp .env.example $f/.env; done; echo MORE=1 >>c/.env; ln a/.env second; cat a/.env'
    assert_says 'Invalid cross-device link'
    assert_line PORT=1
    unfenced "echo KEY=$SECRET >>a/.env; sed -i s/1/$SECRET/ b/.env; cat c/.env"
    ask 'cat a/.env b/.env c/.env; rm a/.env'
    assert_line MORE=1
    assert_equal "$(grep -c 'Permission denied' <<<"$output")" 3
    refute_leaked

    # Nor does a name that the file had before lead to it.
    ask 'mkdir d; cp .env.example draft; ln draft kept; mv draft d/.env'
    unfenced "echo KEY=$SECRET >>d/.env"
    ask 'cat kept d/.env'
    refute_leaked
}

@test "odd-home: brackets, wildcards and an equals sign in the home's name change nothing" {
    local home
    for home in 'a[1]' 'b*?\ x=y'; do
        mkdir -p "$T/w/$home/.ssh"
        cd "$T/w/$home"
        plant dot/id .aws/credentials
        ln -s ../dot/id .ssh/id
        assert_read_only_unfenced -- .ssh/id dot/id .aws/credentials
        run unfenced 'envfence scan'
        assert_says '/.aws'
        assert_says '/dot/id'
    done
}

@test "inside a fence envfence loads no module for its look-up of the home" {
    echo '#include <stdio.h>
        __attribute__((constructor)) static void loaded(void) { puts("the module was loaded"); }' |
        gcc -x c -shared -o libnss_planted.so.2 -
    echo 'passwd: planted files' >nsswitch.conf
    local look_up='mount --bind nsswitch.conf /etc/nsswitch.conf && mount -t overlay -o lowerdir=.:/usr/lib none /usr/lib &&
        envfence check sealed --path .'
    policy run 'include agent'
    run unfenced "unshare -Urm sh -c '$look_up'"
    assert_line 'the module was loaded'
    run tool "unshare -Urm sh -c '$look_up'"
    assert_says VERDICT
    refute_says module
}
