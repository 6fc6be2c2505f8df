"""Packs a compiled IANA time zone database, which is in the public domain, into zoneinfo.zip.

Usage: python3 zoneinfo.py [FOLDER], where FOLDER is the newest tzdata's /usr/share/zoneinfo.
"""
import pathlib
import sys
import zipfile

# EST and MST lack the daylight saving that people mean by them, and Factory is no place.
OMITTED = {"EST", "MST", "Factory"}

folder = pathlib.Path(sys.argv[1] if len(sys.argv) > 1 else "/usr/share/zoneinfo")
lines = [line.split() for line in (folder / "tzdata.zi").read_text().splitlines()]
names = {words[1] for words in lines if words[0] == "Z"} | {words[2] for words in lines if words[0] == "L"}
with zipfile.ZipFile("zoneinfo.zip", "w") as archive:
    archive.comment = lines[0][-1].encode()  # The release, such as 2026f.
    for name in sorted(names - OMITTED):
        archive.writestr(zipfile.ZipInfo(name), (folder / name).read_bytes(), zipfile.ZIP_DEFLATED)
