# The `send` line, as the compiler reads it.
load cli

@test "send lines survive compiling and dumping" {
    printf '%s\n' 'send A B to api.example.com "GET *.example.com:8443/v1/*" http://localhost:4873' \
        'send @ssh to deploy@build.example.com' 'send @github to "MUTATION api.github.com/graphql/createGist"' >t.policy
    envfence compile t.policy -o t.efc
    envfence compile t.efc --dump >u.policy
    same "$(envfence compile u.policy --dump)" "$(<u.policy)"
    grep -F '"GET *.example.com:8443/v1/*"' u.policy
    grep -F deploy@build.example.com u.policy
}

@test "a mistyped send is an error, and never a wider rule" {
    refuses 'send TOKEN' 'send NAME... to TARGET...'
    refuses 'send TOKEN to' 'send NAME... to TARGET...'
    refuses 'send TOKEN to *' 'any host'
    refuses 'send TOKEN to GET api.example.com' 'double quotes'
    refuses 'send TOKEN to api.example.com except admin.example.com' 'no host'
    refuses 'send TOKEN to alice@api.example.com' 'has a user'
    refuses 'send *_TOKEN to api.example.com' 'no wildcard'
    refuses 'send @githib to api.github.com' "did you mean '@github'"
    refuses 'send @ssh to build.example.com/path' 'goes to a host'
    refuses 'send @github to "MUTATION api.github.com/graphql"' "a mutation's name"
}
