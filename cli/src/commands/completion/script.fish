function __kubectl_kondor
    set -l word (commandline -ct)
    set -l flag (string match -r -- '^-[^=]*=' "$word")
    for offer in (kubectl-kondor __complete (commandline -opc)[2..] "$word")
        switch $offer
            case :0
                __fish_complete_path "$word"
            case ':*'
            case '*'
                printf '%s\n' "$flag$offer"
        end
    end
end
complete -c kubectl-kondor -f -a '(__kubectl_kondor)'
