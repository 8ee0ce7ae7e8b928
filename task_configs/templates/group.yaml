# The harness shows a version for a group too. It is the highest among the kinds of task.
metadata: {version: 3}
