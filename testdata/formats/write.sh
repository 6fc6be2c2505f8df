# Fills an empty Home, and the configuration and state of the current folder.
act() { calternal action "$@" --confirm --json >>log; }
field() { name=$1; shift; calternal action "$@" --confirm --jq ".$name"; }
mkdir secrets

act preferences update --time-zone Europe/Berlin
act users set-quota "$(field user.id users create --name member)" --bytes 5000000
act invitations create --name guest
field token account create-app-password --name scanner --prefixes Projects >secrets/password

calternal put large.txt /
calternal put still.jpg Photos/
act photos add-to-album "$(field id photos create-album --name Garden)" --photo-ids "$(field id files stat Photos/still.jpg)"
field secret links create --path large.txt >secrets/link
act uploads create --tus-resumable 1.0.0 --upload-length 10 --upload-metadata 'path aGFsZi50eHQ=' --body aGVsbG8=

act notebooks create --name Projects
act notebooks archive "$(field id notebooks create --name Old)"
printf -- '---\nplace: Café\n---\nBuy walnut boards. #wood\n' >Shed.md
calternal put Shed.md Projects/
calternal note append Shed 'Paint the door.'
shed=$(field id files stat Projects/Shed.md)
act reminders create "$shed" --if-match "$(field etag notes get "$shed")" --block Paint --at 2026-03-05T09:00
calternal note new Scrap --body 'Thrown away.'
calternal rm Scrap.md --confirm
act tasks create --title 'Pay the rent' --due 2026-03-04T09:00 --reminders 15m --tags wood
act tags rename --from wood --to timber
act search create --name Boards --query walnut

work=$(field id calendar create-calendar --name Work)
act calendar create-event --calendar Work --title Standup --start 2026-03-23T09:00 --end 15m --rrule 'FREQ=WEEKLY;COUNT=2'
field secret calendar create-feed --calendar Work --label Team >secrets/feed
act system allow-outbound --address 127.0.0.1
calternal calendar subscription-add "$FEED" --name Holidays
act mail add-account --input @mail.json

act doc create --title Letter --content 'Dear all'
book=$(field id sheet create --name Costs)
act sheet import "$book" --csv Tea,2
act sheet create-version "$book" --label First
act slide add-slide "$(field id slide create --name Talk)" --title Welcome
act mindmap add-node "$(field id mindmap create --name Ideas)" --text Compost
board=$(field id kanban create --name Jobs)
act kanban add-comment "$board" "$(field id kanban create-card "$board" --title 'Buy nails')" --text Ordered
form=$(field id form create --name Survey)
act form add-field "$form" --key dish --label Dish
field link form publish "$form" | act form respond --field-file link=- --answers '{"dish": "Soup"}'
poster=$(field id image-project create --name Poster)
asset=$(field id image-project add-asset "$poster" --field-file data=still.jpg)
act image-project commit "$poster" --expected-revision 0 \
	--document '{"width": 800, "height": 600, "layers": [{"type": "image", "assetId": "'"$asset"'"}]}'
flow=$(field id workflow create --name Flow)
act workflow update "$flow" --expected-version 1 \
	--steps '{"key": "plan", "action": "create_note", "input": {"body": {"title": "Plan"}}, "waitSeconds": 3600}'
act workflow activate "$flow"
act workflow run "$flow"

calternal agent create --name assistant >secrets/agent
calternal agent grant assistant calendar "$work"
act agents create-space --name Launch
act agents add-resource Launch calendar "$work"
act agents join Launch assistant --role editor
act agents open-conversation assistant
act agents update-app mindmap --state disabled
act agents enable-apps --apps mindmap
CALTERNAL_TOKEN=$(cat secrets/agent) calternal agent call arinova.calendar.create_calendar '{"name": "Trips"}' --id one --confirm

calternal token create --name bot --scope documents:read --scope documents:write --collection Projects >secrets/bot
calternal note new Draft --folder Projects --body 'To be moved.'
calternal mv Projects/Draft.md Projects/Final.md
CALTERNAL_TOKEN=$(cat secrets/bot) calternal action automation preview --idempotency-key one \
	--operation create --path /Projects/One.md --content One --confirm

calternal token create --name laptop --scope data --scope account --scope admin >secrets/owner
unset CALTERNAL_TOKEN CALTERNAL_TOKEN_SERVER
calternal login "$CALTERNAL_SERVER" --profile home --with-token --store file <secrets/owner
unset CALTERNAL_SERVER
calternal registry import openapi.yaml --output registry.json
calternal profile add shop --server https://shop.example --registry registry.json
calternal profile add folder --local data

calternal sync add synced Projects --name projects
calternal sync run projects
echo 'Buy nails.' | calternal --server https://away.example outbox add create /Bot/Plan.md - --key plan-1
calternal backup create backup.tar
