"""The relay, RabbitMQ and Tarantool as throw-away processes on loopback."""
import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "replay"))
import servers  # noqa: E402
from servers import harness  # noqa: E402

RELAY = harness.BUILD / "binlogconv-relay"
PATIENCE = 120  # Seconds. It only turns a hang into a failure.


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return result


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Database(servers.Server):
    """A server that also listens on a port, with the account relay, whose password needs quoting."""

    PASSWORD = "s3cr#t \"x"

    def __init__(self, flavor, server_id, *options):
        self.port = free_port()
        gtids = [] if flavor in servers.MARIADBS else ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]
        super().__init__(flavor, f"--port={self.port}", f"--server-id={server_id}", "--skip-name-resolve",
                         "--skip-slave-start", "--relay-log=relay", "--innodb-flush-log-at-trx-commit=2", *gtids,
                         *options)
        self.rows(f"SET sql_log_bin=0; CREATE USER relay@'127.0.0.1' IDENTIFIED BY '{self.PASSWORD}';"
                  "GRANT ALL ON *.* TO relay@'127.0.0.1'")
        self.option_file = self.folder / "client.cnf"
        quoted = self.PASSWORD.replace('"', '\\"')
        self.option_file.write_text(f'[client]\r\nhost = 127.0.0.1\r\nport={self.port}\r\nuser=relay # ours\r\n'
                                    f'password="{quoted}"\r\n')

    def control(self, action):
        servers.run(servers.HERE / "dbserver", action, self.folder)

    def restart(self):
        self.control("stop")
        self.control("resume")

    def crash_and_start(self):
        self.control("stop" if self.flavor == "mysql57" else "kill")  # Its DDL does not outlast a crash whole.
        self.control("resume")

    def place(self):
        """The options that start a relay at the present end of the logs."""
        log, size = self.rows("SHOW BINARY LOGS")[-1][:2]
        return [f"--from-log={log}", f"--from-position={size}"]


class Relay:
    """Its standard output and error are appended to folder/out and folder/err."""

    def __init__(self, folder, *arguments):
        self.folder, self.port, self.process = folder, free_port(), None
        self.command = [RELAY, f"--listen=127.0.0.1:{self.port}", *map(str, arguments)]

    def start(self):
        with open(self.folder / "out", "ab") as out, open(self.folder / "err", "ab") as err:
            self.process = subprocess.Popen(self.command, stdout=out, stderr=err, env=harness.environment())
        return self

    def said(self):
        return (self.folder / "err").read_text()

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self):
        self.check_alive()
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(PATIENCE) == 0, self.said()

    def check_alive(self):
        assert self.process.poll() is None, f"the relay ended with {self.process.returncode}: {self.said()}"

    def get(self, path, method="GET"):
        """(status, body); status 0 while nothing listens."""
        self.check_alive()
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", method=method)
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=10) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return 0, ""

    def wait_until_running(self):
        wait_for(lambda: "mysql2tarantool_state 2" in self.get("/metrics")[1], "the relay to run")

    def wait_for(self, condition, what):
        return wait_for(lambda: self.check_alive() or condition(), what)


class RelayTest(servers.ServerTest):
    """Tests that share a source, which has the tables d.items and d.plain when each starts."""

    TABLES = ("CREATE TABLE items (id INT PRIMARY KEY, n INT, note VARCHAR(40) CHARSET utf8mb4 UNIQUE);"
              "CREATE TABLE plain (n INT)")

    @classmethod
    def start_server(cls, server_id, *options):
        server = Database(cls.flavor, server_id, f"--ssl-ca={cls.tls}/ca.pem", f"--ssl-cert={cls.tls}/server.pem",
                          f"--ssl-key={cls.tls}/server.key", *options)
        cls.addClassCleanup(server.stop)
        return server

    @classmethod
    def setUpClass(cls):
        cls.tls = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.tls)
        for name, signer in ("ca", ""), ("server", "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:false"):
            servers.run("env", "-C", cls.tls, "openssl", *(
                f"req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={name} -keyout {name}.key -out {name}.pem "
                f"-addext subjectAltName=IP:127.0.0.1 {signer}").split())
        cls.server = cls.start_server(1)

    def setUp(self):
        super().setUp()
        self.server.execute(self.TABLES)

    def relay(self, *arguments):
        relay = Relay(self.folder, *arguments)
        self.addCleanup(relay.kill)
        return relay

    def catch_up(self, *arguments, status=0):
        """A run to the end of the logs. Returns its messages."""
        done = servers.attempt(RELAY, "--listen=none", "--until-end", *arguments)
        self.assertEqual(done.returncode, status, done.stderr.decode())
        self.assertNotIn(b"s3cr", done.stderr)
        return done.stderr.decode()

    def refuses(self, pattern, *arguments, status=1):
        said = self.catch_up(*arguments, status=status)
        self.assertRegex(said, pattern)
        return said

    def items(self):
        return [[int(key), int(n), None if note == "NULL" else note]
                for key, n, note in self.server.rows("SELECT id, n, note FROM d.items ORDER BY id")]


