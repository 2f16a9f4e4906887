#!/usr/bin/env python3
"""Runs clang-tidy on C++ files, several at a time as one translation unit.

Nearly all of its time goes into library headers, which files then share. A batch with any finding, or that does not
compile as one, is checked again file by file, and only that counts.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

BUILD = Path("build")
MOST_FILES = 12
DEFINITION = re.compile(
    r"^(?:(?:class|struct|enum class|namespace) (\w+)(?!::)\b"
    r"|using (?:\w+::)*(\w+)(?: =|;)"
    r"|[a-z\[A-Z][^=({\n]* (\w+)(?: =|[({]))",
    re.MULTILINE,
)


@dataclass
class Batch:
    flags: list[str]
    files: list[Path] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)


def names_in(text: str) -> dict[str, str]:
    """What a file defines, each with what must be the same for another file to define it too."""
    names = {}
    for found in DEFINITION.finditer(text):
        line = text[found.start() : text.find("\n", found.start())]
        may_repeat = line.startswith(("using ", "namespace "))
        names[found.group(found.lastindex or 0)] = line if may_repeat else text
    if opened := re.findall(r"^using namespace (?!std)\w+;", text, re.MULTILINE):
        names["using namespace"] = " ".join(opened)
    return names


def make_batches(files: list[Path]) -> list[Batch]:
    commands = {
        Path(entry["file"]): entry["command"] for entry in json.loads((BUILD / "compile_commands.json").read_text())
    }
    batches: list[Batch] = []
    for file in files:
        words = shlex.split(commands[file])
        flags = words[1 : words.index("-o")]
        text = file.read_text()
        names = names_in(text)
        if "foreach_target" in text:
            batches.append(Batch([], [file]))  # it includes itself
            continue
        for batch in batches:
            clashes = any(batch.names.get(name, own) != own for name, own in names.items())
            if batch.flags == flags and len(batch.files) < MOST_FILES and not clashes:
                break
        else:
            batch = Batch(flags)
            batches.append(batch)
        batch.files.append(file)
        batch.names |= names
    return sorted(batches, key=lambda batch: -len(batch.files))


def passes_as_one(tidy: list[str], number: int, batch: Batch) -> bool:
    if len(batch.files) == 1:
        return False
    unit = (BUILD / f"tidy_{number}.cpp").resolve()
    unit.write_text("".join(f'#include "{file}"\n' for file in batch.files))
    ours = "/(bench|boards|db|drivers|engine|examples|gui|tests)/.*[.][ch]pp$"
    command = [
        *tidy,
        f"--config-file={Path('.clang-tidy').resolve()}",
        f"--header-filter={ours}",
        "--extra-arg=-ferror-limit=0",
        str(unit),
        "--",
        *batch.flags,
    ]
    result = subprocess.run(command, cwd=BUILD, capture_output=True, text=True, check=False)
    unit.unlink()
    if result.returncode != 0:
        print(
            f"Checking {len(batch.files)} files one by one, after: {result.stdout.partition(os.linesep)[0]}", flush=True
        )
    return result.returncode == 0


def main() -> int:
    """The arguments are clang-tidy's command; the files come on standard input."""
    tidy = sys.argv[1:]
    batches = make_batches([Path(name).resolve() for name in sys.stdin.read().split()])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda entry: passes_as_one(tidy, *entry), enumerate(batches)))
        left = [file for batch, clean in zip(batches, passed, strict=True) if not clean for file in batch.files]
        results = pool.map(lambda file: subprocess.run([*tidy, "-p", str(BUILD), str(file)], check=False), left)
        return max((abs(result.returncode) for result in results), default=0)


if __name__ == "__main__":
    sys.exit(main())
