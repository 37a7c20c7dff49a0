"""The TLS keys of an option file, and connections that use TLS.

To try another Connector/C, put its folder in RELAY_LIBRARY_PATH.
"""
import hashlib
import os
import shutil
import ssl
import tempfile
from pathlib import Path

from link import Link
from services import RELAY, Database, Relay, servers

PROGRAM = ["env", f"LD_LIBRARY_PATH={os.environ.get('RELAY_LIBRARY_PATH', '')}", RELAY]


def make_certificates(folder):
    """Two authorities. The first has signed server.pem, for 127.0.0.1, and client.pem, and has revoked the former."""
    def openssl(words):
        servers.run("env", "-C", folder, "openssl", *words.split())

    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for name in "ca", "other":
        openssl(f"req -x509 {new_key} -days 2 -subj /CN={name} -keyout {name}.key -out {name}.pem")
    for name in "server", "client":
        openssl(f"req -x509 {new_key} -days 2 -subj /CN={name} -CA ca.pem -CAkey ca.key -keyout {name}.key "
                f"-out {name}.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false")
    (folder / "index").touch()
    (folder / "ca.cnf").write_text("[ca]\ndefault_ca=own\n[own]\ndatabase=index\ndefault_md=sha256\n")
    openssl("ca -config ca.cnf -cert ca.pem -keyfile ca.key -revoke server.pem")
    openssl("ca -config ca.cnf -cert ca.pem -keyfile ca.key -gencrl -crldays 2 -out revoked.crl")
    for name in "ca", "other":
        (folder / name).mkdir()
        shutil.copy(folder / f"{name}.pem", folder / name)
        openssl(f"rehash {name}")


class TlsTest(servers.ServerTest):
    def options(self, keys):
        lines = keys.format(tls=getattr(self, "tls", ""), link=self.link.own_port).split()
        return self.write("keys.cnf", self.server.option_file.read_text() + "\n".join(lines))

    def setUp(self):
        super().setUp()
        self.link = Link(self.server.port)
        self.addCleanup(self.link.close)

    def attempt(self, keys):
        return servers.attempt(*PROGRAM, "--listen=none", "--until-end", f"--source={self.options(keys)}")

    def connects(self, *cases):
        for keys in cases:
            with self.subTest(keys):
                servers.output(self.attempt(keys))

    def refuses(self, keys, cause, status=1):
        with self.subTest(keys):
            done = self.attempt(keys)
            self.assertRegex(done.stderr.decode(), cause)
            self.assertEqual(done.returncode, status)


