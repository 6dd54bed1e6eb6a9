"""The doors to graphclue: the MCP server, the command line and the scripted clients."""
