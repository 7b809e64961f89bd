<settings>
  <title>Small Army</title>
  <background>0x102030</background>
  <fog>true</fog>
</settings>
