"""The examples that test.py runs: the command, whether to run it, and whether under Valgrind."""

cpp_examples = [
    ("skyhop-minimal", "True", "True"),
    ("skyhop-swarm --nodes=12 --side=400 --flows=3 --duration=15", "True", "False"),
    ("skyhop-vehicles --duration=20", "True", "False"),
]
