"""Finding what a project needs in order to run, by the facts in `base/toolchain_table.py`.

`project` looks among the project's ignored files, and `installed` looks at the rest of the machine. Wherever there is
a list of `work_trees`, the project's own comes first.
"""
