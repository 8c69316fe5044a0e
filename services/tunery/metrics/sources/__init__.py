"""Where the bytes come from: a file, a folder of event files or an endpoint, each read from a cursor."""