class WithTls(TlsTest):
    """The account is let in only over TLS."""

    flavors = ["mysql80", "mysql84", "mysql9", "mariadb11"]  # Those that have TLS by default.

    @classmethod
    def setUpClass(cls):
        cls.tls = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.tls)
        make_certificates(cls.tls)
        cls.server = Database(cls.flavor, 1, f"--ssl-ca={cls.tls}/ca.pem", f"--ssl-cert={cls.tls}/server.pem",
                              f"--ssl-key={cls.tls}/server.key")
        cls.addClassCleanup(cls.server.stop)

    def setUp(self):
        super().setUp()
        self.require("SSL")

    def require(self, what):
        self.server.rows(f"ALTER USER relay@'127.0.0.1' REQUIRE {what}")

    def test_these_keys_give_tls(self):
        self.connects("", "ssl", "enable-ssl", "ssl ssl-verify-server-cert=0", "loose-ssl-mode=REQUIRED",
                      "ssl_mode=preferred", "ssl-mode=REQUIRED ssl-ca={tls}/other.pem", "skip-ssl ssl-ca={tls}/ca.pem",
                      "ssl-fips-mode=OFF ssl-ca=")

    def test_these_keys_give_none(self):
        for keys in "ssl-mode=DISABLED", "skip-ssl", "ssl=0", "ssl-ca={tls}/ca.pem loose-disable-ssl":
            self.refuses(keys, "1045")

    def test_the_authority_is_checked(self):
        for keys in ("ssl-ca={tls}/NAME.pem", "ssl-mode=VERIFY_CA ssl-capath={tls}/NAME host=localhost",
                     "ssl-mode=VERIFY_IDENTITY ssl-ca={tls}/NAME.pem", "ssl-verify-server-cert ssl-ca={tls}/NAME.pem"):
            self.connects(keys.replace("NAME", "ca"))
            self.refuses(keys.replace("NAME", "other"), "2026.*certificate")
        self.refuses("ssl-mode=VERIFY_IDENTITY", "2026.*not trusted")
        self.refuses("ssl-ca={tls}/ca.pem ssl-crl={tls}/revoked.crl", "2026.*revoked")

    def test_the_name_is_checked(self):
        for keys in "ssl-mode=VERIFY_IDENTITY", "ssl-mode=REQUIRED ssl-verify-server-cert":
            self.refuses(keys + " ssl-ca={tls}/ca.pem host=localhost", "not for the host localhost")

    def test_a_fingerprint_is_checked(self):
        for name, check in ("server", self.connects), ("client", lambda keys: self.refuses(keys, "(?i)fingerprint")):
            certificate = ssl.PEM_cert_to_DER_cert((self.tls / f"{name}.pem").read_text())
            digest = hashlib.sha256 if "RELAY_LIBRARY_PATH" in os.environ else hashlib.sha1
            check(f"ssl-fp={digest(certificate).hexdigest()}")

    def test_versions_and_ciphers(self):
        client = "ssl-cert={tls}/client.pem ssl-key={tls}/client.key "  # MySQL's REQUIRE CIPHER needs one.
        for cipher, keys in (("TLS_CHACHA20_POLY1305_SHA256", "tls-ciphersuites="),
                             ("ECDHE-ECDSA-AES128-GCM-SHA256", "tls-version=TLSv1.2 ssl-cipher=")):
            self.require(f"CIPHER '{cipher}'")
            self.refuses(client, "1045")
            self.connects(client + keys + cipher)
        self.refuses("tls-version=TLSv1", "tls-version does not allow")

    def test_a_client_certificate(self):
        self.require("X509")
        self.refuses("ssl", "1045")
        self.connects("ssl-cert={tls}/client.pem ssl-key={tls}/client.key")

    def test_keys_in_an_included_file_count(self):
        (self.folder / "conf.d").mkdir()
        self.write("conf.d/tls.cnf", f"[client-mariadb]\nssl-ca={self.tls}/other.pem\n")
        for line in f"!include {self.folder}/conf.d/tls.cnf", f"!includedir {self.folder}/conf.d/":
            options = self.write("outer.cnf", self.server.option_file.read_text() + line)
            done = servers.attempt(*PROGRAM, "--listen=none", "--until-end", f"--source={options}")
            self.assertRegex(done.stderr.decode(), "2026.*certificate")

    def test_what_cannot_be_honoured_is_an_error(self):
        for keys, cause in (("ssl-mode=VERIFY", "keys.cnf:6: ssl-mode"), ("ssl=maybe", "not ON or OFF"),
                            ("tls-version=1.2", "not a list"), ("ssl-fips-mode=STRICT", "FIPS"),
                            ("loose-tls-sni-servername=db", "cannot be honoured"),
                            ("ssl-mode=VERIFY_CA", "needs ssl-ca"), ("ssl-ca=/nowhere", "/nowhere: cannot read")):
            self.refuses(keys, cause, status=2)

    def test_outlasts_cuts_and_stops_cleanly(self):
        self.server.execute("CREATE TABLE t (id INT)")
        relay = Relay(self.folder, "-fjson", f"--source={self.options('port={link} ssl-ca={tls}/ca.pem')}",
                      f"--state={self.folder}/state")
        relay.command[:1] = PROGRAM
        self.addCleanup(relay.kill)
        relay.start().wait_until_running()
        self.link.cut_after(1, 300)  # the stream, and then a handshake
        self.server.execute("INSERT INTO t VALUES (101)")
        relay.wait_for(lambda: not self.link.cuts and b"101" in (self.folder / "out").read_bytes(), "the row")
        said = relay.said()
        for _ in range(3):
            relay.stop()
            relay.start().wait_until_running()
        self.assertEqual(relay.said(), said)


class WithoutTls(TlsTest):
    flavors = [*servers.MYSQLS, "mariadb"]  # The client of MariaDB 11 refuses such a server.

    @classmethod
    def setUpClass(cls):
        cls.server = Database(cls.flavor, 1, "--tls-version=" if cls.flavor in ("mysql84", "mysql9") else "--skip-ssl")
        cls.addClassCleanup(cls.server.stop)

    def test_plain_text_only_if_the_keys_allow_it(self):
        self.connects("port={link}", "ssl-mode=PREFERRED", "tls-version=TLSv1.3", "ssl-verify-server-cert=0")
        self.assertNotIn(b"s3cr", self.link.sent)
        self.link.sent = b""
        for keys in "ssl", "ssl-mode=REQUIRED", "ssl-ca=/dev/null", "ssl-verify-server-cert", "ssl-fp=00":
            self.refuses("port={link} " + keys, "2026.* is required")
        self.assertEqual(self.link.sent, b"")


if __name__ == "__main__":
    servers.main()
