# bash completion for calternal

__start_calternal() {
    # Split the line by hand: eval would run any $(command) in it. Readline
    # replaces only what follows the first $kept characters of the last word.
    local line=${COMP_LINE:0:COMP_POINT} words=() word='' started='' quote='' kept=0 opened=0 char i
    for ((i = 0; i < ${#line}; i++)); do
        char=${line:i:1}
        if [[ $char == "\\" && $quote != "'" ]]; then
            i=$((i + 1))
            word+=${line:i:1}
        elif [[ $quote ]]; then
            if [[ $char == "$quote" ]]; then quote=''; else word+=$char; fi
        elif [[ $char == [\'\"] ]]; then
            quote=$char opened=${#word}
        elif [[ $char == [[:space:]] ]]; then
            [[ $started ]] && words+=("${word/#\~\//$HOME/}")
            word='' started='' kept=0
            continue
        else
            word+=$char
            [[ $char == [=:@] && ${COMP_WORDBREAKS-} == *"$char"* ]] && kept=${#word}
        fi
        started=1
    done
    [[ $quote ]] && kept=$opened

    local program flag='' name directive=0 apostrophe="'\\''"
    program=$(type -P "${words[0]}") || program=calternal
    [[ $word == --*=* ]] && flag=${word%%=*}=
    COMPREPLY=()
    while IFS=$'\t' read -r name _; do
        if [[ $name =~ ^:[0-9]+$ ]]; then
            directive=${name#:}
            continue
        fi
        name=$flag$name
        [[ $name == "$word"* ]] || continue
        name=${name:kept}
        case $quote in
        \') name=${name//\'/$apostrophe} ;;
        \") for char in "\\" '"' '$' '`'; do name=${name//"$char"/\\"$char"}; done ;;
        *) printf -v name %q "$name" ;;
        esac
        COMPREPLY+=("$name")
    done < <("$program" __complete "${words[@]:1}" "$word" 2>/dev/null)

    # Bash 3 has no compopt, and does without these refinements.
    ((directive & 2)) && compopt -o nospace 2>/dev/null
    ((directive & 4)) && compopt +o default 2>/dev/null
    return 0
}

complete -o default -F __start_calternal calternal
