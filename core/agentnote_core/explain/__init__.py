"""Notes on a change and answers about it, written by a model from the patches and the recorded prompts."""
