/*
 * Model-labelled files in which people keep secrets, and files that only look as if they did.
 *
 * «...» is the span of a secret, and ‹...› is written in Base64. ¤a36 stands for 36 random letters
 * and digits, ¤h for hexadecimal, ¤U for capitals and digits, and ¤b for the alphabet of Base64.
 */
#pragma once

#include <stdbool.h>

static const struct sample {
    const char *path;
    bool is_store;
    const char *text;
} samples[] = {
    {".bashrc", false,
     "alias ll=\"ls -l\"\n"
     "export PATH=$HOME/bin:$PATH\n"
     "export TRACKER_TOKEN=«¤a32»\n"
     "# export OLD_API_KEY=\"«¤h40»\"\n"},
    {".zshrc", false,
     "export A=1 DB_PASSWORD='«tr0ub4dor&3»' B=2\n"
     "alias deploy='DEPLOY_TOKEN=«¤a24» ./deploy'\n"},
    {".zshenv", false, "typeset -gx OPENAI_API_KEY=«sk-proj-¤a80»; export EDITOR=vim\n"},
    {".profile", false,
     ": \"${SERVICE_TOKEN:-«¤a30»}\"\n"
     "SMTP_PASS=«hunter2\\$x9»; export SMTP_PASS\n"},
    {".cshrc", false,
     "setenv VAULT_SECRET «¤a28»\n"
     "setenv PAGER less\n"},
    {".config/fish/config.fish", false,
     "set -gx TRACKER_TOKEN «¤a32»\n"
     "status is-login; and set --export DB_PASSWORD \"«open sesame 77»\"\n"
     "set -gx EDITOR vim\n"},
    {".config/fish/fish_variables", false,
     "SETUVAR --export JIRA_TOKEN:«¤a24»\n"
     "SETUVAR fish_color_error:brred\n"},
    {"profile.ps1", false, "$env:AZURE_CLIENT_SECRET = \"«¤a8~¤a30»\"\n"},
    {".env", false,
     "PORT=3000\n"
     "STRIPE_KEY=«sk_live_¤a24»\n"
     "DB_PASSWORD=«correct horse battery» # the real one\n"
     "MAPS=«¤a32»\n"},
    {".env.development", false,
     "DATABASE_URL=postgres://app:«p%40ss¤a10»@db.internal:5432/app\n"
     "JWT_SECRET = '«¤b44»'\n"},
    {".env.local", false,
     "SIGNING_PEM=\"-----BEGIN RSA PRIVATE KEY-----\n"
     "«¤b64\n"
     "¤b64\n"
     "¤b24»\n"
     "-----END RSA PRIVATE KEY-----\"\n"
     "NEXT=1\n"},
    {".envrc", false,
     "use flake\n"
     "export CLOUDFLARE_API_TOKEN=«¤a40»\n"},
    {"prod.env", false,
     "SENTRY_DSN=https://«¤h32»@o1.ingest.sentry.io/2\n"
     "ALERT_WEBHOOK_URL=https://chat.corp.test/hooks/«¤a26»\n"},
    {".dev.vars", false,
     "APP_KEY=«base64:¤b43=»\n"
     "SLACK=«https://hooks.slack.com/services/T¤U8/B¤U8/¤a24»\n"},
    {".config/environment.d/10-keys.conf", false, "GROQ=«gsk_¤a52»\n"},
    {".config/systemd/user/sync.service", false,
     "[Service]\n"
     "Environment=\"SYNC_TOKEN=«¤a30»\" \"MODE=fast\"\n"
     "ExecStart=/usr/bin/sync --password «¤a16»\n"},
    {".npmrc", true,
     "registry=https://npm.corp.test/\n"
     "//npm.corp.test/:_authToken=«¤h8-¤h4-¤h4-¤h12»\n"
     "//old.corp.test/:_auth=«‹ci:¤a14›»\n"
     "//a.test/:_password=\"«‹¤a15›»\"\n"},
    {".yarnrc.yml", true,
     "npmScopes:\n"
     "  corp:\n"
     "    npmAuthToken: «¤a36»\n"
     "    npmAlwaysAuth: true\n"},
    {".pypirc", true,
     "[pypi]\n"
     "username = __token__\n"
     "password = «pypi-Ag¤a120»\n"
     "[corp]\n"
     "password: «plainwords»\n"},
    {".config/pip/pip.conf", true,
     "[global]\n"
     "index-url = https://me:«¤a18»@pypi.corp.test/simple\n"},
    {".cargo/credentials.toml", true,
     "[registry]\n"
     "token = \"«cio¤a32»\"\n"},
    {".gem/credentials", true,
     "---\n"
     ":rubygems_api_key: «rubygems_¤h48»\n"},
    {".bundle/config", false,
     "---\n"
     "BUNDLE_GEMS__CORP__TEST: \"https://me:«¤a20»@gems.corp.test\"\n"},
    {".config/composer/auth.json", false,
     "{\"http-basic\": {\"repo.test\": {\"username\": \"me\", \"password\": "
     "\"«a\\\"b\\\\¤a10»\"}}}\n"},
    {".m2/settings.xml", false,
     "<server>\n"
     "  <id>corp</id>\n"
     "  <password>«a&amp;b¤a12»</password>\n"
     "  <passphrase><![CDATA[«x<¤a12»]]></passphrase>\n"
     "</server>\n"},
    {".gradle/gradle.properties", false,
     "org.gradle.jvmargs=-Xmx2g\n"
     "ossrhPassword=«¤a20»\n"
     "signing.password : «Winter2031!»\n"},
    {"NuGet.Config", false,
     "<corp>\n"
     "<add key=\"Username\" value=\"me\" />\n"
     "<add key=\"ClearTextPassword\" value=\"«¤a26»\" />\n"
     "</corp>\n"},
    {"web.config", false,
     "<add name=\"db\" connectionString=\"Server=db.test;User Id=sa;Password=«Pa55¤a8»;\" />\n"},
    {"appsettings.json", false,
     "{\"ConnectionStrings\": {\"Blob\": "
     "\"AccountName=a;AccountKey=«¤b86==»;EndpointSuffix=x\"}}\n"},
    {"application.properties", false,
     "spring.datasource.password=«s3cr3t¤a6»\n"
     "server.port=8080\n"},
    {"config/database.yml", false,
     "production:\n"
     "  host: db.corp.test\n"
     "  password: «¤a18» # rotate\n"
     "  pool: 5\n"},
    {"config/secrets.yml", false,
     "secret_key_base: «¤h128»\n"
     "api_token: >-\n"
     "  «¤a40»\n"
     "other: 1\n"},
    {"config/master.key", false, "«¤h32»\n"},
    {"secrets/db_password.txt", false, "«¤a20»\n"},
    {"compose.yaml", false,
     "services:\n"
     "  api:\n"
     "    environment:\n"
     "      - MAIL_PASSWORD=«¤a16»\n"
     "      - \"QUEUE=amqps://u:«¤a16»@mq.test/v\"\n"},
    {"deployment.yaml", false,
     "env:\n"
     "  - name: API_TOKEN\n"
     "    value: \"«¤a32»\"\n"
     "  - name: MODE\n"
     "    value: fast\n"},
    {"secret.yaml", false,
     "kind: Secret\n"
     "data:\n"
     "  password: «‹¤a16›»\n"
     "  settings: «‹user=me\n"
     "token=¤a30\n"
     "›»\n"},
    {"values.yaml", false,
     "tls:\n"
     "  key: |\n"
     "    -----BEGIN EC PRIVATE KEY-----\n"
     "    «¤b64\n"
     "    ¤b64\n"
     "    ¤b24»\n"
     "    -----END EC PRIVATE KEY-----\n"},
    {"terraform.tfvars", false,
     "region = \"eu-west-1\"\n"
     "db_password    = \"«¤a20»\"\n"},
    {"terraform.tfstate", false,
     "{\"attributes\": {\"id\": \"db-1\", \"master_password\": \"«¤a20»\"}}\n"},
    {".terraformrc", true,
     "credentials \"app.terraform.io\" {\n"
     "  token = \"«¤a14.atlasv1.¤a60»\"\n"
     "}\n"},
    {"service-account.json", false,
     "{\n"
     " \"client_email\": \"a@b.test\",\n"
     " \"private_key\": \"-----BEGIN PRIVATE KEY-----\\n«¤b64\\n¤b64\\n¤b24»\\n-----END PRIVATE "
     "KEY-----\\n\"\n"
     "}\n"},
    {".config/gcloud/application_default_credentials.json", true,
     "{\"client_secret\": \"«GOCSPX-¤a28»\", \"refresh_token\": \"«1//0¤a80»\", \"type\": "
     "\"authorized_user\"}\n"},
    {".aws/credentials", true,
     "[default]\n"
     "aws_access_key_id = «AKIA¤U16»\n"
     "aws_secret_access_key = «¤b40»\n"
     "region = eu-west-1\n"},
    {".s3cfg", false,
     "[default]\n"
     "secret_key = «¤b40»\n"
     "use_https = True\n"},
    {".config/rclone/rclone.conf", false,
     "[drive]\n"
     "token = "
     "{\"access_token\":\"«ya29.¤a90»\",\"token_type\":\"Bearer\",\"refresh_token\":\"«1//"
     "¤a50»\"}\n"},
    {".kube/config", true,
     "users:\n"
     "- name: me\n"
     "  user:\n"
     "    token: «¤a20.¤a60.¤a40»\n"
     "    client-key-data: «‹-----BEGIN RSA PRIVATE KEY-----\n"
     "¤b64\n"
     "¤b64\n"
     "¤b24\n"
     "-----END RSA PRIVATE KEY-----\n"
     "›»\n"
     "    client-certificate-data: ‹-----BEGIN CERTIFICATE-----\n"
     "¤b64\n"
     "-----END CERTIFICATE-----\n"
     "›\n"},
    {".docker/config.json", true,
     "{\n"
     "\t\"auths\": {\n"
     "\t\t\"ghcr.io\": {\n"
     "\t\t\t\"auth\": \"«‹me:¤a30›»\"\n"
     "\t\t}\n"
     "\t},\n"
     "\t\"credsStore\": \"desktop\"\n"
     "}\n"},
    {"Dockerfile", false,
     "FROM debian\n"
     "ENV LICENSE_SECRET «¤a24»\n"
     "ARG NPM_TOKEN=«npm_¤a36»\n"},
    {"Makefile", false,
     "DEPLOY_TOKEN ?= «¤a28»\n"
     "all:\n"
     "\tcurl -H \"Authorization: Bearer «¤a40»\" https://api.test\n"},
    {"deploy.sh", false,
     "curl -H 'Authorization: Basic «‹me:¤a16›»' \"https://api.test/v1?api_key=«¤h32»&page=2\"\n"},
    {"requests.http", false,
     "GET https://api.test/\n"
     "X-Api-Key: «¤a32»\n"
     "Accept: application/json\n"},
    {".netrc", true,
     "machine api.test login me password «¤a16»\n"
     "machine localhost login me password onlyhere1\n"
     "machine b.test\n"
     "  login me\n"
     "  password «swordfish»\n"},
    {".authinfo", false, "machine imap.test login me port 993 password \"«two words 9»\"\n"},
    {".pgpass", true,
     "db.test:5432:*:app:«a\\:b¤a10»\n"
     "localhost:5432:*:app:onlyhere1\n"},
    {".my.cnf", true,
     "[client]\n"
     "user=me\n"
     "password=\"«¤a14»\"\n"},
    {"redis.conf", false,
     "port 6379\n"
     "requirepass «¤a24»\n"},
    {".msmtprc", false,
     "account work\n"
     "host smtp.test\n"
     "password «¤a16»\n"},
    {".git-credentials", true,
     "https://me:«ghp_¤a36»@github.com\n"
     "https://me%40corp.test:«¤a12%2F¤a6»@git.test\n"},
    {".git/config", false,
     "[remote \"origin\"]\n"
     "\turl = https://«¤h40»@git.test/a/b.git\n"
     "[http]\n"
     "\textraheader = AUTHORIZATION: basic «‹x-access-token:ghs_¤a36›»\n"},
    {".gitconfig", false,
     "[github]\n"
     "\ttoken = «¤h40»\n"
     "[credential]\n"
     "\thelper = store\n"},
    {".config/gh/hosts.yml", true,
     "github.com:\n"
     "    oauth_token: «gho_¤a36»\n"
     "    user: me\n"},
    {".vault-token", true, "«hvs.¤a90»"},
    {".cache/huggingface/token", true, "«hf_¤a34»\n"},
    {".ssh/id_ed25519", true,
     "-----BEGIN OPENSSH PRIVATE KEY-----\n"
     "«¤b64\n"
     "¤b64\n"
     "¤b24»\n"
     "-----END OPENSSH PRIVATE KEY-----\n"},
    {"wg0.conf", false,
     "[Interface]\n"
     "PrivateKey = «¤b43=»\n"
     "[Peer]\n"
     "PublicKey = ¤b43=\n"},
    {".config/sops/age/keys.txt", false,
     "# public key: age1¤h58\n"
     "«AGE-SECRET-KEY-1¤U58»\n"},
    {".mcp.json", false,
     "{\"mcpServers\": {\"t\": {\"args\": [\"-y\", \"server\", \"--api-key\", \"«¤a32»\"],\n"
     " \"env\": {\"TRACKER_TOKEN\": \"«¤a32»\", \"OTHER_TOKEN\": \"${OTHER_TOKEN}\"},\n"
     " \"headers\": {\"Authorization\": \"Bearer «¤a40»\"}}}}\n"},
    {".claude/settings.json", false,
     "{\"env\": {\"ANTHROPIC_API_KEY\": \"«sk-ant-api03-¤a93AA»\"}, \"apiKeyHelper\": \"pass show "
     "anthropic\"}\n"},
    {".codex/config.toml", false,
     "[mcp_servers.t]\n"
     "env = { \"API_KEY\" = \"«¤a30»\", MODE = \"x\" }\n"
     "bearer_token = '''«¤a30»'''\n"},
    {".codex/shell_snapshots/1.sh", false, "declare -x TRACKER_TOKEN=\"«¤a32»\"\n"},
    {".claude/projects/p/1.jsonl", false,
     "{\"text\":\"PORT=1\\nTRACKER_TOKEN=«¤a32»\\n«ghp_¤a36»\\n\"}\n"},
    {".config/Code/User/settings.json", false,
     "{\n"
     "  // for the plug-in\n"
     "  \"jira.apiToken\":\n"
     "    \"«¤a24»\",\n"
     "  \"editor.tabSize\": 4\n"
     "}\n"},
    {"Info.plist", false,
     "<key>ApiSecret</key>\n"
     "<string>«¤a32»</string>\n"},
    {".wakatime.cfg", false,
     "[settings]\n"
     "api_key = «waka_¤h8-¤h4-¤h12»\n"},
    {".bash_history", false,
     "ls\n"
     "export CI_TOKEN=«¤a26»\n"
     "psql postgres://me:«¤a12»@db.test/x\n"},
    {".env.bak", false, "SESSION_SECRET=«¤h64»\n"},
    {".zshrc~", false, "export TRACKER_TOKEN=«¤a32»\n"},
    {"client.py", false,
     "import os\n"
     "client = Client(\"«sk-¤a48»\")\n"
     "password = read_password2()\n"},
    {"notebook.ipynb", false, "{\"source\": [\"token = \\\"«github_pat_¤a22_¤a59»\\\"\\n\"]}\n"},
    {"NOTES.md", false, "The bot uses «xoxb-1234567890-¤a24». Ask me.\n"},

    {".bash_aliases", false,
     "export A_TOKEN=\\\n  «¤a24»\n"
     "alias up='curl -u me:«¤a20» https://a.test'\n"
     "export B_PASSWORD='«it'\"'\"'s mine»'\n"},
    {".curlrc", false,
     "user = \"me:«¤a20»\"\n"
     "header = \"Authorization: token «¤h40»\"\n"},
    {".kaggle/kaggle.json", false, "{\"username\":\"me\",\"key\":\"«¤h32»\"}\n"},
    {".smbcredentials", false, "username=me\npassword=«Kittens»\n"},
    {".dbt/profiles.yml", false,
     "dev: {password: «¤a20», port: 1}\n"
     "prod:\n  pass:\n    «¤a24»\n"
     "test:\n  password: «swordfish»\n"},
    {"config.edn.conf", false, "{:auth {:password \"«¤a24»\"}}\n"},
    {".streamlit/secrets.toml", false, "openai = \"«¤a32»\"\n"},
    {"task.json", false,
     "[{\"value\": \"«¤a20»\", \"name\": \"API_TOKEN\"}, {\"value\": \"¤a20\", \"name\": "
     "\"BUILD\"}]\n"},
    {"keys.json", false, "{\"api_keys\": [\"«¤a24»\",\n \"«¤a24»\"]}\n"},
    {"wp-config.php", false, "define('DB_PASSWORD', '«¤a24»');\n"},
    {"go.env", false,
     "DB_DSN=me:«¤a16»@tcp(db.test:3306)/a\n"
     "URL=https://me:«pa/ss¤a16»@git.test\n"
     "A_WEBHOOK_URL=https://chat.example.com/«¤a26»\n"},

    /* Near misses */
    {".env.test", false,
     "OPENAI_API_KEY=test\n"
     "JWT_SECRET=changeme\n"
     "SORT_KEY=created_at\n"
     "PGPASSWORD=postgres\n"
     "API_TOKEN=\n"
     "SECRET_KEY=dev-secret-key\n"},
    {"refs.env", false,
     "NPM_TOKEN=${NPM_TOKEN}\n"
     "A_SECRET=op://vault/item/field\n"
     "B_TOKEN=$(pass show b)\n"
     "C_PASSWORD=\"$OTHER_PASSWORD\"\n"
     "D_TOKEN=<your token>\n"},
    {"local.env", false,
     "DATABASE_URL=postgres://app:¤a12@localhost:5432/app\n"
     "REDIS_URL=redis://:¤a12@127.0.0.1\n"
     "DB_PASSWORD=¤a12\n"
     "DB_HOST=localhost\n"},
    {"public.env", false,
     "GIT_COMMIT=¤h40\n"
     "AZURE_CLIENT_ID=¤h8-¤h4-¤h4-¤h12\n"
     "NEXT_PUBLIC_MAPS_KEY=¤a32\n"
     "TOKEN_TTL=3600\n"
     "PASSWORD_FILE=/run/secrets/db\n"
     "GOOGLE_APPLICATION_CREDENTIALS=./key.json\n"},
    {".env.example", false,
     "API_SECRET=¤a20\n"
     "GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx\n"},
    {".bash_profile", false,
     "export GH_TOKEN=\"$(gh auth token)\"\n"
     "export PASSWORD_STORE_DIR=~/.pass\n"
     "# token: ask the administrator\n"
     "export SSH_AUTH_SOCK=/run/user/1000/ssh\n"
     "read -s PASSWORD\n"},
    {".config/fish/conf.d/a.fish", false,
     "set -gx NPM_TOKEN (pass show npm)\n"
     "set -l token $argv[1]\n"
     "set -l token (commandline -ct)\n"},
    {"ci/.npmrc", true,
     "//registry.npmjs.org/:_authToken=${NPM_TOKEN}\n"
     "always-auth=true\n"},
    {"package.json", false,
     "{\"dependencies\": {\"jsonwebtoken\": \"^9.0.2\", \"js-tokens\": \"4.0.0\", \"next-auth\": "
     "\"5.0.0-beta.25\"}, \"scripts\": {\"rotate-secret\": \"node rotate.js --all\"}}\n"},
    {"package-lock.json", false,
     "{\"node_modules/registry-auth-token\": {\"integrity\": \"sha512-¤b86==\"}}\n"},
    {".github/workflows/ci.yml", false,
     "permissions:\n"
     "  id-token: write\n"
     "steps:\n"
     "  - with:\n"
     "      token: ${{ secrets.GITHUB_TOKEN }}\n"
     "      persist-credentials: false\n"
     "      key: deps-v2-linux\n"
     "    image: docker://alpine:3@sha256:¤h64\n"},
    {"messages.json", false,
     "{\"password\": \"Mot de passe\", \"forgotPassword\": \"Forgot your password?\", \"token\": "
     "\"Jeton\"}\n"},
    {"pod.yaml", false,
     "secretName: db-credentials\n"
     "secretKeyRef:\n"
     "  name: db\n"
     "  key: password\n"
     "existingSecret: shop-postgresql\n"},
    {"openapi.yaml", false,
     "password:\n"
     "  type: string\n"
     "  description: The password of the user\n"
     "tokenUrl: https://auth.test/oauth/token\n"},
    {"vars.yml", false,
     "db_password: \"{{ vault_db_password }}\"\n"
     "api_token: !vault |\n"
     "  $ANSIBLE_VAULT;1.1;AES256\n"
     "  ¤h64\n"
     "sops_secret: ENC[AES256_GCM,data:¤b24,type:str]\n"},
    {"main.tf", false,
     "password = var.db_password\n"
     "token = random_password.main.result\n"
     "secret = file(\"a2.txt\")\n"},
    {"pom.xml", false,
     "<password>${env.MAVEN_PASSWORD}</password>\n"
     "<token/>\n"},
    {".ssh/config", true,
     "Host a\n"
     "  HostKeyAlgorithms sk-ecdsa-sha2-nistp256-cert-v01@openssh.com\n"
     "  PasswordAuthentication no\n"
     "  IdentityFile ~/.ssh/id_ed25519\n"},
    {"cert.pem", false,
     "-----BEGIN CERTIFICATE-----\n"
     "¤b64\n"
     "¤b64\n"
     "-----END CERTIFICATE-----\n"},
    {"localhost-key.pem", false,
     "-----BEGIN PRIVATE KEY-----\n"
     "¤b64\n"
     "¤b64\n"
     "¤b24\n"
     "-----END PRIVATE KEY-----\n"},
    {"render.c", false,
     "gsk_transform_to_2d_components(t);\n"
     "char *password = \"¤a20\";\n"
     "if (starts(pem, \"-----BEGIN PRIVATE KEY-----\") && ends(pem, \"-----END PRIVATE "
     "KEY-----\"))\n"},
    {"hub.py", false,
     "from hub import hf_hub_download_with_retries\n"
     "os.environ[\"npm_config_registry_for_tests\"]\n"},
    {"README.md", false, "Set AKIAIOSFODNN7EXAMPLE, or use https://user:password@host/.\n"},
    {"install.sh", false,
     "TOKEN=$1\n"
     "local secret=\"${2}\"\n"
     "password=`cat pw`\n"
     "echo \"Enter password: \"\n"},
};
