<?xml version="1.0" encoding="UTF-8"?>
<text>
  <string id="nameInfantryUnit">Infanterie</string>
  <string id="nameTankUnit">Panzer</string>
  <string id="onFoot">zu Fuß</string>
  <string id="onTracks">auf Ketten</string>
</text>
