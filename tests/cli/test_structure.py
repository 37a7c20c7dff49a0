#!/usr/bin/env python3
"""The rules of docs/architecture.md that can be read off the sources."""
import collections
import re
import unittest

from harness import SOURCE

SOURCES = {path.relative_to(SOURCE / "src"): path.read_text() for path in sorted((SOURCE / "src").glob("*/**/*.[ch]"))}
FOLDERS = re.findall(r"^\| `(\w+)/` \|", (SOURCE / "docs/architecture.md").read_text(), re.M)


class Structure(unittest.TestCase):
    def test_the_page_has_every_folder(self):
        self.assertEqual(sorted(FOLDERS), sorted({path.parts[0] for path in SOURCES}))

    def test_a_folder_includes_only_from_those_above_it(self):
        upward = [f"{path} includes from {folder}/" for path, text in SOURCES.items()
                  for folder in re.findall(r'^#include "(\w+)/', text, re.M)
                  if FOLDERS.index(folder) > FOLDERS.index(path.parts[0])]
        self.assertEqual(upward, [])

    def test_no_shared_name_has_two_definitions(self):
        places = collections.defaultdict(list)
        for path, text in SOURCES.items():
            for name in re.findall(r"^(?:typedef )?(?:struct|union|enum) (blc_\w+) \{", text, re.M):
                places[name].append(str(path))
        self.assertIn("blc_event", places)
        self.assertEqual({name: paths for name, paths in places.items() if len(paths) > 1}, {})

    def test_only_the_programs_print_or_exit(self):
        found = {path.parts[0] for path, text in SOURCES.items()
                 if re.search(r"(?<![\w.>])(printf|puts|perror|exit|abort)\(|\b(stdout|stderr)\b[,)]", text)}
        self.assertEqual(found, {"cli", "relay"})


if __name__ == "__main__":
    unittest.main()
