# fish completion for calternal

function __calternal_complete
    set -l words (commandline -opc | string replace -r '^~/' $HOME/)
    set -l typed (commandline -ot)
    set -l program calternal
    command -q -- $words[1]; and set program $words[1]
    set -e words[1]
    set -l lines (command $program __complete $words "$typed" 2>/dev/null)
    if set -q lines[2]
        set -l flag (string match -r -- '^--[^=]+=' "$typed")
        printf '%s\n' "$flag"$lines[1..-2]
    else if contains -- "$lines" :0 :16
        set -l head (string match -r -- '^.*=|^@' "$typed")
        set -l path (string replace -r -- '^.*=|^@' '' "$typed")
        printf '%s\n' "$head"(__fish_complete_path "$path")
    end
end

complete -c calternal -e
complete -c calternal -f -a '(__calternal_complete)'
