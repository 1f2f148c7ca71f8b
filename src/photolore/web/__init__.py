"""The web page and its HTTP interface: parse, call Library, present."""
