<?xml version="1.0" encoding="UTF-8"?>
<resources>
  <dataFiles>
    <file id="unitsFile" path="data/units.xml"/>
    <file id="listsFile" path="data/lists.xml"/>
    <file id="bannersFile" path="data/banners.xml"/>
    <file id="settingsFile" path="data/settings.xml"/>
  </dataFiles>
  <media>
    <binary><resource id="badge" path="images/badge.txt"/></binary>
  </media>
  <lists>
    <group type="MovementType" fileID="listsFile"><resource id="movementTypes"/></group>
  </lists>
  <data>
    <group type="Settings" fileID="settingsFile"><resource id="settings"/></group>
    <group type="Banner" fileID="bannersFile"><resource id="banner"/></group>
  </data>
  <entities>
    <group id="units" type="Unit" fileID="unitsFile">
      <resource id="unitInfantry"/>
      <resource id="unitTank"/>
    </group>
  </entities>
  <xml><resource id="map" path="data/map.xml"/></xml>
  <text>
    <resource id="textUnits">
      <locale lang="en" path="text/en/units.xml"/>
      <locale lang="de" path="text/de/units.xml"/>
      <locale lang="de-AT" path="text/de-at/units.xml"/>
    </resource>
  </text>
</resources>
