"""What the tests of reports and bundles share."""


def molecules(folder):
    """A file of 20 alcohols and 20 amines."""
    rows = [f"{'C' * length}{end},{end}" for length in range(1, 21) for end in "ON"]
    (path := folder / "chains.csv").write_text("\n".join(["smiles,label", *rows]))
    return path
