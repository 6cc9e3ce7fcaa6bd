"""Running commands that a model wrote, with no network, no secrets and no lasting writes.

`probe` chooses a sandbox and checks that it holds, and `runner` runs reproductions and tests in it. To add a sandbox,
implement `Sandbox` and list it in `probe.installed`.
"""
