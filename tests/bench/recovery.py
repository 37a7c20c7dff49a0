"""A recovery from a dump and a log: our script beside the server's own applier, which reads the log as a relay log.
Or a catching up: our relay beside a native replica, which both read that log from the source.

At scale 100 the log has 60,000 transactions of sysbench's oltp_write_only, on four tables of 100,000 rows. The
server is MySQL 8.4 with flushing relaxed. Every result is checksummed.
"""
import shutil
import socket
import time

from corpus import servers

TUNING = ["--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--innodb-buffer-pool-size=1G",
          "--innodb-redo-log-capacity=1G"]
CHECKSUMS = "CHECKSUM TABLE " + ", ".join(f"d.sbtest{number}" for number in range(1, 5))


class Race:
    """`keys` is one of sysbench's distributions. Makes dump.sql and log.bin in `folder`.

    The source stays up, on loopback, as long as `stack`.
    """

    def __init__(self, folder, keys, scale, stack):
        servers.run(servers.harness.SOURCE / "bootstrap", "--packages", "sysbench")
        self.folder, self.dump, self.log = folder, folder / "dump.sql", folder / "log.bin"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        source = self.source = stack.enter_context(servers.Server("mysql84", f"--port={self.port}", *TUNING))
        load = ["sysbench", "oltp_write_only", f"--mysql-socket={source.folder}/sock", "--mysql-user=root",
                "--mysql-db=d", "--tables=4", f"--table-size={round(scale * 1000)}", "--threads=8", "--time=0",
                f"--events={round(scale * 600)}", "--rand-seed=1"]
        servers.run(*load, "prepare")
        source.rotate()
        self.dump.write_bytes(source.dump("--set-gtid-purged=ON"))
        servers.run(*load, f"--rand-type={keys}", "run")
        self.served_log = source.rotate()
        shutil.copy(self.served_log, self.log)
        self.gtids = "".join(row[0] for row in source.rows("SELECT @@gtid_executed"))
        self.expected = source.rows(CHECKSUMS)

    def time(self, recover, *options):
        with servers.Server("mysql84", *TUNING, "--server-id=2", "--skip-replica-start", *options) as target:
            target.replay(self.dump.read_bytes())
            start = time.perf_counter()
            recover(target)
            seconds = time.perf_counter() - start
            if target.rows(CHECKSUMS) != self.expected:
                raise servers.Failure("WRONG DATA")
            return seconds

    def applier_seconds(self, workers):
        relay = self.folder / f"relay{workers}"
        relay.mkdir()
        shutil.copy(self.log, relay / "r.000001")
        (relay / "r.index").write_text(f"{relay}/r.000001\n")
        apply = (f"CHANGE REPLICATION SOURCE TO SOURCE_HOST='127.0.0.1', RELAY_LOG_FILE='{relay}/r.000001', "
                 f"RELAY_LOG_POS=4; START REPLICA SQL_THREAD; DO WAIT_FOR_EXECUTED_GTID_SET('{self.gtids}', 600)")
        return self.time(lambda target: target.rows(apply), f"--relay-log={relay}/r",
                         f"--relay-log-index={relay}/r.index", f"--replica-parallel-workers={workers}")

    def replica_seconds(self, workers):
        follow = (f"CHANGE REPLICATION SOURCE TO SOURCE_HOST='127.0.0.1', SOURCE_PORT={self.port}, SOURCE_USER='root',"
                  f"SOURCE_AUTO_POSITION=1; START REPLICA; DO WAIT_FOR_EXECUTED_GTID_SET('{self.gtids}', 600)")
        return self.time(lambda target: target.rows(follow), "--relay-log=relay",
                         f"--replica-parallel-workers={workers}")

    def relay_options(self, target):
        for server in self.source, target:
            (server.folder / "client.cnf").write_text(f"[client]\nsocket={server.folder}/sock\nuser=root\n")
        return (f"--source={self.source.folder}/client.cnf --target={target.folder}/client.cnf "
                f"--from-log={self.served_log.name}")
