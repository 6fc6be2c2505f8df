# powershell completion for calternal
Register-ArgumentCompleter -Native -CommandName calternal, calternal.exe -ScriptBlock {
    param($typed, $command, $cursor)
    # Words come from the parsed line, so one that holds a space stays whole.
    $elements = @($command.CommandElements | Where-Object { $_.Extent.StartOffset -lt $cursor })
    $words = @($elements | ForEach-Object { if ($_.Value -is [string]) { $_.Value } else { $_.Extent.Text } })
    if ($elements[-1].Extent.EndOffset -lt $cursor) {
        # Before 7.3, PowerShell drops an empty argument.
        $words += if ($PSNativeCommandArgumentPassing -in 'Standard', 'Windows') { '' } else { '""' }
    }
    $flag = if ($words[-1] -match '^--[^=]+=') { $Matches[0] }
    $rest = @($words | Select-Object -Skip 1)
    & $words[0] __complete @rest | Select-Object -SkipLast 1 | ForEach-Object {
        $name, $about = $_.Split([char]9)
        $text = "$flag$name"
        if ($words[-1] -ne '""' -and -not $text.StartsWith($words[-1], 'Ordinal')) { return }
        if ($text -notmatch '^[\w=/-]+$') {
            $text = "'" + [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($text) + "'"
        }
        [Management.Automation.CompletionResult]::new($text, $name, 'ParameterValue', "$name $about")
    }
}
