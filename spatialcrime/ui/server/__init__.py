"""Starting the server, and who may see it."""
