#!/bin/sh
# Writes windows.txt from the Go distribution's copy of the Unicode CLDR table
# windowsZones.xml. The first line is a comment, so every name follows a newline.
set -eu
{
	echo '# Windows zone names. From Unicode CLDR (windowsZones.xml, Unicode License v3) by way of the Go distribution; see windows.sh.'
	sed -n 's|^[[:space:]]*"\(.*\)":.*// \(.*\)$|\1=\2|p' "$(go env GOROOT)/src/time/zoneinfo_abbrs_windows.go" | LC_ALL=C sort
} >windows.txt
