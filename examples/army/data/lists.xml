<?xml version="1.0" encoding="UTF-8"?>
<data>
  <list id="movementTypes">
    <item id="onFoot">
      <properties><nameID>textUnits/onFoot</nameID></properties>
      <sets><terrain><plains>0</plains><hills>-1</hills></terrain></sets>
    </item>
    <item id="onTracks">
      <properties><nameID>textUnits/onTracks</nameID></properties>
      <sets><terrain><plains>1</plains><hills>-2</hills></terrain></sets>
    </item>
  </list>
</data>
