<?xml version="1.0" encoding="UTF-8"?>
<text>
  <string id="nameInfantryUnit">Jäger</string>
</text>
