<?xml version="1.0" encoding="UTF-8"?>
<data>
  <entity id="unitInfantry">
    <components>
      <component classID="look">
        <nameID>textUnits/nameInfantryUnit</nameID>
        <badgeID>badge</badgeID>
        <movementTypeID>movementTypes/onFoot</movementTypeID>
      </component>
      <component classID="stats"><strength>6</strength></component>
    </components>
  </entity>
  <entity id="unitTank">
    <components>
      <component classID="look">
        <nameID>textUnits/nameTankUnit</nameID>
        <movementTypeID>movementTypes/onTracks</movementTypeID>
      </component>
      <component classID="stats"><strength>14</strength></component>
    </components>
  </entity>
</data>
