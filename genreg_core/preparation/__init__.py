"""From a table and a spec to the rows, sets and design of one fit."""
