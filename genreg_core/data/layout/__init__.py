"""Where the table lies among a file's rows: its header, and the rows that are not data."""
