# elvish completion for calternal
use re
use str

set edit:completion:arg-completer[calternal] = {|program @words|
    var @lines = ((external $program) __complete $@words)
    var flag = ''
    re:find '^--[^=]+=' $words[-1] | each {|match| set flag = $match[text] }
    for line $lines[..-1] {
        var name @about = (str:split "\t" $line)
        edit:complex-candidate $flag$name &code-suffix=' ' &display=(str:join '  ' [$name $@about])
    }
    if (and (== (count $lines) 1) (has-value [:0 :16] $lines[-1])) {
        edit:complete-filename $words[-1]
    }
}
