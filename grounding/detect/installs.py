"""Read package names out of install commands, where a rule is surer than the tagger."""

import re
from collections.abc import Iterator

# Only in code or at the start of a line: in running prose, ordinary words follow the packages.
_COMMAND = re.compile(
    r"""(?:^[ \t]*+(?:[$!%>][ ]?|RUN[ ])?|`|&&[ ]|(?<=:[ ]")|(?<=:"))(?:sudo[ ]|python3?[ ]-m[ ]|uv[ ])?
    (?:pip[3x]?|conda|mamba|poetry|uv|npm|pnpm|yarn|bun|cargo|gem|composer|brew|apt|apt-get|dnf|yum|apk|snap
        |choco|scoop|winget|vcpkg|dotnet|flutter[ ]pub)
    [ ](?:install|add|require|i)(?:[ ]package)?(?P<arguments>(?:[ ]++(?:\\\r?\n[ \t]*+)?[^\s`&|;#\\]++)++)""",
    re.VERBOSE | re.MULTILINE,
)
_PACKAGE = re.compile(r"""["']?(?P<name>(?:@[\w.-]+/)?[A-Za-z][\w./+-]*+)(?:$|[\[=<>~!@"',]|:[\d^~])""")
_FILE = re.compile(r".*\.(?:txt|whl|gz|zip|deb|rpm|toml|ya?ml)")
_TAKES_A_VALUE = frozenset(
    ("-r", "-c", "-e", "-n", "-i", "-t", "-F", "--channel", "--name", "--features", "--group", "--target")
)
_PROSE = frozenset(("and", "or", "to", "then", "for", "in", "is", "will", "with", "if", "on", "from"))


def installed_packages(text: str) -> Iterator[tuple[int, int]]:
    """The spans of the packages that `pip install`, `npm i` and the like name."""
    for command in _COMMAND.finditer(text):
        previous = ""
        for argument in re.finditer(r"\S+", command["arguments"]):
            if argument[0] in _PROSE:
                break
            package = _PACKAGE.match(argument[0])
            if package and previous not in _TAKES_A_VALUE and not _FILE.fullmatch(package["name"]):
                start = command.start("arguments") + argument.start() + package.start("name")
                yield start, start + len(package["name"].rstrip("."))
            previous = argument[0]
