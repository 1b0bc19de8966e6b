#compdef kubectl-kondor
_kubectl-kondor() {
    local -a offers=("${(@f)$(kubectl-kondor __complete "${(@Q)words[2,CURRENT]}")}")
    compset -P 1 '-*='
    if [[ $offers[-1] == :0 ]]; then
        _files
    else
        offers=("${(@)offers[1,-2]/$'\t'/:}")
        _describe kubectl-kondor offers
    fi
}
if [[ $funcstack[1] == _kubectl-kondor ]]; then
    _kubectl-kondor
else
    compdef _kubectl-kondor kubectl-kondor
fi
