<?xml version="1.0" encoding="UTF-8"?>
<text>
  <string id="nameInfantryUnit">Infantry</string>
  <string id="nameTankUnit">Tank</string>
  <string id="onFoot">on foot</string>
  <string id="onTracks">on tracks</string>
  <string id="motto"><![CDATA[
    Onward,<br/>
    ever onward
    & up
  ]]></string>
</text>
