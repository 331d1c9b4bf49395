"""`python -m paper RUNS DESTINATION [--quick]`, the last step of reproduce.sh."""

import sys
import textwrap
from pathlib import Path

from csbench.core.atomic import write_atomically
from paper import page
from paper.claims import judge
from paper.publish import Publication


def main(runs: Path, destination: Path, is_quick: bool) -> None:
    publication = Publication(runs)
    files = publication.files | {"README.md": page.markdown(publication, is_quick)}
    for name, content in files.items():
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(destination / name, content)
    for claim in judge(publication.tables):
        evidence = textwrap.fill(claim.evidence, 100, initial_indent="  ", subsequent_indent="  ")
        print(f"{claim.text}: {claim.verdict.upper()}\n{evidence}")
    print(f"\nThe figures, tables and verdicts are in {destination / 'README.md'}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), "--quick" in sys.argv[3:])
