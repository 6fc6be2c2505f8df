# elvish completion for calternal
use re
use str

set edit:completion:arg-completer[calternal] = {|program @words|
    var @lines = ((external $program) __complete $@words 2>&-)
    var flag = (re:replace '^(--[^=]+=)?.*' '$1' $words[-1])
    var suffix = (if (has-value [:2 :6] $lines[-1]) { put '' } else { put ' ' })
    for line $lines[..-1] {
        var name @about = (str:split "\t" $line)
        edit:complex-candidate $flag$name &code-suffix=$suffix &display=(str:join '  ' [$name $@about])
    }
    if (and (== (count $lines) 1) (has-value [:0 :16] $lines[-1])) {
        var head = (re:replace '^(.*=|@)?.*' '$1' $words[-1])
        edit:complete-filename (str:trim-prefix $words[-1] $head) | each {|file| put $head$file[stem] }
    }
}