class Tarantool:
    SETUP = """
        box.cfg{listen='127.0.0.1:%d', log='log', memtx_memory=64*2^20}
        box.schema.user.create('repl', {password='secret', if_not_exists=true})
        box.schema.user.grant('guest', 'super', nil, nil, {if_not_exists=true})
        function make(name, engine, key)
            if box.space[name] then box.space[name]:drop() end
            box.schema.space.create(name, {engine=engine}):create_index('pk', key or {parts={1, 'integer'}})
            box.schema.user.grant('repl', 'read,write', 'space', name)
            return box.space[name]
        end
        io.open('ready', 'w'):close()"""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        folder.mkdir()
        (folder / "init.lua").write_text(self.SETUP % self.port)
        self.start()

    def start(self):
        (self.folder / "ready").unlink(missing_ok=True)
        self.process = subprocess.Popen(["tarantool", "init.lua"], cwd=self.folder, stdin=subprocess.DEVNULL,
                                        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_for((self.folder / "ready").exists, "Tarantool")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def crash_and_start(self):
        self.stop()
        self.start()

    def evaluate(self, lua):
        script = self.folder / "ask.lua"
        peer = f"require('net.box').connect('127.0.0.1:{self.port}')"
        script.write_text(f"local json = require('json'); json.cfg{{encode_number_precision=17}}\n"
                          f"print(json.encode({peer}:eval([[{lua}]]) or 0))\n"
                          "os.exit(0)")
        return json.loads(servers.run("tarantool", script))

    def tuples(self, space):
        return sorted(self.evaluate(f"return box.space.{space}:select()"))


class Rabbit:
    """A broker, and as much of an AMQP 0-9-1 client as it takes to declare a queue and read it."""

    def __init__(self, folder):
        self.folder, self.port, names_port = folder, free_port(), free_port()
        folder.mkdir()
        (folder / "rabbitmq.conf").write_text(f"listeners.tcp.1 = 127.0.0.1:{self.port}\n")
        (folder / "plugins").write_text("[].\n")
        (folder / "env.conf").write_text("")
        self.environment = {
            **os.environ, "HOME": str(folder), "ERL_EPMD_ADDRESS": "127.0.0.1", "ERL_EPMD_PORT": str(names_port),
            "ERL_FLAGS": "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
            **{f"RABBITMQ_{name}": str(value) for name, value in {
                "DIST_PORT": free_port(), "NODENAME": "scratch@localhost", "CONF_ENV_FILE": folder / "env.conf",
                "CONFIG_FILE": folder / "rabbitmq.conf", "ENABLED_PLUGINS_FILE": folder / "plugins",
                "MNESIA_BASE": folder / "db", "LOG_BASE": folder / "log", "PID_FILE": folder / "pid",
                "SERVER_ADDITIONAL_ERL_ARGS": "+S 1:1 +sbwt none"}.items()}}
        self.names = subprocess.Popen(["epmd", "-address", "127.0.0.1", "-port", str(names_port)])
        self.start()

    def start(self):
        with open(self.folder / "out", "wb") as out:
            self.process = subprocess.Popen(["/usr/lib/rabbitmq/bin/rabbitmq-server"], cwd=self.folder, stdout=out,
                                            stderr=out, stdin=subprocess.DEVNULL, env=self.environment)
        wait_for(lambda: accepts(self.port), "RabbitMQ")

    def stop(self):
        os.kill(int((self.folder / "pid").read_text()), signal.SIGKILL)
        self.process.wait(PATIENCE)

    def crash_and_start(self):
        self.stop()
        self.start()

    def close(self):
        self.stop()
        self.names.kill()
        self.names.wait()

    def control(self, *command):
        subprocess.run(["/usr/lib/rabbitmq/bin/rabbitmqctl", *command], env=self.environment, check=True,
                       stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)

    def frame(self):
        _, _, size = struct.unpack(">BHI", self.stream.read(7))
        return self.stream.read(size + 1)[:-1]

    def call(self, channel, method, arguments, answered=True):
        payload = struct.pack(">HH", *method) + arguments
        self.socket.sendall(struct.pack(">BHI", 1, channel, len(payload)) + payload + b"\xce")
        return self.frame() if answered else None

    def open_queue(self, queue):
        """Connect, and declare a durable queue, which the default exchange routes to by its name."""
        self.socket = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        self.stream = self.socket.makefile("rb")
        self.socket.sendall(b"AMQP\0\0\x09\x01")
        self.frame()
        self.call(0, (10, 11), b"\0\0\0\0\x05PLAIN\0\0\0\x0c\0guest\0guest\x05en_US")
        self.call(0, (10, 31), struct.pack(">HIH", 1, 131072, 0), answered=False)
        self.call(0, (10, 40), b"\x01/\0\0")
        self.call(1, (20, 10), b"\0")
        self.call(1, (50, 10), b"\0\0" + bytes([len(queue)]) + queue + b"\x02\0\0\0\0")

    def take_all(self, queue):
        self.open_queue(queue)
        bodies = []
        with self.socket, self.stream:
            while self.call(1, (60, 70), b"\0\0" + bytes([len(queue)]) + queue + b"\x01")[:4] == b"\0\x3c\0\x47":
                size, body = struct.unpack(">Q", self.frame()[4:12])[0], b""
                while len(body) < size:
                    body += self.frame()
                bodies.append(body)
        return bodies
