"""Expands each case on stdin with dateutil, and prints its UTC instants on a line."""
import json
import os
import sys
import zipfile
from datetime import datetime, timezone
from zoneinfo import ZoneInfo

import dateutil.rrule

STAMP = "%Y%m%dT%H%M%S"
# These are the rules that the test uses. The machine's own may differ.
ZONES = zipfile.ZipFile(os.environ["ZONEINFO"])

for case in json.load(sys.stdin):
    start, since, end = (datetime.strptime(case[key], STAMP) for key in ("Start", "From", "To"))
    zone = ZoneInfo.from_file(ZONES.open(case["Zone"]))
    # dateutil would search to the year 9999 for an occurrence that never comes.
    dateutil.rrule.datetime.MAXYEAR = end.year + 1
    found = []
    for at in dateutil.rrule.rrulestr(case["Rule"], dtstart=start.replace(tzinfo=zone)):
        if at.replace(tzinfo=None) >= end:
            break
        if at.replace(tzinfo=None) >= since:
            found.append(at.astimezone(timezone.utc).strftime(STAMP))
    print(" ".join(found))
