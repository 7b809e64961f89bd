<data>
  <banner id="banner" imageID="badge"><stripe colour="red"/></banner>
</data>
