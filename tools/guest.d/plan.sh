# shellcheck shell=bash
# Reads tests/plan.txt, which says where each end-to-end file runs.

plan_file=tests/plan.txt
default_configs=7.x,stock-ubuntu,6.1,6.12,7.x-nolsm

# plan FILE routine|remaining|all [CONFIG]: prints "FILE CONFIG CPUS" for each run of the file, or
# only for those on CONFIG.
plan() {
    local file=$1 scope=$2 only=${3:-} row routine remaining counts all extra configs config count
    row=$(awk -v file="$file" '"tests/" $1 == file' "$plan_file")
    [[ $row ]] || die "$file has no row in $plan_file; add one that says where it runs"
    read -r _ routine remaining counts all extra <<<"$row"
    [[ $all && ! $extra && $row != *$'\n'* ]] ||
        die "$file needs one row of five columns in $plan_file, with no space after a comma"
    case $scope in
    routine) configs=$routine counts=${counts%%,*} ;;
    remaining) configs=$remaining counts=${counts%%,*} ;;
    all) configs=$all ;;
    esac
    [[ $configs != any ]] || configs=${only:-$default_configs}
    [[ $configs != - ]] || return 0
    for config in ${configs//,/ }; do
        [[ ! $only || $config == "$only" ]] || continue
        for count in ${counts//,/ }; do
            echo "$file $config $count"
        done
    done
}
