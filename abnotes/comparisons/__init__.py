"""The tests and models, one statistical idea to a module, each with its Bayesian twin."""
