"""The relay, RabbitMQ and Tarantool as throw-away processes on loopback, and a write load for a source."""
import json
import os
import random
import signal
import socket
import struct
import subprocess
import sys
import threading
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
        gtids = [] if flavor == "mariadb" else ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]
        super().__init__(flavor, f"--port={self.port}", f"--server-id={server_id}", "--skip-name-resolve",
                         "--skip-slave-start", "--relay-log=relay", *gtids, *options)
        self.rows(f"SET sql_log_bin=0; CREATE USER relay@'127.0.0.1' IDENTIFIED BY '{self.PASSWORD}';"
                  "GRANT ALL ON *.* TO relay@'127.0.0.1'")
        self.option_file = self.folder / "client.cnf"
        quoted = self.PASSWORD.replace('"', '\\"')
        self.option_file.write_text(f'[client]\r\nhost = 127.0.0.1\r\nport={self.port}\r\nuser=relay # ours\r\n'
                                    f'password="{quoted}"\r\n')

    def restart(self):
        servers.run(servers.HERE / "dbserver", "stop", self.folder)
        servers.run(servers.HERE / "dbserver", "resume", self.folder)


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

    def crash_and_start(self):
        self.check_alive()
        self.kill()
        self.start()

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


class Load:
    """Writes to d.items, with DDL and rotation, while the `with` lasts. It rides out a restart of the server.

    Each transaction inserts a row whose id is higher than all before it.
    """

    TABLES = ("CREATE TABLE items (id INT PRIMARY KEY, n INT, note VARCHAR(40) CHARSET utf8mb4);"
              "CREATE TABLE plain (n INT)")

    def __init__(self, server, first_id=1):
        self.server, self.next_id, self.done = server, first_id, threading.Event()
        self.random = random.Random(first_id)
        self.thread = threading.Thread(target=self.work)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.done.set()
        self.thread.join()

    def wait(self, transactions=60):
        target = self.next_id + transactions
        wait_for(lambda: self.next_id >= target, "the load")

    def round(self):
        for key in range(self.next_id, self.next_id + 20):
            other = self.random.randrange(1, key + 1)
            yield (f"BEGIN; INSERT INTO items (id, n, note) VALUES ({key}, 0, 'é {key}');"
                   f"INSERT INTO plain VALUES ({key});")
            yield self.random.choice([f"UPDATE items SET n = n + 1, note = NULL WHERE id = {other};"] * 3 + [
                f"DELETE FROM items WHERE id = {other};", f"UPDATE items SET id = -id WHERE id = {other};"])
            yield "COMMIT;"
        yield self.random.choice(["FLUSH BINARY LOGS;", f"CREATE TABLE t{self.next_id} (a INT);",
                                  "ALTER TABLE items ADD extra INT DEFAULT 5 FIRST;", "ALTER TABLE items DROP extra;"])

    def work(self):
        while not self.done.wait(0.03):
            servers.attempt(*self.server.client("--default-character-set=utf8mb4", "d"),
                            stdin="".join(self.round()).encode())
            self.next_id += 20


class Tarantool:
    SETUP = """
        box.cfg{listen='127.0.0.1:%d', log='log', memtx_memory=64*2^20}
        box.schema.user.create('repl', {password='secret', if_not_exists=true})
        box.schema.user.grant('guest', 'super', nil, nil, {if_not_exists=true})
        for name, kind in pairs({items='integer', notes='integer', kinds='unsigned'}) do
            local space = box.schema.space.create(name, {if_not_exists=true})
            space:create_index('pk', {parts={1, kind}, if_not_exists=true})
            box.schema.user.grant('repl', 'read,write', 'space', name, {if_not_exists=true})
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

    def evaluate(self, lua):
        script = self.folder / "ask.lua"
        script.write_text(f"local json = require('json'); json.cfg{{encode_number_precision=17}}\n"
                          f"print(json.encode(require('net.box').connect('127.0.0.1:{self.port}'):eval([[{lua}]])))\n"
                          "os.exit(0)")
        return json.loads(servers.run("tarantool", script))

    def tuples(self, space):
        return self.evaluate(f"return box.space.{space}:select()")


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
        os.kill(int((self.folder / "pid").read_text()), signal.SIGTERM)
        self.process.wait(PATIENCE)

    def close(self):
        self.stop()
        self.names.kill()
        self.names.wait()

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
