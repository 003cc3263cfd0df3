"""Whether this is the whole of Lowtide, or `lowtide-client`, which has no servers."""

from importlib.util import find_spec

ONLY_THE_CLIENT = (
    "This command needs the whole of Lowtide, and only its client is installed.\n"
    "Run `pip uninstall lowtide-client`, and then `pip install .` at the root of Lowtide's repository, "
    "or install its git URL without `#subdirectory=client`."
)


def has_servers() -> bool:
    return find_spec("lowtide_hub") is not None
