"""The public verbs. They take files or objects, and join the layers below."""
