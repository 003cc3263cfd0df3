"""Run the sample target. Its code is in cli/lowtide_cli/demo/target.py, since the installed demo needs it too."""

import typer

from lowtide_cli.demo.target import serve

if __name__ == "__main__":
    typer.run(serve)
