<map width="8"/>
