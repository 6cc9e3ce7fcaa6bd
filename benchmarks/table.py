"""The benchmarks' output."""


def row(name, value, unit, ratio=None, of=""):
    print(f"{name:<48}{value:>9,.1f} {unit:<3}" + (f"{ratio:>7.2f}x {of}" if ratio else ""), flush=True)
