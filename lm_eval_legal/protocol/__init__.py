"""How a document becomes a prompt, and how that is recorded."""
