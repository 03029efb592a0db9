"""The browser labelling tool: a local server, and its page in `page/`."""
