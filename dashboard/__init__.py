"""The Dash page, its store, jobs, access rules and the command line. Does no statistics."""
