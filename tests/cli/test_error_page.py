"""docs/errors.md quotes only words that the programs and their scripts say."""
import errno
import os
import re
import unittest

from harness import SOURCE

STRING = r'"(?:\\.|[^"\\])*"'
# A comment or a character, which may hold a quote; or strings that the compiler joins.
TOKEN = re.compile(rf"/\*.*?\*/|'(?:\\.|[^'\\])'|((?:{STRING}\s*)+)", re.S)


def source_texts():
    """The string literals of the source, one a line."""
    for path in (SOURCE / "src").rglob("*.[ch]"):
        for strings in filter(None, TOKEN.findall(re.sub(r"\bPRI[dux]\d+", '"u"', path.read_text()))):
            yield "".join(string[1:-1] for string in re.findall(STRING, strings))


def quotations(page):
    """The code spans in the first column of each table that is headed 'Words'."""
    for table in re.findall(r"^\| Words \|.*\n((?:\|.*\n)+)", page, re.M):
        for row in table.splitlines():
            yield from re.findall(r"`(.+?)`", row.split("|")[1])


class ErrorPage(unittest.TestCase):
    page = (SOURCE / "docs/errors.md").read_text()

    def test_each_quotation_is_in_the_source(self):
        said = "\n".join([*source_texts(), *map(os.strerror, errno.errorcode)])
        quoted = list(quotations(self.page))
        self.assertGreater(len(quoted), 200)
        directive = r"(?:%[.*\dz]*[sdu]\.?)+"  # or several, as in %s.%s; the page has three dots
        unsaid = [words for words in quoted
                  if not re.search(directive.join(map(re.escape, words.split("..."))), said)]
        self.assertEqual(unsaid, [], "a message has changed: change docs/errors.md too")

    def test_each_link_has_its_heading(self):
        anchors = {re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-"))
                   for heading in re.findall(r"^## (.*)", self.page, re.M)}
        self.assertEqual(set(re.findall(r"\]\(#(.*?)\)", self.page)), anchors)


if __name__ == "__main__":
    unittest.main()
