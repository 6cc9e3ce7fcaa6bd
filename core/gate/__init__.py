"""The gate behind `negotiator check`. Read `decision.py` first: it states the whole algorithm.

1. Load: `load.py` reads git and the store on demand, behind the two Protocols in `facts.py`.
2. Decide: `decision.judge` returns a `GateResult` with a typed reason, and does no I/O.
3. Explain: `explain.py` puts the result into words, with the advice from `usecases/advice.py`.
"""
