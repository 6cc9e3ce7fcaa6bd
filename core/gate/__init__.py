"""The gate behind `negotiator check`. Read `decision.py` first: it states the whole algorithm.

1. Load: `load.py` reads git and the store on demand, behind the two Protocols in `facts.py`.
2. Decide: `decision.judge` returns a `GateResult` with a typed reason, and does no I/O.
3. Explain: `remedies.py` finds the commands that get past a failure, and `explain.py` puts both into words.
"""
