_kubectl_kondor() {
    local line=${COMP_LINE:0:COMP_POINT} words offer
    # Not COMP_WORDS, which has --flag=value as three words.
    read -ra words <<<"$line"
    [[ $line == *' ' ]] && words+=('')
    COMPREPLY=()
    while IFS=$'\t' read -r offer _; do
        case $offer in
            :0) compopt -o default ;;
            :*) ;;
            *) COMPREPLY+=("$offer") ;;
        esac
    done < <(kubectl-kondor __complete "${words[@]:1}")
}
complete -F _kubectl_kondor kubectl-kondor
