"""The language server. Only `server` knows the protocol."""
