# The same as task.yaml, under a name that users' YAML includes. A task's kind follows from its legal_* keys.
include: task.yaml
