CALL dbgen(sf = {{scale}});
