#!/usr/bin/env python3
"""Encrypted logs convert as the text does that their server decrypted them to."""
import gzip
import re
import stat
import struct
import unittest

import harness
from harness import TESTDATA, convert, json_lines, run
from test_archives import tar

FOLDER = TESTDATA / "encrypted"
KINDS = ["plugin", "component", "cbc", "ctr"]


def keys(*kinds):
    return [f"--keyring={FOLDER / kind}.keys" for kind in kinds] + [f"--keyring-password-file={FOLDER}/ctr.password"]


def log(kind):
    return (FOLDER / f"{kind}.bin").read_bytes()


def changes(*arguments, **options):
    return [{**change, "file": None} for change in json_lines(*arguments, **options)]


class Logs(harness.TestCase):
    def test_changes_and_their_positions_are_the_servers(self):
        for kind in KINDS:
            with self.subTest(kind):
                self.assertNotIn(b"customers", log(kind))
                self.assertEqual(changes(*keys(kind), FOLDER / f"{kind}.bin"), changes(FOLDER / f"{kind}.txt"))

    def test_in_an_archive_and_with_the_keys_of_other_servers(self):
        for kind in KINDS:
            archive = self.write("logs.tar.gz", gzip.compress(tar([("bin.000002", log(kind))])))
            self.assertEqual(changes(*keys(*KINDS), archive), changes(FOLDER / f"{kind}.txt"))

    def test_joined_with_plain_logs_and_others(self):
        plain = TESTDATA / "mysql84" / "statements.bin"
        paths = [plain, *(FOLDER / f"{kind}.bin" for kind in ("cbc", "plugin", "component", "ctr", "cbc")), plain]
        options = ["--allow=gaps", *keys(*KINDS)]
        self.assertEqual(changes(*options, stdin=b"".join(path.read_bytes() for path in paths)),
                         changes(*options, *(path.with_suffix(".txt") for path in paths)))

    def test_a_cut_is_a_cut_and_keeps_the_whole_transactions(self):
        for kind in "plugin", "cbc", "ctr":
            whole = changes(*keys(kind), stdin=log(kind))
            commit = int(re.findall(rb"# at (\d+)\n.*Xid", (FOLDER / f"{kind}.txt").read_bytes())[-1])
            for more in 3, 19, 20, 25:
                cut = log(kind)[:commit + more + 512 * (kind == "plugin")]
                self.assert_stops("ends inside an event", *keys(kind), stdin=cut)
            self.assertEqual(changes("--allow=truncated", *keys(kind), stdin=cut), whole[:-3])

    def test_damage_is_damage(self):
        for kind in "plugin", "cbc":
            data = bytearray(log(kind))
            data[2000] ^= 1
            self.assertNotIn(b"key", self.assert_stops("damaged", *keys(kind), stdin=bytes(data)).stderr)

    def test_the_output_is_no_more_readable_than_the_keys(self):
        key_file, script = self.write("keys", (FOLDER / "cbc.keys").read_bytes()), self.folder / "script"
        key_file.chmod(0o600)
        run(f"--keyring={key_file}", "-o", script, FOLDER / "cbc.bin", umask=0)
        self.assertEqual(stat.S_IMODE(script.stat().st_mode), 0o600)
        self.assert_stops("would replace a file of keys", f"--keyring={key_file}", "-o", key_file, status=2)


class Keys(harness.TestCase):
    def refused(self, pattern, kind, *options, status=1):
        done = self.assert_stops(pattern, "--format=json", *options, FOLDER / f"{kind}.bin", status=status)
        self.assertEqual(done.stdout, b"")
        self.assertNotRegex(done.stderr, rb"damaged|[0-9A-Fa-f]{16}")

    def with_keys(self, contents):
        return f"--keyring={self.write('keys', contents)}"

    def test_without_a_keyring(self):
        for kind in KINDS:
            self.refused("encrypted: give --keyring", kind)

    def test_a_missing_key_is_named_and_an_older_keyring_helps(self):
        self.refused("needs the key MySQLReplicationKey_[-0-9a-f]+_1, which the keyring lacks", "plugin",
                     *keys("plugin-rotated"))
        self.assertEqual(convert(*keys("plugin-rotated", "plugin"), stdin=log("plugin")),
                         convert(FOLDER / "plugin.txt"))
        self.refused("needs MariaDB's key 1", "cbc", *keys("plugin"))

    def test_a_wrong_key(self):
        ring = re.sub("[0-9A-F]{64}", "AB" * 32, (FOLDER / "component.keys").read_text())
        self.refused("is not the one that encrypted", "component", self.with_keys(ring))
        self.refused("key 1 in the keyring is not the one", "cbc", *keys("ctr"))

    def test_the_password_of_a_key_file(self):
        locked = f"--keyring={FOLDER}/ctr.keys"
        self.refused("--keyring-password-file", "ctr", locked, status=2)
        self.refused("password does not open", "ctr", locked, f"--keyring-password-file={self.write('word', 'open')}")
        saved = self.write("word", "open sesame\r\n")
        self.assertEqual(convert(locked, f"--keyring-password-file={saved}", stdin=log("ctr")),
                         convert(FOLDER / "ctr.txt"))

    def test_key_files_as_editors_save_them_and_from_a_pipe(self):
        for kind, change in [("cbc", lambda text: "\ufeff" + text.replace("\n", " \r\n")),
                             ("component", lambda text: re.sub(r'([{,]|":)', r"\1\r\n  ", text))]:
            saved = change((FOLDER / f"{kind}.keys").read_text()).encode()
            self.assertEqual(convert("--keyring=/dev/stdin", FOLDER / f"{kind}.bin", stdin=saved),
                             convert(FOLDER / f"{kind}.txt"))

    def test_what_is_no_keyring(self):
        plugin = (FOLDER / "plugin.keys").read_bytes()
        for contents, pattern in [('{"path": "/var/lib/ring"}', "not a keyring"), ("", "not a keyring"),
                                  (f"1;{'ab' * 16}\n2;{'cd' * 15}\n", "keys:2: a key must be"),
                                  (plugin[:100], "cut short"), (plugin[:24] + struct.pack("<Q", 3) * 9, "cut short"),
                                  ((FOLDER / "component.keys").read_bytes()[:-1], "cut short")]:
            self.refused(pattern, "cbc", self.with_keys(contents))
        self.refused("larger than the limit", "cbc", "--keyring=/dev/zero")


if __name__ == "__main__":
    unittest.main()
