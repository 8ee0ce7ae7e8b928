"""What a task is, how its documents become prompts and scores, and how a run is recorded. It knows no benchmark."""
