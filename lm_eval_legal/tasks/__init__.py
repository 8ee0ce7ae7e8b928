"""The three kinds of task, each joining a source, the protocol and a scorer. None of it needs the harness."""
